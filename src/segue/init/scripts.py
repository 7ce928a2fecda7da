"""The commands in a project's package scripts, recipes and workflows."""

import json
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from configparser import ConfigParser
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from segue.checkers.configuration import text_of
from segue.checks import patterns
from segue.init import shell, tasks
from segue.init.known import KNOWN, Action
from segue.init.shell import Command

Reader = Callable[[Path, str], Iterator[Command]]
"""It gets the project's root and a file's name, and may raise anything on an odd file."""
_INSTALLED = r"node_modules/|venv/"
"""A package manager may install a program there as a shell script."""


def readers(root: Path, names: Sequence[str]) -> Iterator[tuple[str, Reader]]:
    """Those of the project's files that hold commands."""
    members = patterns.parse(workspaces(root))
    for name in names:
        folder = name.removesuffix("/package.json")
        if name == "package.json" or (folder != name and patterns.ignores(members, folder, True)):
            yield name, _package
        for pattern, reader in _READERS.items():
            if re.fullmatch(pattern, name):
                yield name, reader


def workspaces(root: Path) -> list[str]:
    try:
        listed = yaml.safe_load(text_of(root / "pnpm-workspace.yaml"))
        listed = listed or json.loads(text_of(root / "package.json"))["workspaces"]
        globs = listed["packages"] if isinstance(listed, dict) else listed
        return [re.sub(r"^(!?)(\./)?", r"\1/", glob) for glob in globs]
    except (yaml.YAMLError, ValueError, LookupError, TypeError, RecursionError):
        return []


def followed(command: Command, root: Path, depth: int = 3) -> Iterator[Command]:
    """What a command runs, if it calls one of the project's shell scripts or package scripts."""
    words, folder, text = command.words, command.folder, _shell_script(command, root)
    for at in range(len(words) - 2):
        if words[at] in ("sh", "bash") and re.fullmatch(r"-\w*c", words[at + 1]):
            # What comes before it may run it anywhere, as `docker run` does.
            text, folder = words[at + 2], "$_" if at else folder
    if not text:
        yield from _package_script(command, root, depth)
    elif depth:
        for inner in shell.commands(text, root, folder):
            yield from followed(_within(command, inner), root, depth - 1)


def _within(outer: Command, inner: Command) -> Command:
    return inner._replace(
        may_fail=outer.may_fail and inner.may_fail,
        is_given_files=outer.is_given_files or inner.is_given_files,
        env=outer.env | inner.env,
    )


def _shell_script(command: Command, root: Path) -> str:
    call = re.match(r"((?:ba)?sh (?:-\w+ )*)?([\w.][\w./-]*)(?!\S)", " ".join(command.words))
    if not call or not (call[1] or "/" in call[2]) or re.search(_INSTALLED, call[2]):
        return ""
    text = text_of(root / command.folder / call[2])
    return text if call[1] or re.match(r"#!.*\b(ba)?sh\b", text) else ""


def _package_script(command: Command, root: Path, depth: int) -> Iterator[Command]:
    """Only the command that gets the call's arguments, since `_package` reads every script."""
    line = shlex.join(command.words)
    call = re.fullmatch(
        r"(?:npm|pnpm|yarn|bun)(?: run)?(?: -s| --silent)? (\S+)(?: --(?!\S))?(.*)", line
    )
    try:
        script = (
            call and json.loads(text_of(root / command.folder / "package.json"))["scripts"][call[1]]
        )
    except (ValueError, LookupError, TypeError, RecursionError):
        script = None
    if not (call and script):
        yield command
    elif call[2] and depth:
        for last in list(shell.commands(f"{script}{call[2]}", root, command.folder))[-1:]:
            yield from followed(_within(command, last), root, depth - 1)


def _package(root: Path, name: str) -> Iterator[Command]:
    package, folder = json.loads(text_of(root / name)), shell.joined(name, "..")
    for script in (package.get("scripts") or {}).values():
        yield from shell.commands(script if isinstance(script, str) else "", root, folder)
    for key in ("lint-staged", "nano-staged"):
        yield from _staged(root, folder, package.get(key) or {})


def _git_hook(root: Path, name: str) -> Iterator[Command]:
    return shell.commands(text_of(root / name), root)


def _lint_staged(root: Path, name: str) -> Iterator[Command]:
    return _staged(root, ".", yaml.safe_load(text_of(root / name).expandtabs()))


def _staged(root: Path, folder: str, by_glob: Mapping[str, Any]) -> Iterator[Command]:
    for glob, lines in by_glob.items():
        files = shlex.quote(glob if "/" in glob else f"**/{glob}")
        for line in lines if isinstance(lines, list) else [lines]:
            for command in shell.commands(f"{line} {files}", root, folder):
                yield command._replace(is_given_files=True)


