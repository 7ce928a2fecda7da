"""A person's uncommitted work is neither fixed nor blamed on the agent."""

import shutil
import sys
from pathlib import Path

import pytest

from segue.hook.reply import reply
from tests.checkers.support import check, commit, decide, lay_out, read, settings, stored
from tests.hook.agent import MINE, RUFF, TESTS, Agent, findings, shell, started
from tests.support import DAMAGED, FIXED, git

pytestmark = pytest.mark.usefixtures("project")

REWRITES = 'command = ["ruff", "format", "{files}"]\noutput = "rewrite"\nfiles = ["*.py"]'


def test_a_person_s_work_is_neither_blamed_nor_fixed():
    agent = started({"a.py": "x = 1\n"}, "[checks.ruff]\n[checks.ruff-format]")
    theirs = "print(f'a',  theirs)\n"
    lay_out({"a.py": theirs, "new.py": theirs})
    agent.prompted()
    assert agent.edit("a.py", f"y = 2\n{theirs}") + agent.stop() == ""
    assert (read("a.py"), read("new.py")) == (f"y = 2\n{theirs}", theirs)
    assert git("status", "--porcelain").split() == ["M", "a.py", "??", "new.py"]


def test_a_person_s_file_that_git_no_longer_ignores_stays_theirs():
    agent = started({".gitignore": "scratch*\n"})
    theirs = dict.fromkeys(["scratch.py", "scratches/a.py"], "print(f'a', theirs)\n")
    lay_out(theirs)
    agent.prompted()
    shell("echo > .gitignore; sleep 0.02; echo 'print(mine)' > scratches/b.py")
    assert findings(agent.stop()) == [MINE.replace("a.py", "scratches/b.py")]
    assert {name: read(name) for name in theirs} == theirs


def test_the_state_folder_holds_none_of_a_person_s_files_and_may_be_removed():
    agent = started({"a.py": ""})
    lay_out({"notes.txt": "private-notes\n"})
    agent.prompted().edit("a.py", "print(mine)\n")
    assert b"private-notes" not in stored()
    shutil.rmtree(".segue")
    assert findings(agent.stop()) == [MINE]


@pytest.mark.parametrize(("command", "is_denied"), [("approve a1", True), ("check init", False)])
def test_cursor_is_refused_a_person_s_command(command, is_denied):
    event = {"hook_event_name": "beforeShellExecution", "command": f"cd a && segue {command}"}
    assert ('"permission":"deny"' in reply(event, {})) == is_denied


def test_mending_a_person_s_unfinished_work_brings_no_blame_for_what_it_hid():
    agent = started(
        {"a.py": "print(old)\n", "b.py": 'n: int = ""\n'}, "[checks.ruff]\n[checks.mypy]"
    )
    lay_out({"a.py": "print(old)\nprint(1\n"})
    assert findings(agent.prompted().edit("a.py", "print(old)\nprint(mine)\n")) == [
        MINE.replace(":1:", ":2:")
    ]
    lay_out({"c.py": "print(f'a')\n"})  # Its fix has the checkers run again.
    for _ in range(2):
        told = agent.stop()
        assert "`mine`" in told and "`old`" not in told and "b.py" not in told


def test_a_person_s_uncommitted_lines_stay_theirs_though_an_error_hid_them():
    agent = started({"a.py": "", "b.py": ""}, "[checks.ruff]\n[checks.mypy]")
    theirs = "print(f'person', theirs)\n"
    lay_out({"a.py": f"{theirs}print(1\n", "b.py": 'n: int = ""\n'})
    told = agent.prompted().edit("a.py", f"{theirs}print(mine)\n") + agent.stop()
    assert "`mine`" in told and "theirs" not in told and "b.py" not in told
    assert read("a.py").startswith(theirs)


def test_mending_a_person_s_syntax_error_does_not_format_their_lines():
    agent = started({"a.py": "x = 1\n"}, "[checks.ruff-format]")
    lay_out({"a.py": "x  = 1\nprint(x\n"})
    agent.prompted().edit("a.py", "x  = 1\nprint(x)\n")
    assert (agent.stop(), read("a.py")) == ("", "x  = 1\nprint(x)\n")


def test_a_person_s_file_that_does_not_parse_hides_nothing_from_a_command_that_is_given_files():
    agent = started({"a.py": ""}, '[checks.mypy]\ncommand = ["mypy", "{files}"]')
    lay_out({"scratch.py": "def wip(:\n"})
    agent.prompted().edit("a.py", 'n: int = ""\n')
    told = agent.stop()
    assert "a.py:1: assignment" in told and "scratch.py" not in told


