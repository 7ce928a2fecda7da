"""A person's unfinished work, which stops a checker, hides no mistake of the agent's."""

import json
import sys

import pytest

from tests.checkers.support import lay_out, read
from tests.hook.agent import ALL_TESTS, Agent, shell, started

pytestmark = pytest.mark.usefixtures("project")

CODE = "def double(x):\n    return x * 2\n\n\ndef half(x):\n    return x / 2\n"
FILES = {
    "a.py": CODE,
    "test_a.py": "from a import double\n\n\ndef test_double():\n    assert double(3) == 6\n",
}
BROKEN = "\n\ndef wip(:\n"
SCRIPT = f"{sys.executable} -m ruff check -q . && {sys.executable} -m pytest -q -pno:cacheprovider"
TWO_STEPS = f"""[checks.tests]
command = {json.dumps(["sh", "-c", SCRIPT])}
output = "exit"
scope = "project"
"""


def with_work(theirs, checks=ALL_TESTS, files=FILES):
    agent = started(files, checks)
    lay_out(theirs)
    return agent.prompted()


@pytest.mark.parametrize(
    ("theirs", "checks"),
    [
        ({"test_wip.py": BROKEN}, ALL_TESTS),
        ({"a.py": CODE + BROKEN}, ALL_TESTS),
        ({"a.py": (CODE + BROKEN).replace("\n", "\r\n")}, ALL_TESTS),
        ({"wip.py": "import os\n"}, TWO_STEPS),
        ({"test_0.py": "def test_wip():\n    assert 0\n"}, ALL_TESTS.replace('"-q"', '"-qx"')),
    ],
)
def test_the_agent_hears_of_its_bug_once_and_then_the_person(theirs, checks):
    files = FILES | ({"a.py": CODE.replace("\n", "\r\n")} if "\r" in theirs.get("a.py", "") else {})
    agent = with_work(theirs, checks, files)
    agent.edit("a.py", mine := read("a.py").replace("x * 2", "x * 3"))
    told = agent.stop()
    assert "assert 9 == 6" in told and "wip" not in told
    assert agent.stop() == "" and "assert 9 == 6" in agent.to_person
    assert read("a.py") == mine


def test_a_right_change_is_let_go_though_the_commit_has_a_failure():
    files = FILES | {"test_b.py": "def test_old():\n    assert 0\n"}
    agent = with_work({"test_wip.py": BROKEN}, files=files)
    agent.edit("a.py", CODE.replace("x * 2", "x + x"))
    assert agent.stop() == "" and "Not verified" in agent.to_person


def test_only_the_new_failure_is_shown():
    files = FILES | {"test_b.py": "def test_old():\n    assert 0\n"}
    agent = with_work({"test_wip.py": BROKEN}, files=files)
    agent.edit("a.py", CODE.replace("x * 2", "x * 3"))
    assert "test_double" in (told := agent.stop()) and "test_old" not in told


@pytest.mark.parametrize("checks", ["[checks.ruff]", "[checks.mypy]"])
def test_a_finding_is_told_though_both_added_to_the_end_of_a_file(checks):
    agent = with_work({"a.py": f"{CODE}wip = = 1\n"}, checks)
    agent.edit("a.py", f"{CODE}wip = = 1\nprint(mine)\n")
    assert "At: print(mine)" in agent.stop()


@pytest.mark.parametrize("checks", ["[checks.ruff]", "[checks.mypy]", ALL_TESTS])
def test_a_person_s_error_is_theirs_though_the_agent_s_lines_change_its_words(checks):
    agent = with_work({"a.py": f"{CODE}print(1,\n"}, checks)
    assert agent.edit("a.py", f"{CODE}print(1,\nimport os\n\nprint(os)\n") + agent.stop() == ""


def test_the_agent_hears_that_it_broke_a_person_s_failing_test():
    agent = with_work({"test_wip.py": "from a import half\n\n\ndef test_wip():\n    assert 0\n"})
    agent.edit("a.py", CODE.replace("half", "halve"))
    assert "ImportError" in agent.stop()


