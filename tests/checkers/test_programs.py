"""Programs that print SARIF or rewrite a file, and every way in which they go wrong."""

from pathlib import Path

import pytest

from segue.checkers.layout import parser_for
from segue.checks.file import File
from segue.checks.finding import Source
from tests.checkers.support import (
    approved,
    check,
    commit,
    decide,
    findings,
    open_entries,
    places,
    read,
    result,
    rewriter,
    rules,
    scanner,
    script,
    settings,
)
from tests.support import write

BAD = {"startLine": 1, "startColumn": 1, "endColumn": 4}


@pytest.mark.parametrize("code", [0, 1])
def test_a_result_is_a_review_whatever_the_exit_code(runtime, code):
    suppressed = result("b") | {"suppressions": [{"kind": "inSource"}]}
    rejected = result("c") | {"suppressions": [{"kind": "external", "status": "rejected"}]}
    unplaced = {"ruleId": "d", "message": {"text": "In {0}.", "arguments": ["all"]}}
    results = [result("a", fix="ok", **BAD), suppressed, rejected, unplaced]
    scanner("lint", [*results, result("e") | {"kind": "pass"}], code=code)
    write("a.txt", "bad\n")
    contract = check(runtime, "a.txt")
    assert (contract.exit_code, read("a.txt")) == (10, "bad\n")
    assert (rules(contract, "REVIEW"), rules(contract, "SKIP")) == (["a", "c", "d"], ["b"])


@pytest.mark.parametrize(
    ("region", "run"),
    [
        ({"startLine": 2, "startColumn": 3, "endColumn": 6}, {"columnKind": "unicodeCodePoints"}),
        ({"startLine": 2, "startColumn": 4, "endColumn": 7}, {"columnKind": "utf16CodeUnits"}),
        ({"startLine": 2, "startColumn": 3}, {"columnKind": "unicodeCodePoints"}),
        ({"charOffset": 5, "charLength": 3}, {"columnKind": "unicodeCodePoints"}),
        ({"byteOffset": 9, "byteLength": 3}, {"columnKind": "utf16CodeUnits"}),
    ],
)
def test_a_listed_rule_is_fixed_at_its_exact_place(runtime, region, run):
    scanner("lint", [result("a", "my%20a.txt", fix="ok", **region)], 'fix = ["a"]', **run)
    write("my a.txt", "é\r\n😀\tbad\r\n")
    assert check(runtime, "my a.txt").exit_code == 0
    assert read("my a.txt") == "é\r\n😀\tok\r\n"


def test_a_fix_whose_columns_are_in_doubt_is_not_applied(runtime):
    scanner("lint", [result("a", fix="ok", startLine=1, startColumn=3, endColumn=6)], 'fix = ["a"]')
    write("a.txt", "😀bad x\n")
    assert (check(runtime, "a.txt").exit_code, read("a.txt")) == (10, "😀bad x\n")


def test_a_finding_outside_the_given_files_is_not_applied(runtime):
    scanner("lint", [result("a", "b.txt", fix="ok", **BAD)], 'fix = ["a"]')
    for name in ("a.txt", "b.txt"):
        write(name, "bad\n")
    contract = check(runtime, "a.txt")
    assert read("a.txt") == read("b.txt") == "bad\n"
    assert "b.txt" in " ".join(contract.unverified)


def test_overlapping_fixes_are_handed_back(runtime):
    scanner("one", [result("a", fix="good", **BAD)], 'fix = ["a"]')
    scanner("two", [result("b", fix="fine", **BAD)], 'fix = ["b"]')
    write("a.txt", "bad\n")
    checked = check(runtime, "a.txt")
    assert read("a.txt") == "bad\n"
    assert ["overlaps" in each["reason"] for each in open_entries(checked)] == [True, True]
    assert decide(runtime, checked, r2="fix").exit_code == 0
    assert read("a.txt") == "fine\n"


def test_checkers_that_undo_each_other_are_handed_back(runtime):
    rewriter("upper", "text.upper()", 'fix = ["*"]')
    rewriter("lower", "text.lower()", 'fix = ["*"]')
    write("a.txt", "same\n")
    contract = check(runtime, "a.txt")
    (entry,) = open_entries(contract)
    assert (read("a.txt"), contract.changed) == ("same\n", [])
    assert all(each in entry["reason"] for each in ("lower", "upper", "undo each other"))


def test_fixes_that_never_settle_are_handed_back(runtime):
    rewriter("grow", "text + 'x'", 'fix = ["*"]')
    write("a.txt", "a")
    (entry,) = open_entries(check(runtime, "a.txt"))
    assert read("a.txt") == "a" and "passes" in entry["reason"]