def test_no_fix_edits_a_person_s_uncommitted_line_though_the_agent_caused_its_finding():
    settings("[checks.ruff]")
    commit({"ruff.toml": 'lint.select = ["UP004"]', "a.py": "object = int\n"})
    typed = "class Theirs(object):\n    pass\n"
    lay_out({"a.py": f"object = int\n{typed}"})
    agent = Agent().prompted()
    agent.edit("a.py", f"{typed}class Mine(object):\n    pass\n")
    (told,) = findings(agent.stop())[:1]
    assert told.startswith("a.py:1: UP004") and "uncommitted work" in told
    assert read("a.py") == f"{typed}class Mine:\n    pass\n"


@pytest.mark.parametrize("theirs", ["a  = 'theirs'\nb = 2\n", "a  = 'theirs'\n"])
def test_the_agent_s_lines_are_formatted_beside_a_person_s_unformatted_work(theirs):
    agent = started({"a.py": "a = 1\nb = 2\n"}, "[checks.ruff-format]")
    lay_out({"a.py": theirs})
    agent.prompted().edit("a.py", f"{theirs}c  = 'mine'\n")
    assert (agent.stop(), read("a.py")) == ("", f'{theirs}c = "mine"\n')


def test_no_part_of_a_layout_is_applied_that_would_change_the_meaning():
    agent = started({"a.py": "a = 1\n"}, "[checks.ruff-format]")
    theirs = "if a:\n  b = 1\n"
    lay_out({"a.py": theirs})
    agent.prompted().edit("a.py", mine := f"{theirs}\n  c = 2\n")
    assert (agent.stop(), read("a.py")) == ("", mine)


@pytest.mark.parametrize(
    ("left", "moved"), [("", "b  = 'theirs'\n"), ("b  = 'theirs'\n", 'b = "theirs"\n')]
)
def test_a_person_s_lines_stay_theirs_in_another_file_but_a_copy_is_the_agent_s(left, moved):
    agent = started({"a.py": "a = 1\n"}, "[checks.ruff-format]")
    lay_out({"a.py": "a = 1\nb  = 'theirs'\n"})
    agent.prompted().edit("new.py", "b  = 'theirs'\nc  = 'mine'\n")
    agent.edit("a.py", f"a = 1\n{left}")
    assert (agent.stop(), read("new.py")) == ("", f'{moved}c = "mine"\n')


def test_no_fix_edits_a_person_s_line_that_the_agent_has_moved():
    settings("[checks.ruff]")
    commit({"ruff.toml": 'lint.select = ["UP004"]', "a.py": "object = int\n"})
    lay_out({"a.py": "object = int\nclass Theirs(object): ...\n"})
    Agent().prompted()
    lay_out({"a.py": "object = int\n", "b.py": "class Theirs(object): ...\n"})
    assert "uncommitted work" in Agent().stop()
    assert read("b.py") == "class Theirs(object): ...\n"


@pytest.mark.parametrize("mine", ["c  = 3\n", "c = 3\n"])
@pytest.mark.parametrize("theirs", ["b  = 2\n", "if a: b = 2\n"])
@pytest.mark.parametrize("output", ['preset = "ruff-format"', REWRITES])
def test_a_line_is_laid_out_without_the_person_s_next_to_it(mine, theirs, output):
    agent = started({"a.py": "a = 1\n"}, f"[checks.tidy]\n{output}")
    lay_out({"a.py": f"a = 1\n{theirs}"})
    agent.prompted().edit("a.py", f"a = 1\n{theirs}{mine}")
    assert (agent.stop(), read("a.py")) == ("", f"a = 1\n{theirs}c = 3\n")


def test_a_block_to_rewrite_that_has_grown_is_new_and_offers_no_fix_of_a_person_s_line():
    agent = started({"a.py": "a = 1\n"}, f"[checks.tidy]\n{REWRITES}")
    lay_out({"a.py": "a = 1\nb  = [\n  2]\n"})
    agent.prompted().edit("a.py", typed := "a = 1\nb  = [\n  1,\n  2]\n")
    (told,) = findings(agent.stop())
    assert (told[:15], read("a.py")) == ("a.py:2: layout ", typed)


def test_no_part_of_a_rewrite_is_applied_that_needs_the_person_s_part():
    agent = started({"a.py": "a = 1\n"}, f"[checks.tidy]\n{REWRITES}")
    lay_out({"a.py": (theirs := "if a:\n  b = 1\n")})
    agent.prompted().edit("a.py", mine := f"{theirs}  c = 2\n")
    assert (findings(agent.stop())[0][:15], read("a.py")) == ("a.py:3: rewrite", mine)