def test_the_agent_s_own_syntax_error_is_told_beside_a_person_s():
    agent = with_work({"a.py": CODE + BROKEN}, "[checks.ruff]")
    agent.edit("a.py", CODE.replace("x / 2", "x /") + BROKEN)
    assert "a.py: ruff cannot parse it" in agent.stop()


@pytest.mark.parametrize(
    ("theirs", "mine"),
    [
        ({"a.py": f"{CODE}LIMIT = 3\n"}, "from a import LIMIT\n"),
        ({"extra.py": ""}, "import extra\n"),
        ({"a.py": CODE.replace("half(x)", "half(x, double=0)")}, "import a\n\na.half(1, 2)\n"),
    ],
)
def test_work_that_the_change_builds_on_stays_in(theirs, mine):
    agent = with_work(theirs | {"test_wip.py": BROKEN})
    agent.edit("test_mine.py", mine)
    assert agent.stop() == ""


def test_a_file_stays_whole_if_the_agent_edited_the_person_s_lines():
    theirs = CODE.replace("x * 2", "(\n        x\n        * 2\n    )")
    agent = with_work({"a.py": theirs, "test_wip.py": BROKEN})
    agent.edit("a.py", theirs.replace("* 2", "+ x"))
    assert agent.stop() == ""


def test_the_copy_has_the_fixes():
    agent = with_work({"wip.py": "print(wip)\n"}, f"[checks.ruff]\n{TWO_STEPS}")
    agent.edit("a.py", f"{CODE}print(f'a')\n")
    assert (agent.stop(), read("a.py")) == ("", f"{CODE}print('a')\n")


def test_it_is_told_after_a_refusal_for_something_else():
    agent = with_work({"test_wip.py": BROKEN}, f"[checks.ruff]\n{ALL_TESTS}")
    agent.edit("b.py", "print(mine)\n")
    assert "`mine`" in agent.stop()
    lay_out({"b.py": "", "a.py": CODE.replace("x * 2", "x * 3")})
    assert "assert 9 == 6" in agent.stop()


def test_a_go_package_that_does_not_build_hides_no_failed_test(needs):
    needs("go")
    code = "package a\n\nfunc Double(x int) int { return x * 2 }\n"
    test = 'package a\n\nimport "testing"\n\nfunc TestDouble(t *testing.T) {\n'
    test += '\tif Double(3) != 6 {\n\t\tt.Error("wrong")\n\t}\n}\n'
    agent = with_work(
        {"b.go": "package a\n\nfunc wip() { later() }\n"},
        '[checks.tests]\ncommand = ["go", "test", "./..."]\noutput = "exit"\nscope = "project"',
        {"go.mod": "module a\n", "a.go": code, "a_test.go": test},
    )
    agent.edit("a.go", code.replace("* 2", "* 3"))
    assert "--- FAIL: TestDouble" in agent.stop()


@pytest.mark.parametrize(
    "script",
    [
        "git mv test_a.py test_b.py; mv test_wip.py test_later.py",
        "sed -i 's/wip(:/wip( :/' test_a.py test_wip.py",
    ],
)
def test_a_person_s_work_is_left_out_though_the_agent_moved_it_or_laid_it_out(script):
    agent = with_work({"test_a.py": FILES["test_a.py"] + BROKEN, "test_wip.py": BROKEN})
    shell(f"{script}; sed -i 's/x \\* 2/x * 3/' a.py")
    assert "assert 9 == 6" in agent.stop()


def test_a_failure_that_the_real_run_shows_too_sends_the_agent_back_again():
    checks = ALL_TESTS.replace('"-q"', '"-q", "--continue-on-collection-errors"')
    agent = with_work({"test_wip.py": BROKEN}, checks)
    agent.edit("a.py", CODE.replace("x * 2", "x * 3"))
    assert "assert 9 == 6" in agent.stop() and "assert 9 == 6" in agent.stop()


