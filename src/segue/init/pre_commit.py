"""Adds Segue's hooks to pre-commit's settings, as lines at the end of `repos`."""

import re
from textwrap import indent

import yaml

from segue.init.jsonc import Unmergeable
from segue.init.plan import Plan

NAME = ".pre-commit-config.yaml"

# A local hook runs the `segue` that `decide` will run, so the two cannot differ in version.
_REPO = """\
- repo: local
  hooks:
    - id: segue
      name: segue (accents)
      entry: segue audit
      args: [--]
      language: system
      types: [text]
      stages: [pre-commit]
      require_serial: true
    - id: segue-commit-msg
      name: segue (accents in the commit message)
      entry: segue audit --as commit
      language: system
      stages: [commit-msg]
      verbose: true
"""


def set_up(plan: Plan) -> None:
    if plan.has(".husky", "lefthook.y*ml", ".lefthook.y*ml") and not plan.has(NAME):
        plan.left.append("git's hooks belong to another tool: add `segue audit --changed` to them")
    elif plan.has(".git", NAME):
        plan.edit(NAME, "the hooks for files and commit messages", _with_hooks, "repos:\n")


def _with_hooks(text: str) -> str:
    try:
        before = yaml.safe_load(text) or {}
        repos = before.get("repos") or []
        if any(str(hook["id"]).startswith("segue") for repo in repos for hook in repo["hooks"]):
            return text
        edited = _appended(text if text.endswith("\n") else f"{text}\n")
        if yaml.safe_load(edited) == before | {"repos": repos + yaml.safe_load(_REPO)}:
            return edited
    except (yaml.YAMLError, AttributeError, LookupError, TypeError, RecursionError):
        pass
    raise Unmergeable("its `repos` is not a plain list of repositories; see docs/integrations.md")


def _appended(text: str) -> str:
    lines = text.splitlines(keepends=True)
    if not (starts := [n for n, line in enumerate(lines) if re.match(r"repos\s*:", line)]):
        return f"{text}repos:\n{indent(_REPO, '  ')}"
    end = start = starts[0]
    lines[start] = re.sub(r"\s*\[\s*\]", "", lines[start], count=1)
    for number, line in enumerate(lines[start + 1 :], start + 1):
        if re.match(r"[^\s#-]", line):
            break
        if line.strip() and not line.startswith("#"):
            end = number
    margin = re.search(r"(?m)^( *)-\s", "".join(lines[start + 1 : end + 1]))
    lines.insert(end + 1, indent(_REPO, margin[1] if margin else "  "))
    return "".join(lines)
