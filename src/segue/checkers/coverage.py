"""Which files a checker takes, by its settings and its preset."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.structs import replace

from segue.checkers.configuration import Configuration, text_of
from segue.checkers.program import Program
from segue.checkers.settings import CheckSettings
from segue.checks import patterns
from segue.runtime.system.paths import relative

Covers = Callable[[Path], bool]
Links = Callable[[], dict[Path, Path]]

_PYTHON = re.compile(r".*\.(gypi?|py[tw]|tac|wsgi)|\.pdbrc|wscript")
"""The other names by which pre-commit knows a Python file."""


def of_program(program: Program) -> Covers:
    root, entry, preset = program.root, program.settings, program.varied
    is_given = preset.takes_python and "{files}" in program.command

    def is_alike(path: Path) -> bool:
        if is_given:
            return _is_python(path)
        has_shebang = preset.shebang and not path.suffix
        return bool(has_shebang and re.match(preset.shebang, text_of(path, 200)))

    takes = of_entry(root, entry, [*preset.files, *_more_files(program)], is_alike, program)
    if preset.refuses_links:
        return lambda path: takes(path.resolve() if path.is_symlink() else path)
    is_nested = in_inner_module(program)
    return (lambda path: takes(path) and not is_nested(path)) if is_nested else takes


def in_inner_module(program: Program) -> Covers | None:
    """Tells the files in a module below the folder of its run. None if it enters those."""
    if not (preset := program.varied).stays_in:
        return None
    modules = Configuration(program.root, replace(preset, config=preset.stays_in))

    def is_nested(path: Path) -> bool:
        top = program.folder_for(path)
        return any(modules.marks_in(folder) for folder in path.parents if top in folder.parents)

    return is_nested


def _more_files(program: Program) -> Iterator[str]:
    """The patterns that its configuration or its command adds to those of its preset."""
    preset, folder = program.varied, program.root / (program.settings.folder or "")
    text = f"{program.configuration.text_in(folder)}\n{' '.join(program.command)}"
    for names in re.findall(preset.extensions, text) if preset.extensions else ():
        yield from (f"*.{name.strip('.')}" for name in names.split(",") if name)
    for names in re.findall(preset.more_files, text) if preset.more_files else ():
        yield from re.findall(r"(?:\./)?([\w.*/-]+)", re.sub("#.*", "", names))


def linked(covers: Covers, links: Links) -> dict[Path, Path]:
    """The files that are covered only under the name of a link, each with that link."""
    return {real: link for link, real in links().items() if covers(link) and not covers(real)}


def of_entry(
    root: Path,
    entry: CheckSettings,
    usual: list[str],
    is_alike: Covers = lambda path: False,
    program: Program | None = None,
) -> Covers:
    """A file that the command of `program` names is covered whatever its kind.

    `is_alike` tells a file that is of the first `usual` kind, though its name does not say so.
    """
    wanted = patterns.parse(usual if entry.files is None else entry.files)
    folder = (root / entry.folder).resolve() if entry.folder and entry.files is None else None

    def covers(path: Path) -> bool:
        name = relative(path, root).lstrip("/")
        if not re.search(entry.files_regex, name) or (folder and not path.is_relative_to(folder)):
            return False
        if entry.exclude_regex and re.search(entry.exclude_regex, name):
            return False
        if program and program.targets and program.targets.isdisjoint(path.parents):
            return program.is_target(path)
        name = relative(path, folder) if folder else name
        stem, dot, suffix = name.rpartition(".")
        if any(patterns.covers(wanted, form) for form in {name, stem + dot + suffix.lower()}):
            return True
        return is_alike(path) and (entry.files is None or usual[0] in entry.files)

    return covers


def _is_python(path: Path) -> bool:
    """pre-commit reads the first line only of an executable file."""
    if _PYTHON.fullmatch(path.name):
        return True
    return os.access(path, os.X_OK) and bool(re.match(r"#!.*\bpython", text_of(path, 200)))