LONG = "".join(f"value_{n} = {n}\n" for n in range(60))


@pytest.mark.parametrize("checks", ["[checks.ruff]", "[checks.ruff-format]", ALL_TESTS])
@pytest.mark.parametrize("left", ["", LONG], ids=["moved", "split"])
def test_a_person_s_syntax_error_stays_theirs_in_another_file(checks, left):
    agent = with_work({"a.py": LONG + CODE + BROKEN}, checks, FILES | {"a.py": LONG + CODE})
    told = agent.edit("b.py", ("" if left else LONG) + CODE + BROKEN)
    agent.edit("a.py", f"from b import double as double\n\n{left}".rstrip() + "\n")
    assert told + agent.stop() == ""


def test_what_is_fixed_in_another_file_is_not_told():
    agent = with_work({"b.py": CODE + BROKEN}, "[checks.ruff]", FILES | {"b.py": CODE})
    lay_out({"a.py": f"{CODE}print(f'a')\n", "b.py": f"# Mine.\n{CODE}{BROKEN}"})
    assert agent.stop() == "" and "Fixed a.py" in agent.to_person


def test_a_runner_that_ends_at_the_first_failure_hides_nothing_and_blames_no_one(needs):
    needs("mocha")
    checks = '[checks.t]\ncommand = ["mocha", "--bail"]\noutput = "exit"\nscope = "project"'
    good, bad = (f'it("NAME", () => require("assert")({value}));\n' for value in (1, 0))
    first, second = ({f"test/{name}.js": bad.replace("NAME", name)} for name in ("a", "b"))
    agent = with_work(first, checks, {"test/b.js": good.replace("NAME", "b")})
    lay_out(second)
    assert "1) b" in agent.stop() and agent.stop() == ""
    agent.prompted().edit("test/a.js", "")
    assert "may be older" in agent.stop() and agent.stop() == ""


def test_an_error_that_the_change_causes_alone_too_is_told_as_it_is():
    agent = with_work({"test_wip.py": BROKEN})
    agent.edit("a.py", CODE.replace("double", "twice"))
    assert "cannot import name 'double'" in (told := agent.stop()) and "In a copy" not in told


def test_an_error_is_new_if_the_copy_still_has_some_of_the_person_s_work():
    test = "from a import half\n"
    agent = with_work({"a.py": f"{CODE}wip = = 1\n", "test_wip.py": test})
    agent.edit("a.py", CODE.replace("half", "halve") + "wip = 1\n")
    assert "cannot import name 'half'" in agent.stop()


@pytest.mark.parametrize("factor", [2, 3])
def test_a_person_s_focus_on_one_test_hides_no_other(needs, factor):
    needs("mocha")
    tests = (
        'it("one", () => {});\nit("two", () => require("assert").equal(require("../a.cjs"), 2));\n'
    )
    checks = '[checks.tests]\ncommand = ["mocha"]\noutput = "exit"\nscope = "project"'
    files = {"a.cjs": "module.exports = 2;\n", "test/a.cjs": tests, ".gitignore": "node_modules\n"}
    agent = with_work({"test/a.cjs": tests.replace("it(", "it.only(", 1)}, checks, files)
    agent.edit("a.cjs", f"module.exports = 1 * {factor};\n")
    assert ("3 == 2" in agent.stop()) == (factor == 3)


@pytest.mark.parametrize("factor", ["2", "3"])
@pytest.mark.parametrize(
    "theirs",
    [
        {"a.py": f"{CODE}wip = double(todo\n"},
        {"test_wip.py": "from a import double\n\nwip = double(todo\n"},
        {"a.py": CODE.replace("def double(x)", "def double(x, wip")},
    ],
)
def test_a_rename_through_a_person_s_lines_hides_no_bug_and_makes_none(theirs, factor):
    agent = with_work(theirs)
    shell(f"sed -i 's/\\bdouble\\b/twice/; s/x \\* 2/{factor} * x/' *.py")
    told = agent.stop()
    assert "assert 9 == 6" in told if factor == "3" else told == ""


