"""The GitHub Action: linted through the documented workflow, and its scripts run for real."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support import DAMAGED, FIXED, ROOT, commit, documented, git, program, read, write

WORKFLOW = ".github/workflows/accents.yml"
ACTION = yaml.safe_load((ROOT / "action.yml").read_bytes())
INSTALL, AUDIT = (step for step in ACTION["runs"]["steps"] if "run" in step)


def actionlint(workflow):
    write(WORKFLOW, workflow)
    return subprocess.run([program("actionlint")], capture_output=True, text=True)


def run_step(step, temp, action_path=ROOT, python=sys.executable, **given):
    """Run a step's script as the runner does."""
    inputs = {name: each["default"] for name, each in ACTION["inputs"].items()} | given
    values = {f"inputs.{name}": value for name, value in inputs.items()}
    values["steps.python.outputs.python-path"] = str(python)

    def filled(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: values[found[1]], text)

    env = {name: filled(value) for name, value in step["env"].items()}
    env |= {"RUNNER_TEMP": str(temp), "GITHUB_ACTION_PATH": str(action_path)}
    return subprocess.run(
        [program("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
        cwd=filled(step.get("working-directory", ".")),
        env=os.environ | env,
        capture_output=True,
        text=True,
    )


@pytest.fixture
def audit(repository, tmp_path):
    """The audit step, with the Segue under test standing where the step before it installs one."""
    (tmp_path / "temp").mkdir()
    (tmp_path / "temp/segue").symlink_to(sys.prefix)
    return lambda **inputs: run_step(AUDIT, tmp_path / "temp", **inputs)


def annotated(done):
    return set(re.findall(r"(?m)^::\w+ file=([^,]+),line=(\d+)", done.stdout))


def test_the_documented_workflow_passes_actionlint(repository):
    shutil.copy(ROOT / "action.yml", ".")
    workflow = re.sub(r"uses: \S+/segue@\S+", "uses: ./", documented(WORKFLOW))
    done = actionlint(workflow)
    assert (done.returncode, done.stdout) == (0, "")
    assert "is not defined in action" in actionlint(workflow.replace("changed:", "since:")).stdout


def test_the_actions_own_steps_pass_actionlint(repository):
    """actionlint does not look inside an action, so its steps are put in a reusable workflow."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    done = actionlint(yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}}))
    assert (done.returncode, done.stdout) == (0, "")


def test_the_action_installs_itself_and_annotates_without_editing(repository, release, tmp_path):
    write("a.md", DAMAGED)
    write("pip.py", "raise SystemExit('this is not pip')\n")
    commit()
    installed = run_step(INSTALL, tmp_path / "temp", release)
    assert installed.returncode == 0, installed.stderr
    done = run_step(AUDIT, tmp_path / "temp", release)
    assert (done.returncode, annotated(done)) == (10, {("a.md", "1")})
    assert git("status", "--porcelain", "--ignored") == ""


def test_a_python_that_was_moved_is_told_where_its_library_is(repository, tmp_path):
    """The stand-in fails as such a Python does, and installs itself as `python` and `segue`."""
    script = f"""\
        #!/bin/sh
        case ":$LD_LIBRARY_PATH:" in *:{tmp_path}/tool/lib:*) ;; *) exit 127 ;; esac
        [ "$3" = venv ] || exit 0
        mkdir -p "$4/bin" && cp "$0" "$4/bin/python" && cp "$0" "$4/bin/segue"
    """
    (python := write(tmp_path / "tool/bin/python", script)).chmod(0o755)
    for step in (INSTALL, AUDIT):
        assert run_step(step, tmp_path / "temp", python=python).returncode == 0


def test_the_repositorys_own_workflow_passes_actionlint(repository):
    done = actionlint((ROOT / ".github/workflows/ci.yml").read_text())
    assert (done.returncode, done.stdout) == (0, "")


def test_a_clean_repository_passes(audit):
    write("a.md", FIXED)
    done = audit(paths="")
    assert (done.returncode, done.stdout) == (0, "")


def test_the_inputs_choose_files_and_lines(audit):
    names = ("site/a b.md", "site/-c.md", "site/d.md")
    for name in names:
        write(name, DAMAGED)
    commit()
    for name in names:
        write(name, f"{DAMAGED}\n{DAMAGED}")
    commit()
    inputs = {"paths": "a b.md\n\n-c.md\n", "changed": "HEAD~", "working-directory": "site"}
    done = audit(sarif="a b.sarif", **inputs)
    assert (done.returncode, annotated(done)) == (10, {(name, "3") for name in names[:2]})
    assert len(json.loads(read("site/a b.sarif"))["runs"][0]["results"]) == 4


def test_the_checkers_run_once_and_annotate_alike_with_a_sarif_log(audit, tmp_path):
    count = f'command = ["sh", "-c", "echo >> {tmp_path}/runs"]\noutput = "exit"\nscope = "project"'
    missing = 'command = ["no-such-program"]\noutput = "exit"'
    write("segue.toml", f"[checks.ruff]\n[checks.count]\n{count}\n[checks.missing]\n{missing}\n")
    write("é [a].py", 'print(nmae, "{a}".format())\n')
    write("a.md", DAMAGED)
    logged = audit(sarif="log.sarif")
    assert read(tmp_path / "runs") == "\n"
    assert (logged.returncode, annotated(logged)) == (2, {("é [a].py", "1"), ("a.md", "1")})
    Path("log.sarif").unlink()
    assert logged.stdout == audit().stdout
    assert annotated(audit(**{"audit-only": "true"})) == {("a.md", "1")}
    assert audit(**{"audit-only": "yes"}).returncode == 2


def test_bad_settings_are_annotated_with_a_sarif_log_too(audit):
    write("segue.toml", "[broken")
    done = audit(sarif="log.sarif")
    assert (done.returncode, done.stdout[:7], "segue.toml" in done.stdout) == (2, "::error", True)


def test_no_input_becomes_code(audit):
    assert "${{" not in INSTALL["run"] + AUDIT["run"]
    text = '"; touch ran; $(touch ran) `touch ran`'
    assert audit(paths=text, changed=text, sarif=text).returncode == 2
    assert not Path("ran").exists()