@pytest.mark.parametrize(
    "theirs", ["import re\nimport abc\n", "import re\nimport io\nimport abc\n"]
)
def test_the_agent_s_import_is_sorted_in_a_block_that_a_person_left_unsorted(theirs):
    agent = started({"a.py": "import re\nimport sys\n"}, "[checks.isort]")
    lay_out({"a.py": f"{theirs}import sys\n"})
    agent.prompted().edit("a.py", f"{theirs}import sys\nimport zlib\nimport ssl\n")
    assert (agent.stop(), read("a.py")) == ("", f"{theirs}import ssl\nimport sys\nimport zlib\n")


def test_the_agent_s_import_is_sorted_though_a_person_s_belongs_above_an_empty_line():
    text = "import re\nHTML\nimport yaml\n\nfrom . import b\nSYS\nprint()\n"
    agent = started({"a.py": text.replace("HTML", "").replace("SYS", "")}, "[checks.isort]")
    lay_out({"a.py": (theirs := text.replace("HTML", "").replace("SYS", "import sys\n"))})
    agent.prompted().edit("a.py", theirs.replace("re\n", "re\nimport html\n"))
    assert (agent.stop(), read("a.py")) == ("", f"import html\n{theirs}")


def test_an_import_is_sorted_past_a_person_s():
    agent = started({"a.py": "import os\nimport sys\n"}, "[checks.isort]")
    lay_out({"a.py": (theirs := "import os\nimport sys\nimport abc\n")})
    agent.prompted().edit("a.py", f"{theirs}import io\n")
    assert (agent.stop(), read("a.py")) == ("", f"import io\n{theirs}")


@pytest.mark.parametrize("order", [1, -1])
def test_a_person_s_import_keeps_its_place_when_the_one_beside_it_is_fixed(order):
    def text(names):
        return "".join([f"from typing import {names}\n", theirs][::order]) + "\nprint()\n"

    theirs = "import pdb\n" if order == 1 else "from zlib import crc32\n"
    agent = started({"a.py": text("Any, Dict").replace(theirs, "")}, "[checks.isort]")
    lay_out({"a.py": text("Any, Dict")})
    agent.prompted().edit("a.py", text("Any, Set, Dict"))
    assert (agent.stop(), read("a.py")) == ("", text("Any, Dict, Set"))


def test_the_empty_lines_around_a_person_s_unformatted_line_stay():
    agent = started({"a.py": "a = 1\n"}, "[checks.ruff-format]")
    lay_out({"a.py": (theirs := "a = 1\n\n\ndef  b(): ...\n\n\nc = 3\n")})
    agent.prompted().edit("a.py", mine := f"{theirs}d = 4\n")
    assert (agent.stop(), read("a.py")) == ("", mine)


def test_the_audit_after_an_edit_leaves_the_lines_that_were_there():
    settings("[checks.ruff]")
    commit(RUFF | {"a.md": f"{DAMAGED}\n"})
    lay_out({"a.md": (found := f"{DAMAGED}\n" * 2)})
    agent = Agent().prompted()
    assert (agent.edit("a.md", f"{found}Sim.\n"), read("a.md")) == ("", f"{found}Sim.\n")
    agent.edit("a.md", found + DAMAGED)
    assert read("a.md") == found + FIXED


def test_a_command_s_write_stays_only_where_it_is_over_the_agent_s_work():
    tidy = '[checks.tidy]\ncommand = ["ruff", "format"]\noutput = "exit"\nscope = "project"'
    agent = started({"a.py": "", "b.py": "", "c.py": "c  = 3\n"}, tidy)
    lay_out({"b.py": "b  = 2\n"})
    agent.prompted().edit("a.py", "a  = 1\n")
    agent.edit("b.py", "b  = 2\nd = 4\n")
    assert agent.stop() == "" and "tidy wrote over earlier work" in agent.to_person
    assert read("a.py") + read("b.py") + read("c.py") == "a = 1\nb  = 2\nd = 4\nc  = 3\n"