@pytest.mark.parametrize("factor", ["2", "3"])
def test_a_merge_hides_no_bug_behind_a_person_s_work_and_brings_no_blame(factor):
    started(FILES, ALL_TESTS).stop()
    shell("git checkout -qb side; echo 'def test_old(): assert 0' > test_b.py; git add -A")
    shell("git commit -qm Side; git checkout -q -; git commit -qm Main --allow-empty")
    lay_out({"test_wip.py": BROKEN})
    agent = Agent().prompted()
    shell(f"git merge -q --no-edit side; sed -i 's/x \\* 2/{factor} * x/' a.py")
    told = agent.stop()
    assert ("assert 9 == 6" in told and "test_old" not in told) if factor == "3" else told == ""


CRASHES = f"""[checks.lint]
command = {json.dumps([sys.executable, "lint.py"])}
output = "text"
scope = "project"
"""
LINT = """import ast, glob
for name in glob.glob("[a-b].py"):
    try:
        if "bad" in ast.dump(ast.parse(open(name).read())):
            exit(print(f"{name}:1: Bad.") or 1)
    except SyntaxError:
        exit("It crashed.")
"""


@pytest.mark.parametrize(("mine", "said"), [("a = 1\n", ""), ("bad\n", "Bad"), ("(\n", "crashed")])
def test_a_checker_that_a_person_s_work_crashes_sends_back_only_for_the_agent_s(mine, said):
    agent = with_work({"b.py": BROKEN}, CRASHES, {"lint.py": LINT, "a.py": ""})
    agent.edit("a.py", mine)
    told = agent.stop()
    assert said in told if said else not told and "unfinished work stops it" in agent.to_person


@pytest.mark.parametrize(
    ("change", "is_old"),
    [
        ("echo 'a = 1' > a.py", True),
        ("sed -i 's/It crashed/It broke/' lint.py", False),
        ("echo 'a = 1' > a.py; echo 'timeout = 50' >> segue.toml", False),
        ("echo 'a = 1' > a.py; rm -r node_modules", False),
    ],
)
def test_only_the_person_hears_of_a_crash_that_the_change_has_no_part_in(change, is_old):
    files = {"lint.py": LINT, "b.py": BROKEN, ".gitignore": "node_modules", "node_modules/a": ""}
    agent = started(files, CRASHES)
    shell(change)
    assert bool(agent.stop()) != is_old
    assert ("before the change" in agent.to_person and "crashed" in agent.to_person) == is_old


def test_an_old_crash_is_told_through_the_agent_where_the_host_shows_no_message():
    agent = started({"lint.py": LINT, "b.py": BROKEN}, CRASHES)
    shell("echo 'a = 1' > a.py")
    assert "before the change" in agent.fire("Stop", stop_reason="end_turn")


def test_a_script_s_next_step_may_find_what_is_older():
    steps = TWO_STEPS.replace("pytest -q -pno:cacheprovider", "ruff format --check")
    agent = with_work({"b.py": "print(1 + wip)\n", "c.py": "c  = 1\n"}, steps)
    agent.edit("b.py", "print(1)\n")
    assert "may be older" in agent.stop() and agent.stop() == ""


TWO_ASSERTIONS = FILES | {
    "test_a.py": "import a\n\n\ndef test_both():\n"
    "    assert a.half(4) == 2\n    assert a.double(3) == 6\n"
}


@pytest.mark.parametrize("factor", ["2", "3"])
def test_a_test_that_a_person_s_work_fails_hides_no_bug_behind_that_assertion(factor):
    agent = with_work({"a.py": (theirs := CODE.replace("x / 2", "0"))}, files=TWO_ASSERTIONS)
    agent.edit("a.py", theirs.replace("x * 2", f"{factor} * x"))
    told = agent.stop()
    assert "assert 9 == 6" in told if factor == "3" else told == ""


