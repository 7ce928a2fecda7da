"""Adds Segue's hooks to pre-commit's settings, as lines at the end of `repos`."""

import re
from contextlib import suppress
from functools import partial
from itertools import product
from textwrap import indent
from typing import Any, NamedTuple

import yaml

from segue.contract import SegueError
from segue.init.jsonc import Unmergeable
from segue.init.plan import Plan
from segue.runtime.system.git import git

NAME = ".pre-commit-config.yaml"

_AUDIT = """\
- id: segue
  name: segue (accents)
  entry: segue audit
  args: [--]
  language: system
  types: [text]
  stages: [pre-commit]
  require_serial: true
"""
# It always runs, since pre-commit names no file for a commit that only deletes.
_CHECK = """\
- id: segue-check
  name: segue (checks)
  entry: segue check --changed=HEAD
  args: [--]
  language: system
  types: [text]
  stages: [pre-commit]
  always_run: true
  require_serial: true
"""
_MESSAGE = """\
- id: segue-commit-msg
  name: segue (accents in the commit message)
  entry: segue audit --as commit
  language: system
  stages: [commit-msg]
  verbose: true
"""


class Hooks(NamedTuple):
    """Whether files get `check` in place of `audit`, and whether the message is audited."""

    checks: bool
    message: bool

    @property
    def text(self) -> str:
        return (_CHECK if self.checks else _AUDIT) + (_MESSAGE if self.message else "")


def set_up(plan: Plan, wanted: Hooks, revise: bool) -> None:
    """Hooks that `init` wrote before change only with `revise`, and a person's own never do."""
    has_other = plan.has(".husky", "*lefthook.y*ml", "*simple-git-hooks.*") or re.search(
        r'"(simple-git-hooks|husky)"\s*:\s*\{', plan.text("package.json")
    )
    if (has_other or _has_hooks_elsewhere(plan)) and not plan.has(NAME):
        command = "segue check --changed" if wanted.checks else "segue audit --changed"
        plan.left.append(f"git's hooks belong to another tool: add `{command}` to them")
    elif plan.has(".git", NAME):
        purpose = "the hook that runs `check`" if wanted.checks else "the hook that runs `audit`"
        plan.edit(NAME, purpose, partial(_with_hooks, wanted, revise), "repos:\n")


def _has_hooks_elsewhere(plan: Plan) -> bool:
    """pre-commit refuses to install its own then."""
    with suppress(SegueError):
        return bool(git(plan.root, "config", "--local", "core.hooksPath").strip())
    return False


def install_command(plan: Plan) -> str:
    if "segue-commit-msg" in plan.text(NAME):
        return "pre-commit install -t pre-commit -t commit-msg"
    return "pre-commit install"


def _with_hooks(wanted: Hooks, revise: bool, text: str) -> str:
    ended = text if text.endswith("\n") else f"{text}\n"
    try:
        before = yaml.safe_load(text) or {}
        if _segue_hooks(text):
            return _revised(ended, wanted) if revise else text
        # A local hook runs the `segue` that `decide` will run, so their versions cannot differ.
        repo = f"- repo: local\n  hooks:\n{indent(wanted.text, '    ')}"
        edited, repos = _appended(ended, repo), before.get("repos") or []
        if yaml.safe_load(edited) == before | {"repos": repos + yaml.safe_load(repo)}:
            return edited
    except (yaml.YAMLError, AttributeError, LookupError, TypeError, RecursionError):
        pass
    raise Unmergeable("its `repos` is not a plain list of repositories; see docs/integrations.md")


def _segue_hooks(text: str) -> list[dict[str, Any]]:
    repos = (yaml.safe_load(text) or {}).get("repos") or []
    return [hook for repo in repos for hook in repo["hooks"] if str(hook["id"]).startswith("segue")]


def _revised(text: str, wanted: Hooks) -> str:
    present = _segue_hooks(text)
    found = re.search(r"(?m)^( *)- id: segue", text)
    margin = found[1] if found else ""
    for form in map(Hooks._make, product((False, True), repeat=2)):
        if present == yaml.safe_load(form.text) and indent(form.text, margin) in text:
            new = Hooks(wanted.checks or form.checks, wanted.message)
            return text.replace(indent(form.text, margin), indent(new.text, margin))
    if wanted.checks and not re.search(r"segue[ -]check\b", repr(present)):
        raise Unmergeable("it has a Segue hook of your own, which is yours to change")
    return text


def _appended(text: str, repo: str) -> str:
    lines = text.splitlines(keepends=True)
    if not (starts := [n for n, line in enumerate(lines) if re.match(r"repos\s*:", line)]):
        return f"{text}repos:\n{indent(repo, '  ')}"
    end = start = starts[0]
    lines[start] = re.sub(r"\s*\[\s*\]", "", lines[start], count=1)
    for number, line in enumerate(lines[start + 1 :], start + 1):
        if re.match(r"[^\s#-]", line):
            break
        if line.strip() and not line.startswith("#"):
            end = number
    margin = re.search(r"(?m)^( *)-\s", "".join(lines[start + 1 : end + 1]))
    lines.insert(end + 1, indent(repo, margin[1] if margin else "  "))
    return "".join(lines)