def test_a_person_is_told_how_to_restore_the_work_that_the_agent_threw_away():
    agent = started({"a.py": "a = 1\n", "b.py": ""})
    theirs = {"a.py": "a = 2\n", "it's new.py": "n = 3\n", "moved.py": "m = 4\n", "b.py": "b = 5\n"}
    lay_out(theirs)
    agent.stop()
    agent.prompted()
    shell("git checkout -q a.py; rm it*; mv moved.py there.py; echo 'b = 6' > b.py")
    assert agent.stop() == ""
    shell(agent.to_person.partition("To restore it: ")[2])
    assert [*map(read, ["a.py", "it's new.py", "b.py"])] == ["a = 2\n", "n = 3\n", "b = 6\n"]
    assert not Path("moved.py").exists()


@pytest.mark.parametrize(
    ("command", "then", "is_told"),
    [
        ("reset --hard", "true", True),
        ("reset --hard", "echo 'b = 2' >> a.py", False),
        ("stash", "true", False),
    ],
)
def test_work_that_was_thrown_away_in_an_interrupted_turn_is_told_once(command, then, is_told):
    (agent := started({"a.py": "a = 1\n"})).stop()
    lay_out({"a.py": "a = 1\nb = 2\n"})
    agent.prompted()
    shell(f"git {command}")
    agent.prompted()
    shell(then)
    refusal, told = agent.stop(), agent.to_person
    assert refusal == "" and ("To restore it" in told) == is_told
    assert agent.prompted().stop() + agent.to_person == ""
    shell(told.partition("To restore it: ")[2])
    assert ("b = 2" in read("a.py")) == (command != "stash")


def test_work_that_was_thrown_away_is_restored_beside_the_agent_s_later_edit():
    (agent := started({"a.py": (old := "a = 1\nb = 2\nc = 3\n")})).stop()
    lay_out({"a.py": f"{old}d = 4\ne = 5\n"})
    agent.prompted().edit("a.py", mine := old.replace("1", "0"))
    assert agent.stop() == ""
    shell(agent.to_person.partition("To restore it: ")[2])
    assert read("a.py") == f"{mine}d = 4\ne = 5\n"


@pytest.mark.parametrize(
    "theirs", ["a = 9\nb = 2\nc = 3\n", "a = 1\nz = 0\nb = 2\nc = 3\n", "b = 2\nc = 3\n"]
)
def test_a_person_is_told_of_one_lost_line_in_a_file_that_the_agent_edits(theirs):
    (agent := started({"a.py": (old := "a = 1\nb = 2\nc = 3\n")})).stop()
    lay_out({"a.py": theirs})
    agent.prompted().edit("a.py", f"{old}d = 4\n")
    assert agent.stop() == "" and "To restore it" in agent.to_person


@pytest.mark.parametrize("has_tests", [False, True])
def test_an_agent_that_left_a_person_s_fix_in_a_stash_is_sent_back_once_for_tests(has_tests):
    files = {"a.py": "print(old)\nb = 2\n", "test_a.py": "def test_a():\n    __import__('a')\n"}
    (agent := started(files, TESTS if has_tests else "[checks.ruff]")).stop()
    lay_out({"a.py": "print(1)\nb = 2\n"})
    agent.prompted()
    shell("git stash -q; echo 'c = 3' >> a.py")
    if has_tests:
        assert "in git's stash" in (told := agent.stop()) and "NameError" not in told
    assert agent.stop() == "" and agent.to_person.endswith("a.py. To restore it: git stash pop")


def test_a_stash_that_has_no_part_in_an_old_failure_does_not_send_the_agent_back():
    (agent := started({"a.py": "", "test_a.py": "def test_a(): assert 0\n"}, TESTS)).stop()
    lay_out({"a.py": "theirs = 1\n"})
    agent.prompted()
    shell("git stash -q; echo 'c = 3' > c.py")
    assert agent.stop() == "" and agent.to_person.endswith("git stash pop")


@pytest.mark.parametrize(
    ("command", "is_lost"),
    [
        ("git stash pop -q; git checkout -q .", True),
        ("git stash clear", True),
        ("git stash pop -q; git commit -qam A", False),
        ("git stash pop -q; echo 'b = 1' >> a.py; git stash -q", False),
        ("for n in 1 2 3 4 5; do echo $n > b.py; git stash -qu; done", False),
    ],
)
@pytest.mark.parametrize("is_interrupted", [False, True])
def test_the_loss_of_a_person_s_stash_is_told(command, is_lost, is_interrupted):
    (agent := started({"a.py": "a = 1\n"})).stop()
    shell("echo 'theirs = 2' >> a.py; git stash -q")
    agent.prompted()
    shell(command)
    if is_interrupted:
        agent.prompted()
    assert not agent.stop() and ("To restore it" in agent.to_person) == is_lost
    if is_lost:
        shell(agent.to_person.partition("To restore it: ")[2].splitlines()[0])
        assert read("a.py") == "a = 1\ntheirs = 2\n"