def test_a_test_that_a_person_has_updated_is_not_held_against_the_change_that_it_asks_for():
    asked = FILES["test_a.py"].replace("== 6", "== 9") + "\n\ndef test_later():\n    assert 0\n"
    agent = with_work({"test_a.py": asked})
    agent.edit("a.py", CODE.replace("x * 2", "x * 3"))
    assert agent.stop() == ""


@pytest.mark.parametrize(("mine", "is_told"), [("abc", True), ("zlib", False)])
def test_a_person_s_unsorted_import_hides_none_of_the_agent_s(mine, is_told):
    files = {"ruff.toml": 'lint.select = ["I", "F401"]\n', "a.py": "import re\n\nprint(re)\n"}
    files["notes.md"] = "Both abc and zlib are words of the project.\n"
    theirs = f"import sys\nimport re\n\nprint(re)\nprint(sys, {mine})\n"
    agent = with_work({"a.py": theirs}, "[checks.ruff]", files)
    agent.edit("a.py", text := theirs.replace("import re\n", f"import re\nimport {mine}\n"))
    told = agent.stop()
    assert ("I001" in told and "F401" not in told) if is_told else told == ""
    assert read("a.py") == text


@pytest.mark.parametrize("word", ["# Still warm.", "; total = 1"])
def test_a_word_in_common_with_a_person_s_work_hides_no_bug(word):
    agent = with_work({"test_wip.py": "def warm(total):\n    for total in\n"})
    agent.edit("a.py", CODE.replace("x * 2", f"x * 3  {word}"))
    assert "assert 9 == 6" in agent.stop()


@pytest.mark.parametrize("checks", ["[checks.ruff]", ALL_TESTS])
def test_the_change_may_use_the_finished_parts_of_an_unfinished_file(checks):
    theirs = f"import json\n{CODE}\n\ndef one():\n    return 1\n\n\ndef wip(a):\n    json.dumps(a\n"
    agent = with_work({"a.py": theirs}, checks)
    agent.edit("a.py", mine := theirs.replace("x * 2", "x * json.loads('2') * one()"))
    assert agent.stop() == ""
    agent.prompted().edit("a.py", mine.replace("* one()", "* one() * nope"))
    assert "nope" in agent.stop()


def test_a_call_of_the_unfinished_function_itself_is_not_blamed():
    agent = with_work({"a.py": (theirs := f"{CODE}\n\ndef wip(a):\n    print(a\n")})
    agent.edit("a.py", theirs.replace("x * 2", "wip(x) or x * 2"))
    assert agent.stop() == "" and "Not verified" in agent.to_person


@pytest.mark.parametrize("factor", [2, 3])
def test_a_focus_is_all_that_the_copy_leaves_out(needs, factor):
    needs("mocha")
    tests = 'const a = require("../a.cjs"), {equal} = require("assert");\n'
    tests += 'it("two", () => equal(a.two, 2));\n'
    focus = 'it.only("wip", () => {\n  equal(1, 1);\n});\n'
    checks = '[checks.tests]\ncommand = ["mocha"]\noutput = "exit"\nscope = "project"'
    files = {"a.cjs": "exports.two = 2;\n", "test/a.cjs": tests, ".gitignore": "node_modules\n"}
    theirs = {"a.cjs": "exports.two = 2;\nexports[4] = 4;\n", "test/a.cjs": tests + focus}
    agent = with_work(theirs, checks, files)
    more = focus.replace("1);", "1);\n  equal(2, 2);") + 'it("four", () => equal(a[4], 4));\n'
    lay_out({"a.cjs": theirs["a.cjs"].replace("2", f"1 * {factor}"), "test/a.cjs": tests + more})
    told = agent.stop()
    if factor == 3:
        assert "3 == 2" in told and "four" not in told
    else:
        assert told == "" and ".only" not in agent.to_person
        agent.prompted()
        lay_out({f"data/{n}.txt": "" for n in range(201)})
        assert agent.stop() == "" and "an uncommitted `.only` leaves out" in agent.to_person


