"""The checkers that a project's settings and agents name."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path

import msgspec

from segue.checkers import python, secrets
from segue.checkers.program import Program
from segue.checkers.settings import CheckSettings
from segue.checks import patterns
from segue.checks.checker import Checker, CheckerError, File, Result
from segue.checks.finding import Source
from segue.contract import SegueError
from segue.ledger.records import digest
from segue.runtime.project import Project
from segue.runtime.system.paths import relative
from segue.runtime.tool.names import VALID

_KNOWN = ("ruff", "eslint")
"""Those that need only their name. Like each `output`, they are the module of that name."""

Check = Callable[[Sequence[File]], Iterator[Result]]


def load(project: Project, taken: Sequence[str]) -> list[Checker]:
    """In the settings' order, then the agents'. `taken` has the names of the built-in ones."""
    entries = project.settings.section("checks", dict[str, CheckSettings])
    marked = {each.value.name: each for each in project.toolbox.marked(python.Declared)}
    checkers = []
    for name in entries | marked:
        entry = entries.get(name, CheckSettings())
        if name in taken or not VALID.fullmatch(name):
            raise _bad(name, "the name is taken, or holds more than ASCII letters, digits, _ and -")
        if name in marked:
            declared, code = marked[name].value, marked[name].sha256
            check = partial(python.check, declared, entry.timeout)
            code = digest(msgspec.json.encode([entry, code]))
            checkers.append(_checker(project, name, entry, code, declared.files, check))
        else:
            checkers.append(_of_program(project, Program(name, entry, project.root)))
    return checkers + [_broken(*each) for each in _unloaded(project)]


def _of_program(project: Project, program: Program) -> Checker:
    name, entry = program.name, program.settings
    way = entry.output or (name if name in _KNOWN else None)
    if way is None or (entry.output and not entry.command):
        raise _bad(name, 'it needs a `command`, and `output = "sarif"` or `output = "rewrite"`')
    if way == "rewrite" and not any("{file" in word for word in program.command):
        raise _bad(name, "its `command` must name the copy to rewrite, as {file} or {files}")
    module = import_module(f"segue.checkers.{way}")

    def config(path: Path) -> list[Path]:
        """Below the root. What is at the root is in the checker's code."""
        inside = (
            it for it in path.parents if it != project.root and it.is_relative_to(project.root)
        )
        return [file for folder in inside for file in program.config_in(folder)]

    files, check = getattr(module, "FILES", ["*"]), partial(module.check, program)
    return _checker(project, name, entry, program.code(), files, check, config, way != "sarif")


def _checker(
    project: Project,
    name: str,
    entry: CheckSettings,
    code: str,
    files: list[str],
    check: Check,
    config: Callable[[Path], list[Path]] = lambda path: [],
    iterative: bool = False,
) -> Checker:
    wanted = patterns.parse(files if entry.files is None else entry.files)

    def takes(source: Source) -> bool:
        path = relative(project.located(source.stored or ""), project.root).lstrip("/")
        stem, dot, suffix = path.rpartition(".")
        return any(patterns.covers(wanted, it, False) for it in {path, stem + dot + suffix.lower()})

    def configured(files: Sequence[File]) -> Iterator[Result]:
        for result in check(files):
            yield result._replace(findings=[*map(entry.applied, result.findings)])

    scans = entry.secrets or secrets.is_about_secrets(name, *(entry.command or ())[:2])
    return Checker(name, code, takes, configured, config=config, iterative=iterative, scans=scans)


def _unloaded(project: Project) -> Iterator[tuple[str, str]]:
    """Each agent's file that does not load, and may hold a checker: that must not pass unseen."""
    for label, why in project.toolbox.broken().items():
        path = project.root / label
        if path.is_file() and b"checker" in path.read_bytes():
            yield label, why


def _broken(label: str, why: str) -> Checker:
    def check(files: Sequence[File]) -> Iterator[Result]:
        raise CheckerError(f"it did not load: {why}")

    return Checker(label, "", lambda source: True, check)


def _bad(name: str, problem: str) -> SegueError:
    return SegueError(
        f"Bad settings for the checker {name}: {problem}.",
        f"Correct [checks.{name}] (docs/checks.md has examples), then run the command again.",
    )