HEAD, MUST = "import os\n\nprint(os)\n", "\n\ndef must_dir():\n    return 1\n"


@pytest.mark.parametrize(
    ("name", "theirs", "mine"),
    [
        ("a.py", f"{HEAD}CONFIG = 'acmerc'\n", HEAD + MUST),
        ("a.py", f"{HEAD}def must_fit():\n    a = 2\n    b = 3\n    yield\n", HEAD + MUST),
        ("a.py", f"import re\n{HEAD}print(re, 'acmerc')\n", f"import sys\n{HEAD}print(sys)\n"),
        (
            "b.go",
            'package a\n\nfunc Config() {\n\tuse("acmerc")\n}\n',
            "package a\n\nfunc M() {\n}\n",
        ),
    ],
)
def test_lost_work_is_restored_where_the_agent_has_written_its_own(name, theirs, mine):
    (agent := started({"a.py": HEAD})).stop()
    lay_out({name: theirs})
    agent.prompted().edit(name, mine)
    assert agent.stop() == "" and "To restore it" in agent.to_person
    shell(agent.to_person.partition("To restore it: ")[2])
    assert {*theirs.splitlines(), *mine.splitlines()} == {*read(name).splitlines()}


def test_the_agent_s_lines_are_formatted_in_a_person_s_new_file():
    agent = started({}, "[checks.ruff-format]")
    lay_out({"a.py": "theirs  = 1\n"})
    agent.prompted().edit("a.py", "theirs  = 1\nmine  = 2\n")
    assert (agent.stop(), read("a.py")) == ("", "theirs  = 1\nmine = 2\n")


@pytest.mark.parametrize("left", ["", "theirs  = 1\n"])
def test_the_agent_s_commit_does_not_make_a_file_one_that_was_never_in_format(left):
    agent = started({"a.py": "a = 0\n"}, "[checks.ruff-format]")
    lay_out({"a.py": "a = 0\ntheirs  = 1\n"})
    agent.prompted().edit("a.py", f"a = 0\n{left}mine  = 2\n")
    shell("git commit -qam Mine")
    assert (agent.stop(), read("a.py")) == ("", f"a = 0\n{left}mine = 2\n")


BOTH, ONE = (
    "seconds_in_an_hour = 60 * 60\n",
    "print('a longer line that only the person wrote')\n",
)


@pytest.mark.parametrize(
    ("theirs", "mine", "both"),
    [
        (
            "import json\na = 1\n\nb = 2\ndef f( x ):\n  return 'x'\n",
            'a = 1\n\nb = 2\n\n\ndef f(x):\n    return "x"\n',
            'import json\na = 1\n\nb = 2\n\n\ndef f(x):\n    return "x"\n',
        ),
        ("a = 1\n\nb = 2\n# Why.\n", "a = 1\n\nb = 3\n", "a = 1\n\nb = 3\n# Why.\n"),
        ("# Why.\na = 1\n\nb = 2\n", "a = 0\n\nb = 2\n", "# Why.\na = 0\n\nb = 2\n"),
        (
            f"a = 1\n\nb = 2\n{BOTH}{ONE}",
            f"a = 1\n\nb = 3\n{BOTH}",
            f"a = 1\n\n<<<<<<< the agent's\nb = 3\n{BOTH}"
            f"=======\nb = 2\n{BOTH}{ONE}>>>>>>> yours\n",
        ),
        (
            "a = 1\n\nb = 'long'\n",
            "a = 1\n\nb = 3\n",
            "a = 1\n\n<<<<<<< the agent's\nb = 3\n=======\nb = 'long'\n>>>>>>> yours\n",
        ),
    ],
)
def test_restored_work_doubles_no_line_and_marks_a_conflict(theirs, mine, both):
    (agent := started({"a.py": "a = 1\n\nb = 2\n"})).stop()
    lay_out({"a.py": theirs})
    agent.prompted().edit("a.py", mine)
    assert agent.stop() == "" and ("markers in a.py" in agent.to_person) == ("<" in both)
    shell(agent.to_person.partition("To restore it: ")[2])
    assert read("a.py") == both


