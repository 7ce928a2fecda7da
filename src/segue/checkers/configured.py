"""The checkers that a project's settings and agents name."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import msgspec

from segue.checkers import (
    commands,
    configuration,
    coverage,
    ignored,
    includes,
    judging,
    presets,
    python,
    secrets,
)
from segue.checkers.presets import Preset
from segue.checkers.program import Program
from segue.checkers.settings import TIMEOUT, CheckSettings, lists
from segue.checks.checker import Change, Checker, CheckerError, Job, Outside, Result
from segue.checks.choose import Chooser
from segue.checks.decoding import is_binary
from segue.checks.finding import Source
from segue.contract import SegueError
from segue.ledger.records import digest
from segue.runtime import settings
from segue.runtime.project import Project
from segue.runtime.system import disk
from segue.runtime.tool.names import VALID

Check = Callable[[Job], Iterable[Result]]

_TEST_RUNNERS = "pytest", "unittest", "vitest", "jest", "mocha"

_NOT_THE_PROJECT_S = "!**/vendor/**", "!**/testdata/**"
"""A module there needs no table."""


def load(project: Project, taken: Sequence[str], options: Mapping[str, str]) -> list[Checker]:
    """In the settings' order, but scanners first. `taken` has the built-in checkers' names."""
    is_quick = "quick" in options
    entries = project.settings.section("checks", dict[str, CheckSettings])
    marked = {mark.value.name: mark for mark in project.toolbox.marked(python.Declared)}
    # After an edit, a walk of the whole project would be too slow.
    ranked, links = [], dict if is_quick else cache(Chooser(project).links)
    for name in entries | marked:
        entry = entries.get(name, CheckSettings())
        if name in taken or not VALID.fullmatch(name):
            raise _bad(name, "the name is taken, or holds more than ASCII letters, digits, _ and -")
        _check_patterns(name, entry)
        if name in marked:
            declared, scans = marked[name].value, entry.secrets or secrets.names_secrets(name)
            check = partial(python.check, declared, entry.timeout or TIMEOUT)
            code = digest(msgspec.json.encode([entry, marked[name].sha256]))
            covers = coverage.of_entry(project.root, entry, declared.files)
            if not (is_quick and entry.when == "stop"):
                checker = _checker(project, name, entry, code, covers, check, scans)
                ranked.append((-scans, checker))
        else:
            program = replace(
                program_for(project.root, name, entry), caches=project.home / "caches"
            )
            if program.when == "edit" or not is_quick:
                ranked.append((-program.is_scanner, _of_program(project, program, options, links)))
    ranked.sort(key=lambda pair: pair[0])
    return [*(checker for _, checker in ranked), *_unloaded(project)]


def program_for(root: Path, name: str, entry: CheckSettings) -> Program:
    if not entry.output and (entry.preset or name) in presets.names():
        preset = presets.load(entry.preset or name)
        return Program(name, _at_its_manifest(entry, preset.manifest_flag), preset, root)
    if not (entry.command and entry.output):
        needs = "a `command`, and `output` as text, exit, sarif or rewrite"
        raise _bad(name, f"it needs {needs}; or a preset's name: {', '.join(presets.names())}")
    if entry.output == "rewrite" and not commands.names_files(entry.command):
        raise _bad(name, "its `command` must name what to rewrite, as {file} or {files}")
    tool = commands.program_of(entry.command)
    like = presets.load(tool) if tool in presets.names() else None
    is_of_no_file = entry.output == "exit" and not commands.names_files(entry.command)
    own = Preset(
        entry.command,
        entry.output,
        scope="project" if is_of_no_file else "files",
        config=like.config if like else configuration.markers_of(tool),
        more_config=like.more_config if like else [f".{tool}ignore", ".editorconfig"],
        outermost=like.outermost if like else entry.scope == "project",
        imports=r"\b(from|import|require|include|use|source)\b.*",
        exit_codes=(),
        fails_on_warnings="--(max|deny)-warnings" if tool in ("eslint", "oxlint") else "",
        patterns=[entry.pattern] if entry.pattern else [],
    )
    return Program(name, entry, own, root)


def _at_its_manifest(entry: CheckSettings, flag: str) -> CheckSettings:
    """With a `folder` in place of the flag, since the paths that it prints count from there."""
    words = "\0".join(entry.command or ())
    if not (named := flag and re.search(rf"\0{flag}[\0=]([^\0]+)", words)):
        return entry
    folder = os.path.normpath(Path(entry.folder or "", named[1]).parent)
    command = words.replace(named[0], "").split("\0")
    return msgspec.structs.replace(entry, command=command, folder=folder)


def _check_patterns(name: str, entry: CheckSettings) -> None:
    for key in ("pattern", "files_regex", "exclude_regex"):
        try:
            re.compile(getattr(entry, key) or "")
        except re.error as error:
            raise _bad(name, f"`{key}` is no regular expression ({error})") from None
    if any(re.search(r"^$|[=\0]", key) or "\0" in value for key, value in entry.env.items()):
        raise _bad(name, "a name in `env` is empty or holds =, or `env` holds a NUL")
    if entry.pattern and (entry.output != "text" or "(?P<path>" not in entry.pattern):
        raise _bad(name, '`pattern` needs `output = "text"`, and a group (?P<path>...)')


def _of_program(
    project: Project, program: Program, options: Mapping[str, str], links: coverage.Links
) -> Checker:
    entry = program.settings
    if error := program.obstacle():
        # No file of its own may be left to bring it into a check, so the settings stand for them.
        outside = Outside(affected=lambda *change: [project.settings_file])
        return replace(_failing(program.name, error), outside=outside)
    preset = program.varied
    is_wide = (entry.scope or preset.scope) == "project"
    kinds = [kind for kind in preset.files if not kind.startswith("!")]
    is_of_its_kind = coverage.of_entry(project.root, CheckSettings(), kinds)
    is_own = coverage.of_entry(project.root, CheckSettings(), [*kinds, *_NOT_THE_PROJECT_S])
    by_name, is_nested = coverage.of_program(program), coverage.in_inner_module(program)
    if not commands.names_files(program.command):  # pre-commit gives a command no link.
        program = replace(program, links=cache(partial(coverage.linked, by_name, links)))

    def covers(path: Path) -> bool:
        return by_name(path) or path in program.links()

    def covered(top: Path = project.root) -> list[Path]:
        """`top` may be the root's copy in a checkout. The paths are the project's all the same."""
        walked = Chooser(project).walk(top) or ()
        return [path for name, rule in walked if not rule and covers(path := project.root / name)]

    def affected(change: Change) -> list[Path]:
        changed, new, is_upgraded, earlier_text = change
        folders = program.governed_by(changed, earlier_text)
        if is_upgraded and not is_wide:
            folders.add(project.root)
        if preset.declares and any(_declares(preset, path) for path in changed):
            folders.add(project.root)
        # A program of the whole project runs anyway for a file that it covers.
        taken = [path for path in changed if preset.includes and not (is_wide and covers(path))]
        # It may miss a file of any kind, such as `py.typed`.
        own = [path for path in changed if is_wide and (covers(path) or not path.exists())]
        # What a change caused may lie in another package.
        is_alike = is_wide and not entry.output and any(map(is_of_its_kind, changed))
        is_everywhere = bool(own) or is_alike or (is_wide and is_upgraded)
        moved = [path for path in changed if not path.exists()] + ([] if entry.output else [*new])
        moved = moved if preset.imports and not is_wide else []
        every = covered() if folders or taken or moved or is_everywhere else []
        found = [path for path in every if not folders.isdisjoint(path.parents)]
        found += includes.importing(preset.imports, moved, every) if moved else []
        if is_everywhere:
            found += _one_in_each_folder(program, every, {*own})
        found += includes.embedding(preset.includes, taken, every) if taken and is_wide else []
        return found + (includes.including(preset.includes, taken, every) if taken else [])

    def check(job: Job) -> Iterable[Result]:
        if checkout := job.checkout:
            files = [*map(checkout.of, covered(checkout.of(project.root)))]
            earlier = _in_its_earlier_folder(program, checkout.of(project.settings_file))
            return judging.check(earlier.moved_to(checkout), files.copy, job)
        results: Iterable[Result] = judging.check(program, covered, job)
        if preset.obeys_git:
            walks = not commands.names_files(program.command)
            results = ignored.without_fixes(project.root, job, results, walks)
        is_early = "quick" in options and job.mode != "earlier"
        return map(partial(_at_once, preset.later), results) if is_early else results

    outside = Outside(
        config=program.configuration.below_the_root,
        affected=affected,
        uses=partial(_uses, program, is_wide, is_of_its_kind),
        stays_out=is_nested and (lambda path: is_own(path) and is_nested(path)),
        code_after=program.code_after,
        needs_checkout=is_wide or not (preset.stdin or preset.output == "names"),
        only_reads=program.only_reads,
        scans=program.is_scanner,
        iterative=preset.output != "sarif",
    )
    plain = _checker(
        project, program.name, entry, program.code(), covers, check, program.is_scanner
    )
    return replace(plain, reads="project" if is_wide else "disk", outside=outside)


def _in_its_earlier_folder(program: Program, settings_file: Path) -> Program:
    """By the settings in a checkout, if the change has renamed its `folder`."""
    if not (own := program.settings.folder) or (settings_file.parent / own).is_dir():
        return program
    earlier = settings.parse(settings_file, disk.read(settings_file) or b"")
    tables = earlier.section("checks", dict[str, CheckSettings])
    folder = tables.get(program.name, CheckSettings()).folder
    if not (folder and (settings_file.parent / folder).is_dir()):
        raise CheckerError(f"there was no folder {own}")
    return replace(program, settings=msgspec.structs.replace(program.settings, folder=folder))


def _one_in_each_folder(program: Program, every: list[Path], changed: Set[Path]) -> list[Path]:
    """A text file for which it runs, in each of its folders where it runs for no `changed` one."""
    one_in: dict[Path, Path] = {}
    for path in sorted(every, key=lambda path: path in changed)[::-1]:
        if (folder := program.folder_for(path)) and folder not in one_in:
            with suppress(OSError):
                one_in |= {} if is_binary(path) else {folder: path}
    return [path for path in one_in.values() if path not in changed]


def _uses(
    program: Program, is_wide: bool, is_of_its_kind: coverage.Covers, kind: str, packages: Set[str]
) -> bool:
    """Its program and plugins, or what the code imports, if it follows imports or runs code."""
    tool, output = commands.program_of(program.command), program.settings.output
    if any(tool in re.split(r"[/_-]", name) for name in packages):
        return True
    if not output or tool in _TEST_RUNNERS:  # It runs no other checker.
        packages = packages - {*presets.names()}
    is_alike = bool(output) or is_of_its_kind(program.root / f"any{kind}")
    return bool(packages) and is_alike and (is_wide or output == "exit")


def _declares(preset: Preset, path: Path) -> bool:
    return any(
        re.search(preset.declares, text) for text in (path.name, configuration.text_of(path))
    )


def _at_once(later: list[str], result: Result) -> Result:
    """With only the findings that are worth telling after an edit."""
    now = [found for found in result.findings if not (found.advisory or lists(later, found.rule))]
    return result._replace(findings=now, complete=result.complete and now == result.findings)


def _checker(
    project: Project,
    name: str,
    entry: CheckSettings,
    code: str,
    covers: coverage.Covers,
    check: Check,
    scans: bool,
) -> Checker:
    def takes(source: Source) -> bool:
        path = project.located(source.stored or "")
        return covers(path) or (path.is_symlink() and covers(path.resolve()))

    def configured(job: Job) -> Iterator[Result]:
        # A file that a scanner could not judge may hold a secret.
        unscanned = {
            file.source.path: file for file in job.files if scans and job.mode != "earlier"
        }
        try:
            for index, result in enumerate(check(job)):
                file = job.files[index] if index < len(job.files) else None
                is_placed = result.complete and all(
                    finding.span or not finding.is_open for finding in result.findings
                )
                if file and is_placed and not result.failure and file.source.encoding == "utf-8":
                    unscanned.pop(file.source.path, None)
                yield result._replace(findings=[*map(entry.applied, result.findings)])
        finally:
            for path in filter(None, (file.path for file in unscanned.values())):
                job.turn.withhold(path)

    return Checker(name, code, takes, configured, outside=Outside(scans=scans))


def _unloaded(project: Project) -> Iterator[Checker]:
    """Each agent's file that does not load, and may hold a checker: that must not pass unseen."""
    for label, why in project.toolbox.broken().items():
        path = project.root / label
        if path.is_file() and b"checker" in path.read_bytes():
            yield _failing(label, CheckerError(f"it did not load: {why}"))


def _failing(name: str, error: CheckerError) -> Checker:
    def check(job: Job) -> Iterator[Result]:
        raise error

    return Checker(name, "", lambda source: True, check)


def _bad(name: str, problem: str) -> SegueError:
    return SegueError(
        f"Bad settings for the checker {name}: {problem}.",
        f"Correct [checks.{name}] (docs/checks.md has examples), then run the command again.",
    )