EMPTY_LOG = "print(json.dumps({'version': '2.1.0', 'runs': [{'results': [], %s}]}))"
FAULTS = {
    "crashes": ("sys.exit('no luck')", "sarif", "no luck"),
    "hangs": ("time.sleep(60)", "sarif", "timed out"),
    "nonsense": ("print('all good')", "sarif", "no SARIF"),
    "other-json": ("print('{}')", "sarif", "no SARIF"),
    "silent": ("pass", "sarif", "printed nothing"),
    "unfinished": (
        EMPTY_LOG % "'invocations': [{'executionSuccessful': False}]",
        "sarif",
        "finish",
    ),
    "unexplained": (EMPTY_LOG % "" + "; sys.exit(3)", "sarif", "exited with 3"),
    "scans-and-empties": ("Path(sys.argv[1]).write_text('')", "sarif", "printed nothing"),
    "empties": ("Path(sys.argv[1]).write_text('\\n')", "rewrite", "empty file"),
    "deletes": ("Path(sys.argv[1]).unlink()", "rewrite", "deleted"),
    "garbles": ("Path(sys.argv[1]).write_bytes(b'\\xff')", "rewrite", "not UTF-8"),
    "half-done": ("Path(sys.argv[1]).write_text('ha'); sys.exit(1)", "rewrite", "exited with 1"),
}