@pytest.mark.parametrize("is_lost", [True, False])
@pytest.mark.parametrize(
    ("old", "theirs"),
    [("size > 10", "size > 40"), ("size or 'bad data'", "size or 'very bad data'")],
)
def test_a_rename_on_the_line_does_not_hide_that_a_person_s_edit_is_lost(old, theirs, is_lost):
    (agent := started({"a.py": f"size = 1\nprint({old})\n"})).stop()
    lay_out({"a.py": f"size = 1\nprint({theirs})\n"})
    agent.prompted()
    shell(f"{'git checkout a.py' if is_lost else 'true'}; sed -i s/size/sizes/ a.py")
    assert agent.stop() == "" and ("To restore it" in agent.to_person) == is_lost


def test_a_person_s_unformatted_lines_stay_theirs_through_a_rename():
    (agent := started({"a.py": "def f(x): ...\n"}, "[checks.ruff-format]")).stop()
    lay_out({"b.py": (theirs := "import a\nrows = [a.f( 1 ),\n   a.f( 2 )]\n")})
    agent.prompted()
    shell("sed -i 's/f(/longer_name(/' *.py; echo 'mine  = 1' >> b.py")
    assert agent.stop() == "" and "To restore it" not in agent.to_person
    assert read("b.py") == theirs.replace("f(", "longer_name(") + "mine = 1\n"


def test_a_new_binary_fixture_is_work_like_any_other():
    test = (
        "import glob, pytest\n@pytest.mark.parametrize('name', sorted(glob.glob('*.bin')))\n"
        "def test_a(name):\n    assert open(name).read(1) == '1'\n"
    )
    (agent := started({"test_a.py": test}, TESTS)).stop()
    lay_out({"theirs.bin": "2\0", "their.db": "1\0", ".coverage": "1\0"})
    assert agent.prompted().edit("a.py", "") + agent.stop() == ""
    agent.prompted()
    shell(r"printf '3\0' > mine.bin")
    assert "mine.bin" in (told := agent.stop()) and "theirs.bin" not in told
    shell(r"rm *.bin .coverage; printf 'other rows\0' > their.db")
    assert agent.stop() == ""
    shell(agent.to_person.partition("To restore it: ")[2])
    assert (read("theirs.bin"), read("their.db")) == ("2\0", "other rows\0")
    assert not Path(".coverage").exists()


def test_a_person_s_lost_test_is_not_taken_for_the_agent_s_which_looks_like_it():
    form = "def test_{0}_of_a_short_text():\n    assert layout.{0}(bytes('{1}')) == expected\n"
    (agent := started({"a.py": "import layout\n"}, "[checks.ruff-format]")).stop()
    lay_out({"a.py": "import layout\n" + form.format("ugly", "1")})
    agent.prompted().edit("a.py", "import layout\n" + form.format("spec", "2"))
    assert agent.stop() == "" and "To restore it" in agent.to_person


@pytest.mark.parametrize(("width", "is_told"), [(20, True), (80, False)])
def test_a_person_s_unformatted_line_hides_no_effect_of_a_formatter_s_new_setting(width, is_told):
    (agent := started({"a.py": (old := "a = [1000000, 2000000]\n")}, "[checks.ruff-format]")).stop()
    lay_out({"a.py": (theirs := f"{old}b  = 1\n")})
    agent.prompted().edit("ruff.toml", f"line-length = {width}\n")
    assert ("a.py: unformatted" in agent.stop(), read("a.py")) == (is_told, theirs)


def test_a_short_line_of_a_person_s_is_not_lost_by_a_rename():
    (agent := started({"a.py": ""}, "[checks.ruff-format]")).stop()
    lay_out({"a.py": "del extra\n"})
    agent.prompted().edit("a.py", "del util\n")
    assert agent.stop() + agent.to_person == ""


@pytest.mark.parametrize(("side", "is_lost"), [("a = 'theirs'\n", False), ("a = 1\n", True)])
def test_the_markers_of_a_conflict_are_no_work_to_lose(side, is_lost):
    (agent := started({"a.py": "a = 1\n"})).stop()
    markers = "<<<<<<< Updated upstream\na = 1\n=======\na = 'theirs'\n>>>>>>> Stashed changes\n"
    lay_out({"a.py": markers})
    agent.prompted().edit("a.py", side)
    assert agent.stop() == "" and ("To restore it" in agent.to_person) == is_lost


@pytest.mark.parametrize("is_the_agent_s", [False, True])
def test_one_lost_function_among_several_is_told_unless_the_agent_wrote_it(is_the_agent_s):
    long = "def long(n):\n" + "".join(f"    n += {step} * n\n" for step in range(9))
    short = "\n\ndef is_client_error(code):\n    return 400 <= code < 500\n"
    agent = started({"a.py": ""})
    agent.edit("a.py", long + (short if is_the_agent_s else ""))
    agent.stop()
    lay_out({"a.py": long + short})
    agent.prompted().edit("a.py", f"{long}\n\nLIMIT = 3\n")
    assert agent.stop() == "" and ("has left the files" in agent.to_person) != is_the_agent_s


