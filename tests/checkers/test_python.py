"""`@checker`, `requires`, and a user's own tool named `check`."""

import pytest

from segue import Runtime, tool
from tests.checkers.support import check, decide, open_entries, read, settings
from tests.support import drop_in, effects, write

SHOUTING = """
    import re
    from segue import Problem, checker

    @checker(files=["*.txt"])
    def calm(path, text):
        for found in re.finditer("!{2,}", text):
            yield Problem(*found.span(), "marks", "One is enough.", "!", "FIX")
        for found in re.finditer("TODO", text):
            yield Problem(*found.span(), "todo", "Finish it.")
        if "crash" in text:
            raise RuntimeError("oh no")

    @tool(effect="local")
    def ship(path: Path) -> None:
        mark("shipped")

    @tool(effect="local")
    def ping() -> None:
        mark("pinged")
"""


def test_a_dropped_in_checker_gets_the_three_verdicts(runtime):
    drop_in(SHOUTING)
    write("a.txt", "Hello!!! TODO\n")
    write("b.txt", "crash!!\n")
    contract = check(runtime, "a.txt", "b.txt")
    assert (read("a.txt"), read("b.txt")) == ("Hello! TODO\n", "crash!!\n")
    assert [(each["checker"], each["column"]) for each in open_entries(contract)] == [("calm", 8)]
    assert "b.txt: calm raised RuntimeError: oh no" in contract.reason
    assert runtime.call("audit", {"paths": ["b.txt"]}).exit_code == 0


def test_a_checker_that_does_not_load_fails_the_check(runtime):
    drop_in(f"{SHOUTING}\n    import missing_package\n")
    write("a.txt", "TODO\n")
    contract = check(runtime, "a.txt")
    assert contract.exit_code == 2 and "missing_package" in contract.reason


@pytest.mark.parametrize("argument", ["docs/a.txt", "docs"])
def test_a_tool_runs_only_on_bytes_that_its_checks_found_clean(runtime, argument):
    agent = drop_in(SHOUTING)
    settings('[tools.ship]\nrequires = ["calm"]')
    write("docs/a.txt", "TODO\n")
    write("docs/b.csv", "TODO\n")

    def ships():
        contract = runtime.call("ship", {"path": argument})
        assert contract.result == "success" or "segue check docs/a.txt" in contract.instruction
        return contract.result == "success"

    assert not ships()
    checked = check(runtime, "docs")
    assert not ships()
    decide(runtime, checked, r1="keep")
    assert ships()
    write("docs/a.txt", "Edited.\n")
    assert not ships()
    check(runtime, "docs")
    write(agent, f"{read(agent)}\n# Another version.\n")
    assert not ships()
    assert effects() == ["shipped"]


@pytest.mark.parametrize(
    ("name", "required", "cause"), [("ship", "clam", "clam"), ("ping", "calm", "no file")]
)
def test_a_requirement_that_could_never_hold_back_is_refused(runtime, name, required, cause):
    drop_in(SHOUTING)
    settings(f'[tools.{name}]\nrequires = ["{required}"]')
    write("a.txt", "Fine.\n")
    contract = runtime.call(name, {"path": "a.txt"} if name == "ship" else {})
    assert (contract.exit_code, effects()) == (2, [])
    assert cause in contract.reason


def test_a_users_own_check_keeps_its_name(cli):
    drop_in('@tool(effect="none")\ndef check() -> str:\n    return "mine"\n')
    write("a.md", "Voce nao abriu a pagina do curso.\n")
    assert cli("call", "check", exit=0)["summary"] == "mine"
    checked = cli("check", "a.md", exit=10)
    cli("decide", checked["id"], "r1=página", exit=0)


def test_a_programs_own_check_keeps_its_name(project):
    @tool(effect="none")
    def check() -> str:
        return "mine"

    with Runtime(tools=[check]) as runtime:
        assert runtime.call("check").summary == "mine"
