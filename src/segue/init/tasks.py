"""The commands of task runners such as Poe, Hatch, mise and nox. known.toml says where they lie."""

import ast
import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from segue.checkers.configuration import text_of
from segue.init import shell
from segue.init.shell import Command

_COMMANDS = "cmd", "cmds", "command", "commands", "shell", "bash", "run", "script"
_SEQUENCES = "sequence", "parallel", "composite", "chain"
_FOLDERS = "cwd", "dir", "working_dir", "working_directory", "workingDirectory", "root"
_EXCUSES = "ignore_fail", "ignore_error", "allow_failure", "continueOnError"


def in_tables(places: Sequence[str], root: Path, name: str) -> Iterator[Command]:
    """Each of `places` is the dotted path of a table of tasks, with `*` for any key."""
    text = text_of(root / name)
    # This loader takes any tag, such as GitLab's `!reference`, and builds only text.
    document = tomllib.loads(text) if name.endswith(".toml") else yaml.load(text, yaml.BaseLoader)
    for place in places:
        for table in tables_at(document, place):
            tasks = _keyed(table)
            for task in tasks.values():
                if place or isinstance(task, dict):  # At the top, the rest are settings.
                    yield from _commands(task, tasks, root, ".")


def tables_at(document: Any, place: str) -> list[Any]:
    found = [document]
    for key in filter(None, place.split(".")):
        tables = (_keyed(table) for table in found if isinstance(table, dict | list))
        found = [table[own] for table in tables for own in table if key in ("*", own)]
    listed = ([value] if isinstance(value, str) else value for value in found)
    return [table for table in listed if isinstance(table, dict | list)]


def _keyed(table: dict[Any, Any] | list[Any]) -> dict[Any, Any]:
    return table if isinstance(table, dict) else dict(enumerate(table))


def _commands(task: Any, tasks: Mapping[Any, Any], root: Path, folder: str) -> Iterator[Command]:
    if isinstance(task, str):
        # Hatch ignores the failure of a command that begins with `- `.
        for command in shell.commands(_filled(task.removeprefix("- ")), root, folder):
            yield command._replace(may_fail=command.may_fail and not task.startswith("- "))
    elif isinstance(task, list):
        for step in task:
            if not (isinstance(step, str) and step in tasks):  # That task is read by itself.
                yield from _commands(step, tasks, root, folder)
    elif isinstance(task, dict):
        own = next((_filled(task[key]) for key in _FOLDERS if task.get(key)), ".")
        is_excused = any(task.get(key) in (True, "true") for key in _EXCUSES)
        for key in (key for key in task if key in _COMMANDS + _SEQUENCES):
            steps = task[key]
            if key == "cmd" and isinstance(steps, list):
                steps = shlex.join(steps)
            elif key in ("script", "commands") and isinstance(
                steps, list
            ):  # Its lines share one shell.
                steps = "\n".join(line for line in steps if isinstance(line, str))
            for command in _commands(steps, tasks, root, shell.joined(folder, own)):
                yield command._replace(may_fail=command.may_fail and not is_excused)


def _filled(script: str) -> str:
    """As it runs with no arguments. Any other placeholder is unknown."""
    script = re.sub(r"\{args:?([^{}]*)\}|\{\{ *\.CLI_ARGS *\}\}|\$POE_EXTRA_ARGS", r"\1", script)
    return re.sub(r"(?<!\$)\{\{.*?\}\}|(?<!\$)\{[\w:]+\}", "$_", script)


def in_noxfile(root: Path, name: str) -> Iterator[Command]:
    """A session that changes its folder runs its commands in an unknown one."""
    for function in ast.parse(text_of(root / name)).body:
        calls = [node for node in ast.walk(function) if isinstance(node, ast.Call)]
        methods = [getattr(call.func, "attr", "") for call in calls]
        folder = "$_" if {"chdir", "cd"} & {*methods} else "."
        for call, method in zip(calls, methods, strict=True):
            words = [_word(node) for node in call.args if not _is_posargs(node)]
            if method == "run" and words:
                yield Command(words, folder)


def _is_posargs(node: ast.expr) -> bool:
    return re.fullmatch(r"\*\w+\.posargs", ast.unparse(node)) is not None


def _word(node: ast.expr) -> str:
    return str(node.value) if isinstance(node, ast.Constant) else "$_"