FIXABLE = "def last(text):\n    text.strip()\n    at = text.find(')')\n    return text[at:]\n"
ADDED = "\n\ndef first(text):\n    words = text.split()\n    return words[0] if words else ''\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("find", "rfind"),
        ("    text.strip()\n", ""),
        ("    return", "    assert at > 0\n    return"),
    ],
)
def test_a_person_s_edit_of_one_line_is_told_if_it_is_undone(old, new):
    agent = started({"a.py": FIXABLE})
    lay_out({"a.py": (theirs := FIXABLE.replace(old, new) + ADDED)})
    agent.prompted().edit("a.py", f"LIMIT = 3\n\n\n{FIXABLE}{ADDED}")
    assert agent.stop() == ""
    shell(agent.to_person.partition("To restore it: ")[2])
    assert read("a.py") == f"LIMIT = 3\n\n\n{theirs}"


def test_a_person_s_line_that_the_agent_rewrites_is_not_lost():
    agent = started({"a.py": FIXABLE})
    lay_out({"a.py": (theirs := FIXABLE.replace("find", "rfind") + ADDED)})
    agent.prompted().edit("a.py", theirs.replace("text.rfind(')')", "len(text) - 1"))
    assert agent.stop() == "" and "has left the files" not in agent.to_person


@pytest.mark.parametrize("by_tool", [True, False])
def test_the_agent_may_take_back_its_last_turn_by_an_edit_tool(by_tool):
    agent = started({"a.py": FIXABLE})
    agent.edit("a.py", FIXABLE + ADDED)
    agent.stop()
    agent.prompted()
    agent.edit("a.py", FIXABLE) if by_tool else shell("git checkout .")
    assert agent.stop() == "" and ("has left the files" in agent.to_person) != by_tool


def test_a_person_s_imports_are_told_if_the_agent_s_command_takes_them_from_a_new_file():
    (agent := started({"a.py": ""})).stop()
    lay_out({"wip.py": f"import os\nimport sys\n{ADDED}"})
    agent.prompted()
    shell(f"{sys.executable} -m ruff check --fix .")
    assert agent.stop() == "" and "has left the files" in agent.to_person


_NEARLY = "".join(f"a{n} = {n}\n" for n in range(20)) + "rows = [\n    (1,  2),\n    (30, 4),\n]\n"


@pytest.mark.parametrize("theirs", ["", "b  = 'theirs'\n"])
def test_new_lines_are_formatted_in_a_file_with_a_few_committed_lines_out_of_format(theirs):
    agent = started({"a.py": _NEARLY}, "[checks.ruff-format]")
    lay_out({"a.py": theirs + _NEARLY})
    with_row = theirs + _NEARLY.replace("[\n", "[\n    (5,  6),\n")
    agent.prompted().edit("a.py", f"{with_row}c  = 'mine'\n")
    assert (agent.stop(), read("a.py")) == ("", f'{with_row}c = "mine"\n')


def test_new_lines_stay_like_a_file_in_another_style():
    agent = started({"a.py": (old := "a = 'a'\nb = 1\nc = 'c'\nd = 2\n")}, "[checks.ruff-format]")
    agent.edit("a.py", mine := f"{old}e = 'mine'\n")
    assert (agent.stop(), read("a.py")) == ("", mine)


def test_new_lines_stay_in_a_file_that_was_kept_unformatted(runtime):
    agent = started({"a.py": _NEARLY}, "[checks.ruff-format]")
    decide(runtime, check(runtime, "a.py"), r1="keep")
    agent.prompted().edit("a.py", mine := f"{_NEARLY}c  = 'mine'\n")
    assert (agent.stop(), read("a.py")) == ("", mine)


@pytest.mark.parametrize(
    ("command", "is_lost"),
    [
        ("git reset -q --hard", True),
        ("echo 'b = 1' > b.py; git add -A; git commit -qm B", True),
        ("echo 'b = 1' > b.py", False),
        ("git commit -qm A; git checkout -q .", False),
        ("git stash -q", False),
    ],
)
def test_the_loss_of_work_that_was_only_in_the_index_is_told(command, is_lost):
    agent = started({"a.py": "a = 1\n"})
    shell("echo 'theirs = 2' >> a.py; git add a.py; echo 'a = 1' > a.py")
    agent.stop()
    agent.prompted()
    shell(command)
    assert not agent.stop() and ("To restore it" in agent.to_person) == is_lost
    if is_lost:
        shell(agent.to_person.partition("To restore it: ")[2].splitlines()[0])
        assert read("a.py") == "a = 1\ntheirs = 2\n"