@pytest.mark.parametrize(("source", "output", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_failure_is_loud_and_harmless(runtime, source, output, cause):
    script("broken", source, output, f'fix = ["*"]\ntimeout = {1 if "sleep" in source else 60}')
    write("a.txt", "Plain words.\n")
    write("b.md", "Voce nao viu nada.\n")
    contract = check(runtime, "a.txt", "b.md")
    assert contract.exit_code == 2 and cause in contract.reason and "broken" in contract.reason
    assert (read("a.txt"), read("b.md")) == ("Plain words.\n", "Você não viu nada.\n")


def test_a_missing_program_is_named(runtime):
    settings('[checks.lint]\ncommand = ["no-such-linter", "{files}"]\noutput = "sarif"')
    write("a.txt", "a\n")
    assert "no-such-linter is not installed" in check(runtime, "a.txt").reason


def test_a_checker_that_fails_on_a_later_pass_changes_nothing(runtime):
    rewriter("late", "text.replace('a', 'b') if 'a' in text else time.sleep(60)", 'fix = ["*"]')
    settings("timeout = 3")
    write("a.txt", "a\n")
    assert (check(runtime, "a.txt").exit_code, read("a.txt")) == (2, "a\n")


def test_a_rewriter_reaches_no_real_file(runtime):
    script("wild", "for each in Path().rglob('*.txt'): each.write_text('gone')", "rewrite")
    for name in ("a.txt", "b.txt", "docs/c.txt"):
        write(name, "here\n")
    check(runtime, "a.txt")
    assert {read(name) for name in ("a.txt", "b.txt", "docs/c.txt")} == {"here\n"}


def test_without_a_parser_each_hunk_is_an_entry(runtime):
    rewriter("trim", "text.replace('  ', ' ')")
    write("a.txt", "a  b\nsame\nc  d\n")
    checked = check(runtime, "a.txt")
    assert [each["line"] for each in findings(checked, "REVIEW")] == [1, 3]
    assert decide(runtime, checked, r1="keep", r2="fix").exit_code == 0
    assert (read("a.txt"), check(runtime, "a.txt").exit_code) == ("a  b\nsame\nc d\n", 0)


def test_a_file_named_like_an_option_stays_a_file(runtime):
    script("args", "assert not sys.argv[1].startswith('-')", "rewrite")
    write("--help.txt", "a\n")
    assert check(runtime, "--help.txt").exit_code == 0


def test_a_binary_file_is_left_and_said_to_be(runtime):
    scanner("lint", [])
    Path("a.txt").write_bytes(b"a\n")
    Path("logo.png").write_bytes(b"\x89PNG\0\xff")
    write("segue.toml", read("segue.toml").replace('"*.txt"', '"*.txt", "*.png"'))
    contract = check(runtime, "a.txt", "logo.png")
    assert contract.exit_code == 0 and "logo.png" in contract.summary


@pytest.mark.parametrize("name", ["secrets", "lint"])
@pytest.mark.parametrize("crashes", [False, True])
def test_a_secret_in_a_message_or_a_crash_is_not_recorded(runtime, name, crashes):
    secret = "Xk29fjq8Zp0sLm77"
    if crashes:
        script(
            name,
            "sys.exit('cannot scan ' + Path(sys.argv[1]).read_text())",
            "sarif",
            "secrets = true",
        )
    else:
        scanner(name, [result("R1") | {"message": {"text": f"Found '{secret}'."}}])
    write("a.txt", f"bad = https://ana:{secret}@example.com/db\n")
    contract = check(runtime, "a.txt")
    stored = b"".join(path.read_bytes() for path in Path(".segue").rglob("*") if path.is_file())
    assert contract.exit_code and secret.encode() not in stored + str(contract).encode()


def test_a_file_that_a_scanner_may_have_misread_is_not_recorded(runtime):
    script("secrets", EMPTY_LOG % "", "sarif")
    Path("key.env").write_bytes("# Produção\nbad = Xk29fjq8Zp0sLm77\n".encode("latin-1"))
    write("segue.toml", read("segue.toml").replace("*.txt", "*.env"))
    contract = check(runtime, "key.env")
    assert contract.exit_code == 0
    stored = b"".join(path.read_bytes() for path in Path(".segue").rglob("*") if path.is_file())
    assert b"Xk29fjq8Zp0sLm77" not in stored
    assert "Xk29fjq8Zp0sLm77" not in runtime.show(contract.id, files=True).summary


def test_a_kept_secret_is_asked_about_again_when_it_changes(runtime):
    scanner("secrets", [result("R1")])
    write("a.txt", "bad = first-value\n")
    approved(runtime, decide(runtime, check(runtime, "a.txt"), r1="keep"))
    assert check(runtime, "a.txt").exit_code == 0
    write("a.txt", "bad = other-value\n")
    assert check(runtime, "a.txt").exit_code == 10


@pytest.mark.parametrize(
    ("name", "old", "layout", "other"),
    [
        ("a.py", "x=( 1 ) # a\n", "x = 1  # a\n", "x = 1\n"),
        ("a.json", '{"a":1,"b":2}', '{\n  "a": 1,\n  "b": 2\n}\n', '{"a":1.0,"b":2}'),
        ("a.yaml", "a:   'x'\nb: '1'", 'a: x\nb: "1"\n', "a: x\nb: 1\n"),
        ("a.toml", "a=1 # why", "a = 1  # why\n", "a = 1\n"),
        ("a.toml", "a=0.1", "a = 0.1\n", "a = 0.10000000000000000001\n"),
        ("a.py", "x=1 # a != b", "x = 1  # a != b\n", "x = 1  # a == b\n"),
        ("a.yaml", "a:  {{ b }}", "a: {{ b }}\n", "a: { { b } }\n"),
        ("a.md", "!!! tip\n    Do.\n\n* a", "!!! tip\n    Do.\n\n- a\n", "!!! tip\nDo.\n\n- a\n"),
        ("a.md", "::: tip\n* a", "::: tip\n- a\n", "::: tip\n- A\n"),
        ("a.md", "> [!NOTE]\n> Do.", "> [!NOTE]\n> Do.\n", "> [!NOTE] Do.\n"),
        ("a.md", "a\nb  \nc\n", "a b  \nc\n", "a b\nc\n"),
        ("a.md", "```\na  b\n```\n", "~~~\na  b\n~~~\n", "```\na b\n```\n"),
        ("a.js", "f('a',(1+2)*3)", 'f(\n  "a",\n  (1 + 2) * 3,\n);\n', "f('a',1+2*3)"),
        ("a.TS", "let a=[1,,2]", "let a = [1, , 2];", "let a = [1, 2];"),
    ],
)
def test_layout_is_told_from_content(name, old, layout, other):
    parse = parser_for(File(old, Source(name, ""), Path(name)))
    assert parse(old) == parse(layout) != parse(other)


def test_a_fix_that_changes_nothing_is_not_offered(runtime):
    scanner("scan", [result("A", fix="", startLine=1, startColumn=1, endColumn=1)])
    write("a.txt", "bad\n")
    (entry,) = open_entries(check(runtime, "a.txt"))
    assert [candidate["text"] for candidate in entry["candidates"]] == ["keep"]


def test_a_checker_of_the_whole_project_runs_for_a_lost_file_of_any_kind(runtime, needs):
    needs("mypy")
    settings("[checks.mypy]")
    commit({"a.py": "x: int = ''\n", "shop/py.typed": ""})
    Path("shop/py.typed").unlink()
    assert places(check(runtime, "shop/py.typed")) == ["a.py:1:assignment"]


def test_a_hunk_at_the_end_of_a_go_file_keeps_its_last_line_break(runtime, needs):
    needs("golangci-lint")
    settings("[checks.golangci-lint]")
    config = 'version: "2"\nformatters: {enable: [gofmt]}\n'
    commit(
        {
            "go.mod": "module a\n\ngo 1.21\n",
            ".golangci.yml": config,
            "a.go": "package a\nvar  _=1\n",
        }
    )
    assert decide(runtime, check(runtime, "a.go"), r1="fix").exit_code == 0


def test_no_part_stays_of_fixes_that_come_to_undo_each_other(runtime):
    rewriter("one", "'B' if text in 'AC' else text", 'fix = ["*"]')
    rewriter("two", "'C' if text == 'B' else text", 'fix = ["*"]')
    write("a.txt", "A")
    assert (check(runtime, "a.txt").exit_code, read("a.txt")) == (10, "A")


def test_a_crash_of_mypy_is_no_finding(runtime):
    settings("[checks.mypy]")
    hook = "def get_function_hook(self, name): raise KeyError"
    write(
        "bad.py",
        f"from mypy.plugin import Plugin\nclass A(Plugin):\n  {hook}\nplugin = lambda _: A",
    )
    write("mypy.ini", "[mypy]\nplugins = bad.py\nfiles = a.py\n")
    write("a.py", "print()\n")
    contract = check(runtime, "a.py")
    assert contract.exit_code == 2 and "INTERNAL ERROR" in contract.reason
