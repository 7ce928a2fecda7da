"""The hook in a project of Go's."""

import pytest

from tests.checkers.support import lay_out, read
from tests.hook.agent import started

_MODULE = {"go.mod": "module a\n\ngo 1.18\n"}
_TESTS = '[checks.tests]\ncommand = ["go", "test", "./..."]\noutput = "exit"\n'
_FAILS = 't.Error("wrong")'


@pytest.fixture(autouse=True)
def go(project, needs):
    needs("go")


def _test(name, body):
    head = 'package a\n\nimport (\n\t"os"\n\t"testing"\n)\n\nvar _ = os.Exit\n'
    return {f"{name}_test.go": f"{head}\nfunc Test{name.upper()}(t *testing.T) {{ {body} }}\n"}


@pytest.mark.parametrize(
    ("name", "body", "is_told"),
    [
        ("z", 'println("[ERROR] expected")', False),
        ("c", 'println("hello")', False),
        ("a", 'println("GET /error\\n panic: no\\n at a.go:3")', False),
        ("z", f'println("hello"); {_FAILS}', True),
        ("c", 'println("hello"); t.Fail()', True),
        ("z", 'println("hello"); os.Exit(1)', True),
        ("c", 'println("hello"); os.Exit(1)', True),
        ("z", 'panic("hello")', True),
        ("z", 'print("hello")', False),
        ("a", 'print("hello")', False),
        ("z", f'print("hello"); {_FAILS}', True),
        ("z", f'print("hello "); {_FAILS}', True),
        ("c", "os.Exit(1)", True),
        ("z", "os.Exit(1)", True),
    ],
)
def test_what_a_new_test_prints_is_no_part_of_an_old_failure(name, body, is_told):
    agent = started(_MODULE | _test("b", _FAILS) | _test("d", _FAILS), _TESTS)
    lay_out(_test(name, body))
    assert bool(agent.stop()) == is_told


def test_a_finding_of_vet_stays_old_if_it_names_other_inner_types():
    code = (
        'package a\n\nimport "sync"\n\ntype T struct {{\n{}\to sync.Once\n}}\n\nfunc (T) F() {{}}\n'
    )
    agent = started(_MODULE | {"a.go": code.format("")}, "[checks.go-vet]")
    lay_out({"a.go": code.format("\tm sync.Mutex\n")})
    assert agent.stop() == ""


@pytest.mark.parametrize("has_table", [False, True])
def test_a_person_is_told_of_a_change_in_a_module_that_no_checker_enters(has_table):
    inner = '\n[checks.in]\npreset = "go-vet"\nfolder = "in"' * has_table
    files = _MODULE | {"a.go": "package a\n", "in/go.mod": "module b\n", "in/b.go": "package b\n"}
    agent = started(files, f'{_TESTS}[checks.go-vet]\nfolder = "."{inner}')
    lay_out({"in/b.go": "package b\n\nvar B = 1\n", "in/notes.txt": "b\n"})
    assert agent.stop() == ""
    assert agent.to_person.endswith("has their module: in/b.go") != has_table
    assert bool(agent.to_person) != has_table


_ASKS = """package a

import "testing"

func is(t *testing.T, ok bool) {{
{}\tif !ok {{
\t\tt.Fatal("wrong")
\t}}
}}

func TestA(t *testing.T) {{
\tis(t, false)
}}
"""


@pytest.mark.parametrize("order", [1, -1])
def test_an_old_failure_stays_old_if_it_is_told_at_its_helper_s_caller(order):
    before, after = ("", "\tt.Helper()\n")[::order]
    agent = started(_MODULE | {"a_test.go": _ASKS.format(before)}, _TESTS)
    lay_out({"a_test.go": _ASKS.format(after)})
    assert agent.stop() == ""


@pytest.mark.parametrize(("word", "is_told"), [("old", False), ("nil", True)])
def test_numbers_that_vary_hide_no_other_words(word, is_told):
    code = 'package a\n\nconst Word = "{}"\n\n// {}\n'
    test = _test("a", 't.Fatal(Word, "in process", os.Getpid())')
    agent = started(_MODULE | test | {"a.go": code.format("old", 1)}, _TESTS)
    lay_out({"a.go": code.format(word, 2)})
    assert bool(agent.stop()) == is_told