def test_a_paragraph_is_formatted_though_an_item_of_a_person_s_list_cannot_be(needs):
    agent = started({"a.md": "# A\n"}, "[checks.prettier]")
    lay_out({"a.md": "# A\n\n* theirs\n"})
    agent.prompted().edit("a.md", "# A\n\n* theirs\n* mine\n\nMy *own* words\n")
    assert (agent.stop(), read("a.md")) == ("", "# A\n\n* theirs\n* mine\n\nMy _own_ words\n")


@pytest.mark.parametrize("gap", [" ", "  "])
def test_a_person_s_row_is_aligned_anew_only_in_a_block_that_was_in_format(needs, gap):
    needs("gofmt")
    (agent := started({"a.go": "package a\n"}, "[checks.gofmt]")).stop()
    theirs = f"package a\n\ntype T struct {{\n\ta{gap}int\n\tbb string\n"
    lay_out({"a.go": f"{theirs}}}\n"})
    agent.prompted().edit("a.go", f"{theirs}\tlonger bool\n}}\n")
    assert agent.stop() == "" and read("a.go").startswith(theirs) == (gap == " ")


@pytest.mark.parametrize(
    ("first", "is_told"),
    [("import abc\nimport io\n", False), ("import zlib\nimport io\n", True), ("", False)],
)
def test_a_person_s_unsorted_import_stays_when_its_block_gets_another_first_line(first, is_told):
    files = {"ruff.toml": 'lint.select = ["I"]\n', "a.py": "import io\nimport re\nimport sys\n"}
    agent = started(files, "[checks.ruff]")
    lay_out({"a.py": f"{files['a.py']}import json\n"})
    agent.prompted().edit("a.py", mine := f"{first}import re\nimport sys\nimport json\n")
    assert ("I001" in agent.stop(), read("a.py")) == (is_told, mine)


def test_another_block_with_the_same_fault_is_new():
    files = {"ruff.toml": 'lint.select = ["I"]\n', "a.py": "import re\nimport io\nimport sys\n"}
    agent = started(files, "[checks.ruff]")
    agent.edit("a.py", "import zlib\nimport abc\nimport sys\n")
    assert (agent.stop(), read("a.py")) == ("", "import abc\nimport sys\nimport zlib\n")


def test_a_person_s_syntax_error_keeps_no_other_crate_from_its_format(needs):
    needs("cargo")
    files = {"Cargo.toml": '[package]\nname = "a"\nedition = "2021"\n', "src/lib.rs": "fn a() {}\n"}
    agent = started(files | {"tests/b.rs": "fn b() {}\n"}, "[checks.rustfmt]")
    lay_out({"tests/b.rs": "fn b( {\n"})
    agent.prompted().edit("src/lib.rs", "fn a() {}\nfn  c(){}\n")
    assert (agent.stop(), read("src/lib.rs")) == ("", "fn a() {}\nfn c() {}\n")
    assert "tests/b.rs" in agent.to_person


@pytest.mark.parametrize(
    ("mine", "is_lost"),
    [
        ("limits(0.9, 'b', 5)", True),
        ("limits(0.7, 'c', 5)", True),
        ("limits(0.7, 'b', 6)", False),
        ('limits(0.7, "b", 5)', False),
        ("bounds(0.7, 'b', 5)", False),
    ],
)
def test_a_person_is_told_if_a_value_of_theirs_is_replaced(mine, is_lost):
    agent = started({"a.txt": "limits(0.85, 'a', 5)\n"})
    lay_out({"a.txt": "limits(0.7, 'b', 5)\n"})
    agent.prompted()
    lay_out({"a.txt": f"{mine}\n"})
    assert (agent.stop(), "has left the files" in agent.to_person) == ("", is_lost)


def test_a_person_s_line_is_missed_among_those_that_were_aligned_with_it():
    names = ["cap", "length", "mask", "grow"]
    agent = started({"a.txt": "".join(f"{name:6} int\n" for name in names)})
    lay_out({"a.txt": "".join(f"{name:10} int\n" for name in [*names, "collisions"])})
    agent.prompted()
    shell("git checkout -q a.txt")
    assert agent.stop() == "" and "has left the files" in agent.to_person