GO = 'package a\n\nimport "math"\n\nfunc Double(x int) int { return x * int(math.Abs(2)) }\n'
GO_TEST = """package a

import "testing"

func TestDouble(t *testing.T) {
	if Double(3) != 6 {
		t.Error("wrong")
	}
}
"""
GO_BLOCK = GO.replace('"math"', '(\n\t"fmt"\n\t"math"\n)')
GO_WIP = "\nfunc wip() {\n\tunused := fmt.Sprint()\n}\n"


@pytest.mark.parametrize("factor", ["2", "3"])
@pytest.mark.parametrize(
    ("theirs", "mine"),
    [
        (
            {"a.go": GO_BLOCK},
            GO_BLOCK.replace('"fmt"', '"fmt"\n\t"os"') + "\nvar _ = os.Args\n",
        ),
        ({"a.go": GO_BLOCK + GO_WIP}, GO_BLOCK.replace("{ ", "{ fmt.Print(); ") + GO_WIP),
        (
            {"a_test.go": GO_TEST + "\nfunc TestMore(t *testing.T) {\n\tHalf()\n\tThird()\n}\n"},
            GO + "\nfunc Half() {}\n",
        ),
    ],
    ids=["unused import", "shared import", "half of a test"],
)
def test_only_what_keeps_go_from_building_is_left_out(needs, theirs, mine, factor):
    needs("go")
    checks = '[checks.tests]\ncommand = ["go", "test", "./..."]\noutput = "exit"\nscope = "project"'
    agent = with_work(theirs, checks, {"go.mod": "module a\n", "a.go": GO, "a_test.go": GO_TEST})
    agent.edit("a.go", mine.replace("Abs(2)", f"Abs(+{factor})"))
    told = agent.stop()
    assert "--- FAIL: TestDouble" in told if factor == "3" else told == ""


def test_a_person_s_error_stays_theirs_though_the_agent_added_to_its_line():
    agent = with_work({"a.py": f"{CODE}print(1\n"}, "[checks.ruff]")
    assert agent.edit("a.py", f"{CODE}print(1, 2\n") + agent.stop() == ""


def test_the_head_of_a_person_s_new_file_stays_for_what_the_agent_added_to_it(needs):
    needs("go")
    checks = '[checks.tests]\ncommand = ["go", "test", "./..."]\noutput = "exit"\nscope = "project"'
    theirs = {"b.go": "package a\n", "a.go": GO.replace("Double", "Twice")}
    agent = with_work(theirs, checks, {"go.mod": "module a\n", "a.go": GO, "a_test.go": GO_TEST})
    agent.edit("b.go", "package a\n\nfunc One() int { return 1 }\n")
    assert agent.stop() == ""


def test_a_person_s_unsorted_import_stays_theirs_though_the_agent_uses_it():
    files = {"ruff.toml": 'lint.select = ["I"]\n', "a.py": "import re\n\nprint(re)\n"}
    agent = with_work(
        {"a.py": (theirs := "import re\nimport os\n\nprint(re)\n")}, "[checks.ruff]", files
    )
    assert agent.edit("a.py", f"{theirs}print(os.sep)\n") + agent.stop() == ""


def test_the_agent_hears_that_its_rename_breaks_work_that_did_not_build_before(needs):
    needs("go")
    checks = '[checks.tests]\ncommand = ["go", "test", "./..."]\noutput = "exit"\nscope = "project"'
    theirs = {"wip.go": "package a\n\nfunc wip() int {\n\tunused := 1\n\treturn Double(1)\n}\n"}
    agent = with_work(theirs, checks, {"go.mod": "module a\n", "a.go": GO, "a_test.go": GO_TEST})
    shell("sed -i s/Double/Twice/ a.go a_test.go")
    assert "undefined: Double" in agent.stop()