@pytest.mark.parametrize("folder", ["vendor/b", "testdata/b", "_examples/b"])
def test_a_module_that_is_a_copy_or_a_sample_needs_no_table(folder):
    agent = started(_MODULE | {"a.go": "package a\n"}, '[checks.go-vet]\nfolder = "."')
    lay_out({f"{folder}/go.mod": "module b\n", f"{folder}/b.go": "package b\n"})
    assert (agent.stop(), bool(agent.to_person)) == ("", folder == "_examples/b")


@pytest.mark.parametrize("body", ["os.Exit(1)", _FAILS])
def test_a_further_package_that_fails_is_new_beside_a_new_log(body):
    agent = started(_MODULE | _test("b", 't.Error("old")') | _test("d", _FAILS), _TESTS)
    lay_out(_test("a", 'println("hello")') | {"in/d_test.go": _test("d", body)["d_test.go"]})
    assert "a/in" in agent.stop()


def test_a_further_compile_error_is_no_log():
    broken = "package a\n\nvar _ = one\n"
    agent = started(_MODULE | _test("b", "") | {"a.go": broken}, _TESTS)
    lay_out({"a.go": f"{broken}var _ = two\n"})
    assert "undefined: two" in agent.stop()


def _panics(name, first=""):
    return _test(name, f"{first}if b, _ := os.ReadFile(\"bad\"); b[0] == '{name}' {{ panic(1) }}")


@pytest.mark.parametrize(
    ("name", "first", "package", "may_be_old"),
    [
        ("a", "", "a", False),
        ("z", "", "a", True),
        ("a", "t.Parallel(); ", "a", True),
        ("a", "", "a_test", True),
    ],
)
def test_a_panic_is_surely_new_if_its_test_came_before_an_old_one(name, first, package, may_be_old):
    ((file, text),) = _panics(name, first).items()
    other = {file: text.replace("package a", f"package {package}")}
    agent = started(_MODULE | _panics("m") | other | {"bad": "m"}, _TESTS)
    lay_out({"bad": name})
    told = agent.stop()
    assert f"Test{name.upper()}" in told and ("may be older" in told) == may_be_old


def test_a_test_of_the_same_name_in_another_package_shows_nothing_of_the_order():
    other = {f"b/{file}": text for file, text in (_test("z", "") | _test("zz", _FAILS)).items()}
    agent = started(_MODULE | _panics("m") | _panics("z") | other | {"bad": "m"}, _TESTS)
    lay_out({"bad": "z"})
    assert "may be older" in agent.stop()


def test_a_failure_behind_an_old_exit_may_be_older():
    agent = started(_MODULE | _test("a", "os.Exit(1)") | _test("b", _FAILS), _TESTS)
    lay_out(_test("a", "_ = 1; os.Exit(1)"))
    assert agent.stop() == ""
    agent.prompted()
    lay_out(_test("a", ""))
    assert "may be older" in agent.stop()


def test_an_exit_after_an_old_failure_is_surely_new():
    agent = started(_MODULE | _test("a", _FAILS) | _test("b", 'println("hi")'), _TESTS)
    lay_out(_test("b", "os.Exit(1)"))
    assert "exited before all tests" in (told := agent.stop()) and "may be older" not in told


@pytest.mark.parametrize(
    ("committed", "theirs", "mine", "left"),
    [("", "A", "AG", "A"), ("AG", "AG", "G", "G"), ("A", "AG", "G", "G"), ("", "", "AG", "")],
)
def test_golangci_lint_s_first_unformatted_line_hides_no_other(
    needs, committed, theirs, mine, left
):
    def code(bad):
        rows = (f"\nfunc {name}({' ' * (name in bad)}) {{}}\n" for name in "ABCDEFGHIJKL")
        return f"package a\n{''.join(rows)}"

    needs("golangci-lint")
    files = {".golangci.yml": 'version: "2"\nformatters: {enable: [gofmt]}\n'}
    agent = started(_MODULE | files | {"a.go": code(committed)}, "[checks.golangci-lint]")
    lay_out({"a.go": code(theirs)})
    agent.prompted().edit("a.go", code(mine))
    assert (agent.stop(), read("a.go")) == ("", code(left))


def test_a_new_failure_is_shown_and_not_its_old_namesake_in_another_package():
    ((name, text),) = _test("a", _FAILS).items()
    old = {f"v2/{name}": f"\n\n{text}"}
    agent = started(_MODULE | _test("a", "") | _test("b", "") | old, _TESTS)
    lay_out(_test("a", _FAILS) | _test("b", _FAILS))
    told = agent.stop()
    assert "a_test.go:10" in told and "b_test.go:10" in told and "a_test.go:12" not in told
