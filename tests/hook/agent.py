"""Plays an agent's host, for the hook with `--checks`."""

import json
import subprocess
import sys
from pathlib import Path

from segue.hook.reply import reply
from tests.checkers.support import commit, lay_out, settings

RUFF = {"ruff.toml": 'lint.select = ["F"]\n'}
OLD = "".join(f"print(old{n})\n" for n in range(8))
TYPED = {"a.py": "def f(x: int) -> int:\n    return x\n", "b.py": "from a import f\n\nf(1)\n"}
MINE = "a.py:1: F821 Undefined name `mine`"
TESTS = f"""[checks.tests]
command = {json.dumps([sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", "test_a.py"])}
output = "exit"
scope = "project"
"""
ALL_TESTS = TESTS.replace("test_a.py", ".")


def shell(script):
    subprocess.run(["bash", "-ec", script], check=True, capture_output=True)


def started(files, checks="[checks.ruff]"):
    settings(f"audit.languages = []\n{checks}")
    commit(RUFF | files)
    return Agent().prompted()


class Agent:
    def __init__(self, session="one", limit=None):
        self.session, self.limit, self.to_person, self.news = session, limit, "", ""

    def fire(self, name, **fields):
        event = {"hook_event_name": name, "session_id": self.session, "cwd": str(Path.cwd())}
        answer = json.loads(reply(event | fields, {}, True, limit=self.limit) or "{}")
        self.to_person = answer.get("systemMessage", "")
        told = answer.get("hookSpecificOutput", {}).get("additionalContext", "")
        return told + (answer["reason"] if answer.get("decision") == "block" else "")

    def prompted(self, prompt="Go on."):
        self.news = self.fire("UserPromptSubmit", prompt=prompt)
        return self

    def edit(self, name, text):
        lay_out({name: text})
        return self.fire("PostToolUse", tool_name="Write", tool_input={"file_path": name})

    def stop(self):
        return self.fire("Stop")


def findings(told):
    return told.splitlines()[1:]