@pytest.mark.parametrize("whose", ["person", "agent"])
def test_a_run_that_hangs_sends_back_only_the_agent_that_made_it_hang(whose):
    checks = '[checks.tests]\ncommand = ["sh", "run.sh"]\noutput = "exit"\ntimeout = 2'
    (agent := started({"run.sh": "true\n"}, checks)).stop()
    lay_out({"run.sh": "sleep 60\n" if whose == "person" else "true # Theirs.\n"})
    agent.prompted().edit("run.sh", "sleep 60\ntrue\n")
    told = agent.stop()
    assert "timed out" in (agent.to_person if whose == "person" else told)


def test_one_copy_of_a_crate_is_not_judged_by_the_build_of_another(needs):
    needs("cargo")
    code = "#[test]\nfn one() {{\n    assert_eq!(1, {});\n}}\n"
    files = {
        "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n',
        "src/lib.rs": code.format(1),
    }
    checks = '[checks.tests]\ncommand = ["cargo", "test", "--offline"]\noutput = "exit"'
    (agent := started(files, checks)).stop()
    theirs = "\n#[test]\nfn two() {\n    later();\n}\n"
    lay_out({"src/lib.rs": code.format(1) + theirs})
    agent.prompted().edit("src/lib.rs", code.format(2) + theirs)
    assert "right: 2" in agent.stop()


TEST_FIRST = "from a import triple\n\n\ndef test_triple():\n    assert triple(1) == 3\n"
TRIPLE = "\n\ndef triple(x):\n    return x * 3\n"


def test_a_regression_is_surely_new_where_the_agent_has_made_a_person_s_test_load():
    agent = with_work({"test_0.py": TEST_FIRST})
    agent.edit("a.py", CODE.replace("x * 2", "x * 4") + TRIPLE)
    for _ in range(2):
        assert "assert 12 == 6" in (told := agent.stop()) and "may be older" not in told
    agent.edit("a.py", CODE + TRIPLE)
    assert agent.stop() == ""


def test_so_is_one_where_it_has_made_a_test_pass_at_which_the_run_ended():
    theirs = "import a\n\n\ndef test_triple():\n    assert a.triple(1) == 3\n"
    agent = with_work({"test_0.py": theirs}, ALL_TESTS.replace('"-q"', '"-qx"'))
    agent.edit("a.py", CODE.replace("x * 2", "x * 4") + TRIPLE)
    assert "assert 12 == 6" in (told := agent.stop()) and "may be older" not in told


@pytest.mark.parametrize(
    ("committed", "theirs", "mine"),
    [("x * 2", "x * 4", "x * 4"), ("x * 4", "x * 4", "x * 5")],
)
def test_a_failure_that_the_person_s_test_had_hidden_may_be_older(committed, theirs, mine):
    files = FILES | {"a.py": CODE.replace("x * 2", committed)}
    work = {"test_0.py": TEST_FIRST, "a.py": CODE.replace("x * 2", theirs)}
    agent = with_work(work, files=files)
    agent.edit("a.py", CODE.replace("x * 2", mine) + TRIPLE)
    assert "may be older" in agent.stop()
    assert agent.stop() == ""


def test_a_test_that_the_person_has_since_changed_is_not_held_against_the_agent():
    theirs = FILES["test_a.py"].replace("double():", "double(f=a.triple):").replace("6", "9")
    theirs = f"import a\n{theirs}"
    agent = with_work({"test_a.py": theirs, "test_0.py": TEST_FIRST})
    agent.edit("a.py", CODE.replace("x * 2", "x * 3") + TRIPLE.replace("3", "4"))
    assert "assert 4 == 3" in (told := agent.stop()) and "9 == 6" not in told