def _recipes(root: Path, name: str) -> Iterator[Command]:
    """Those of make or just. A variable is known if it is set just once."""
    text = re.sub(r"\\\n\s*", " ", text_of(root / name))
    is_make, values = "just" not in name.lower(), dict[str, str]()
    for key, value in re.findall(r"(?m)^(?:export )?([\w-]+)[ \t]*[:?+]*=[ \t]*([^#\n]*)", text):
        value = (
            value.strip() if is_make else re.sub(r"""^(["'])([^"']*)\1\s*$|.+""", _literal, value)
        )
        values[key] = "$_" if key in values else value
    variable = r"(?<!\$)\$[({]([\w-]+)[)}]" if is_make else r"\{\{\s*(.*?)\s*\}\}"
    indent = r"\t" if is_make else r"[ \t]"
    for marks, line in re.findall(rf"(?m)^{indent}([ \t@+-]*)(.*)", text):
        for _ in range(4):
            line = re.sub(variable, lambda found: values.get(found[1], "$_"), line)[:10_000]
        for command in shell.commands(line.lstrip("@").replace("$$", "$"), root):
            yield command._replace(may_fail=command.may_fail and "-" not in marks)


def _literal(found: re.Match[str]) -> str:
    return "$_" if found[2] is None else found[2]


def _tox_ini(root: Path, name: str) -> Iterator[Command]:
    sections = ConfigParser(interpolation=None, strict=False)
    sections.read_string(text_of(root / name))
    for section in sections.values():
        lines = section.get("commands", "").replace("\\\n", " ")
        script = re.sub(r"(?m)^-.*|^[\w,!{}-]+: ", "", lines)
        folder = section.get("changedir") or section.get("change_dir") or "."
        yield from shell.commands(_without_tox(f"cd {folder}\n{script}"), root)


def _tox_toml(root: Path, name: str) -> Iterator[Command]:
    tox = tomllib.loads(text_of(root / name))
    tox = tox if name == "tox.toml" else tox.get("tool", {}).get("tox", {})
    for section in (tox.get("env_run_base", {}), *tox.get("env", {}).values()):
        for command in section.get("commands", ()):
            parts = (
                [part] if isinstance(part, str) else part.get("default", ["$_"])
                for part in command
                if isinstance(command, list)
            )
            line = shlex.join(word for part in parts for word in part)
            yield from shell.commands(
                _without_tox(f"cd {section.get('change_dir', '.')}\n{line}"), root
            )


def _without_tox(script: str) -> str:
    script = re.sub(r"\{(toxinidir|tox_root)\}", ".", script)
    script = re.sub(r"\{tty:[^:{}]*:?([^{}]*)\}", r"\1", script)
    script = re.sub(r"\{env_?python\}", "python", script)
    return re.sub(r"\{[^,\n]*?\}", "$_", re.sub(r"\{posargs:?([^{}]*)\}", r"\1", script))


def _workflow(root: Path, name: str) -> Iterator[Command]:
    workflow = yaml.safe_load(text_of(root / name)) or {}
    for job in (workflow.get("jobs") or {}).values():
        for step in job.get("steps") or [job]:  # One with none uses another workflow.
            folder, variables = ".", dict[str, Any]()
            for level in (workflow, job, step):
                place = (level.get("defaults") or {}).get("run") or level
                folder = place.get("working-directory", folder)
                variables |= level["env"] if isinstance(level.get("env"), dict) else {}
            is_python = str(step.get("shell")).startswith("python")
            script = f"cd {folder}\n{'' if is_python else step.get('run', '')}"
            if action := KNOWN.actions.get(used := step.get("uses", "").partition("@")[0].lower()):
                script = _script_of(action, step.get("with") or {})
            elif used:
                name = re.sub(
                    r"^[^/]*/(?!(github-)?action$)(.*/workflows/)?|\.ya?ml$|(?<=-action)/.*",
                    "",
                    used,
                ).replace("/", "-")
                script = (
                    "" if used.startswith("./.github/workflows/") else shlex.quote(f"action:{name}")
                )
            may_fail = True not in (job.get("continue-on-error"), step.get("continue-on-error"))
            env = {key: _as_text(value) for key, value in variables.items()}
            for command in shell.commands(script, root):
                yield _within(Command([], may_fail=may_fail, env=env), command)


def _as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)


def _script_of(action: Action, given: Mapping[str, Any]) -> str:
    inputs = action.inputs | {key: " ".join(str(value).split()) for key, value in given.items()}
    if "globs" in inputs:  # No shell reads these.
        inputs["globs"] = shlex.join(inputs["globs"].split())
    words = [re.sub(r"\{([\w-]+)\}", lambda found: inputs.get(found[1], ""), action.run)]
    words += [
        flag + shlex.quote(inputs[key]) for key, flag in action.flags.items() if key in inputs
    ]
    left = (name for key in action.leaves for name in inputs.get(key, "").split())
    return " ".join([*words, *(shlex.quote(f"!**/{name.removeprefix('./')}") for name in left)])


_READERS: dict[str, Reader] = {
    r"(GNUm|[Mm])akefile|\.?[Jj]ustfile": _recipes,
    r"tox\.ini": _tox_ini,
    r"(tox|pyproject)\.toml": _tox_toml,
    r"\.lintstagedrc(\.json|\.ya?ml)?|\.nanostagedrc|\.?nano-staged\.json": _lint_staged,
    r"\.(husky|githooks)/pre-(commit|push)": _git_hook,
    r"\.github/workflows/[^/]+\.ya?ml": _workflow,
    r"noxfile\.py": tasks.in_noxfile,
    **{name: partial(tasks.in_tables, places) for name, places in KNOWN.tasks.items()},
}
