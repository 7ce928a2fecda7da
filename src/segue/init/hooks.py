"""The uses in pre-commit's settings."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from segue.checkers import presets
from segue.checkers.configuration import text_of
from segue.init import scripts, uses
from segue.init.known import KNOWN
from segue.init.shell import Command
from segue.init.uses import Use

_STAGES = {"commit", "pre-commit", "push", "pre-push"}


def read(root: Path, name: str) -> Iterator[Use]:
    # `autoupdate --freeze` writes a commit's hash, and its version as a comment.
    top = yaml.safe_load(re.sub(r"(?<=rev: )\S+ +# frozen: ", "", text_of(root / name))) or {}
    for repo in top.get("repos") or ():
        for given in repo["hooks"]:
            hook = _usual(repo["repo"], given["id"], str(repo.get("rev"))) | given
            stages = hook.get("stages") or top.get("default_stages") or _STAGES
            if _STAGES.intersection(stages) and not hook["id"].startswith("segue"):
                yield from _uses(root, top, hook)


def _usual(repo: str, id: str, rev: str) -> dict[str, Any]:
    if repo == "local":
        return {}
    owner = re.split("[:/]", f"/{repo.rstrip('/')}")[-2]
    usual = KNOWN.hooks.get(f"{owner}/{id}") or KNOWN.hooks.get(id, {})
    for some in KNOWN.hook_versions:
        if id in some.ids and _numbers(some.since) <= _numbers(rev) < _numbers(some.before):
            usual = usual | some.keys
    return usual


def _numbers(version: str) -> list[int]:
    """None for a commit's hash."""
    return [*map(int, re.findall(r"\d+", version))] if "." in version else []


def _uses(root: Path, top: Mapping[str, Any], hook: Mapping[str, Any]) -> Iterator[Use]:
    words = [*shlex.split(hook.get("entry", "")), *map(str, hook.get("args") or ())]
    is_given_files = hook.get("pass_filenames", True)
    for command in scripts.followed(Command(words), root):
        use = uses.read(command, root, is_given_files) or Use(hook["id"])
        if is_given_files and use.command and use.paths == (".",) and "." not in command.words:
            use = _narrowed(use, top, hook)
        elif use.command:
            use = replace(use, names_files=use.names_files and not is_given_files)
        yield replace(use, fixes=False)  # A hook that changes a file fails.


def _narrowed(use: Use, top: Mapping[str, Any], hook: Mapping[str, Any]) -> Use:
    """To the files that pre-commit gives it."""
    every, some, none = (hook.get(key) or [] for key in ("types", "types_or", "exclude_types"))
    if not KNOWN.types.keys() >= {*every, *some}:
        return replace(use, is_unclear=True)
    choices = [KNOWN.types[kind] for kind in every if KNOWN.types[kind]]
    if some and all(KNOWN.types[kind] for kind in some):
        choices.append([glob for kind in some for glob in KNOWN.types[kind]])
    globs = (
        [glob for glob in choices[0] if all(glob in other for other in choices)]
        if choices
        else ["."]
    )
    if globs == presets.load(use.preset).files:
        globs = ["."]
    globs += [f"!{glob}" for kind in none for glob in KNOWN.types.get(kind, ())]
    wanted, unwanted = (
        [level[key] for level in (top, hook) if level.get(key)] for key in ("files", "exclude")
    )
    for pattern in (*wanted, *unwanted):
        re.compile(pattern)
    if wanted[1:]:
        wanted = ["^" + "".join(f"(?=.*{_grouped(pattern)})" for pattern in wanted)]
    if unwanted[1:]:
        unwanted = ["|".join(map(_grouped, unwanted))]
    return replace(
        use, paths=tuple(globs), files_regex="".join(wanted), exclude_regex="".join(unwanted)
    )


def _grouped(pattern: str) -> str:
    """Flags such as `(?x)` may stand only at the very start, or else on a group."""
    if flags := re.match(r"\s*\(\?([a-z]+)\)", pattern):
        end = "\n)" if "x" in flags[1] else ")"
        return f"(?{flags[1]}:{pattern[flags.end() :]}{end}"
    return f"(?:{pattern})"
