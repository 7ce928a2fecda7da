"""Runs a program on the files of one folder, in the real tree, and gathers what it reports."""

import os
import re
import shlex
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from segue.checkers import commands, go_output, secrets
from segue.checkers.excerpt import end_of
from segue.checkers.program import Done, Program, ended, text_of
from segue.checkers.readers import Diagnostic, Printed, Region, Unreadable, text
from segue.checkers.settings import lists
from segue.checks.checker import CheckerError, NotInstalled
from segue.checks.file import File
from segue.checks.listing import names_under
from segue.ledger.records import digest
from segue.runtime.system.paths import relative

_MOST_ANSWERS = 200_000
"""More than codespell has words, about each of which it asks once."""
_MOST_SINGLY = 10
"""Files of one folder that get a run each, from a program that could take the folder."""
_NOT_FOUND = (
    r"\n\S*(?:sh|make(?:\[\d+\])?): (?:line )?(?:\d+: )?([\w./-]+): "
    r"(?:(?:command )?not found|No such file or directory(?=\nmake.* 127\b))(?:\n.*){0,5}\s*\Z"
)
"""A shell's or make's last words. No test has run, so this must not pass for an old failure."""
_LACKS = r'Module "([\w.]+)" has no attribute "(\w+)"'


class Run(NamedTuple):
    """One run of a command. `found` is by file, and under None for what has no file."""

    paths: Sequence[Path]
    found: dict[Path | None, list[Diagnostic]]
    has_passed: bool
    read: set[Path] | None
    """The files that it says that it has read, if it says so."""


class Runner:
    """`preset` is the program's, as it varies with this folder and this command.

    `targets` are the folders and patterns that the project's command names, and `words` the rest.
    """

    def __init__(self, program: Program, folder: Path) -> None:
        self.program, self.folder = program, folder
        preset, settings = program.preset, program.settings
        preset = preset.varied("if_config", program.configuration.text_in(folder))
        self.preset = preset.varied("if_command", " ".join(settings.command or preset.command))
        self.words, self.targets = program.command, list[str]()
        if not settings.output:
            self.words = commands.own_words(self.preset, settings.command)
        if settings.command and commands.names_files(self.preset.arguments):
            self.words, targets = commands.apart_from_targets(self.preset, self.words, folder)
            self.targets = commands.expanded(self.preset, targets, folder)
        self._gone = [
            name
            for name in self.targets
            if not (commands.is_pattern(self.preset, name) or (folder / name).exists())
        ]
        self.has_flags = bool(settings.command) and self.words != self.preset.command
        is_whole = self.targets in ([], ["."]) and not commands.names_files(program.command)
        if self.preset.excluding and is_whole and self.preset.excluding not in self.words:
            self.words = [*self.words, self.preset.excluding]
        self._known: dict[tuple[str, ...], Path | None] = {}

    def keep_settings(self, paths: Sequence[Path], covered: Callable[[], list[Path]]) -> None:
        """Keep a nested configuration from taking over, only because its files are named."""
        configuration, flag = self.program.configuration, self.preset.settings_flag
        if not flag:
            return
        named = (Path(os.path.normpath(self.folder / name)) for name in self.targets)
        folders = [path if path.is_dir() else path.parent for path in named]
        starts = {*folders, *(path.parent for path in paths)}
        above = {folder for start in starts for folder in (start, *start.parents)}
        # Black before 24.2 stops at any pyproject.toml, though that says nothing of black.
        nested = [
            folder
            for folder in above
            if self.folder in folder.parents
            and any((folder / name).is_file() for name in self.preset.config)
        ]
        if not nested:
            return
        folders = folders or [
            Path(os.path.commonpath([path.parent for path in (*paths, *covered())]))
        ]
        common = Path(os.path.commonpath(folders))
        if any(common in folder.parents or configuration.marks_in(folder) for folder in nested):
            config = next(iter(configuration.marks_above(common)), os.devnull)
            flag = flag.format(first=folders[0], config=config)
            self.words = commands.with_default(self.preset, self.words, flag)

    def command(self, *more: str) -> list[str]:
        """With its placeholders. The files go where the project's own command has them."""
        added = [*more, *self.preset.arguments]
        added += self._gone  # It may fail for one, as the project's own command then does.
        if not self.program.settings.output and not commands.names_files(added):
            added += [word for word in self.program.command if word in ("{file}", "{files}")]
        words = commands.with_default(self.preset, self.words, self.preset.first)
        return commands.with_arguments(self.preset, words, added) + self.preset.lenient

    def batches(self, paths: Sequence[Path]) -> Iterator[list[Path]]:
        if self.preset.takes_folder:
            yield from self._by_folder(paths)
            return
        by_name = {commands.name_from(self.folder, path): path for path in paths}
        for batch in commands.batches(self.command(), list(by_name)):
            yield [by_name[name] for name in batch]

    def _by_folder(self, paths: Sequence[Path]) -> Iterator[list[Path]]:
        """Never all at once if it can be helped: its own folder may hold installed packages."""
        tops = defaultdict(list)
        for path in paths:
            is_walked = path.is_relative_to(self.folder) and path == path.resolve()
            tops[path.relative_to(self.folder).parts[0] if is_walked else path].append(path)
        left = [
            batch
            for own in tops.values()
            for batch in ([own] if len(own) > _MOST_SINGLY else ([path] for path in own))
        ]
        while left and commands.names_files(self.command()):  # A run may change the command.
            yield left.pop()
        if left:
            yield [path for batch in left for path in batch]

    def start(
        self, words: Sequence[str], paths: Sequence[Path], input: bytes | None = None
    ) -> Done:
        """Its standard output is its `{report}`, if it has one."""
        names = [commands.name_from(self.folder, path) for path in self._as_given(paths)]
        if self.preset.takes_folder and paths[1:]:
            names = [commands.name_from(self.folder, Path(os.path.commonpath(paths)))]
        marks = self.program.configuration.marks_above(self.folder)
        values = {"config": str(marks[0]) if marks else "", "absolute": str(next(iter(paths), ""))}
        if any("{edition}" in word for word in words):
            values["edition"] = commands.edition_of(paths[0])
        if any("{configs}" in word for word in words):
            every = names_under(self.folder, self.program.root, lambda name: True, "")
            is_own = self.program.configuration.is_own
            own = sorted(name for name in every if is_own(self.folder / name))
            values["configs"] = digest(os.fsencode("\0".join(own)))[:8]
        # A program that is not told its input's name looks for its settings from where it runs.
        is_unnamed = input is not None and not re.search(r"\{(files?|absolute)\}", " ".join(words))
        folder = paths[0].parent if is_unnamed else self.folder
        if self.preset.answer:
            input = f"{self.preset.answer}\n".encode() * _MOST_ANSWERS
        if not any("{report}" in word for word in words):
            return self.program.run(commands.filled(words, names, values), folder, input)
        with tempfile.TemporaryDirectory(prefix="segue-") as private:
            values["report"] = str(report := Path(private, "report"))
            done = self.program.run(commands.filled(words, names, values), folder, input)
            done.stderr += b"" if self.program.is_scanner else done.stdout
            done.stdout = report.read_bytes() if report.exists() else b""
            return done

    def _as_given(self, paths: Sequence[Path]) -> Sequence[Path]:
        if self.preset.refuses_links:
            return [path.resolve() if path.is_symlink() else path for path in paths]
        links = self.program.links()
        return [links.get(path, path) for path in paths]

    def run(self, paths: Sequence[Path], *more: str) -> Run:
        done = self.start(self.command(*more), paths)
        other = self.preset.varied("if_output", text_of(done.stdout[:2000] + done.stderr[:2000]))
        if done.returncode and other != self.preset:
            self.preset, self.words = other, commands.own_words(other, self.words)
            return self.run(paths, *more)
        if done.returncode and (doubtful := [self.folder / name for name in self._gone]):
            said = text_of(done.stdout + done.stderr)
            if missed := [*_named_in(said, self.folder, doubtful)]:
                raise self.program.cannot_read(missed)
        run, afresh = self._read(done, paths), self.preset.afresh
        if afresh and afresh not in more and self._is_stale(run):
            return self.run(paths, *more, afresh)
        states = {diagnostic.state for own in run.found.values() for diagnostic in own}
        if not run.has_passed and not states & {"found", "ignored"}:
            is_usual = self.preset.output == "text" and not self.preset.patterns
            hint = '. If that is a finding, set `pattern`, or `output = "exit"`' if is_usual else ""
            raise CheckerError(f"it named no finding, and {self.ended(done).rstrip('.')}{hint}")
        rest = [path for path in paths if path not in run.found]
        if self.preset.output == "names" and done.returncode > 1 and 0 < len(rest) < len(paths):
            run.found.update(self.run(rest, *more).found)  # Its error may have named no file.
        # A program that chooses its own files stops at one that it cannot read.
        others = {None} if commands.names_files(self.command()) else run.found.keys() - set(paths)
        # `cargo fmt` goes on with the next crate, and then only that file has failed.
        is_reached = self.preset.format and None not in others and run.found.keys() & set(paths)
        for path in () if is_reached else others:
            if fatal := self.fatal(run.found.get(path, ())):
                raise CheckerError(f"it stopped at {''.join(fatal.paths[:1])}: {fatal.message}")
        return run

    def _is_stale(self, run: Run) -> bool:
        """Whether its cache speaks of a file that is gone, or misses a module that is back."""
        if any(lost.paths for lost in run.found.get(None, ())):
            return True
        said = "\n".join(diagnostic.message for own in run.found.values() for diagnostic in own)
        missed = ["/".join([*found[0].split("."), found[1]]) for found in re.findall(_LACKS, said)]
        ends = tuple(f"/{name}{end}" for name in missed for end in (".py", "/__init__.py"))
        names = names_under(self.folder, self.program.root, lambda name: True, "") if ends else ()
        return any(f"/{name}".endswith(ends) and (self.folder / name).exists() for name in names)

    def is_its_own_program(self) -> bool:
        """Whether the command is the preset's program, so that its flags mean what they should."""
        return not self.program.settings.output and commands.runs_directly(self.preset, self.words)

    def may_pass_over(self, path: Path) -> bool:
        """Whether the project gives it folders, in which it may leave out this file."""
        if self.targets and not self.program.targets:
            return True  # Only the program knows what they stand for.
        name = commands.name_from(self.folder, path)
        walks = self.preset.walks or re.search(self.preset.walks_to, f"/{name}")
        excludes = walks or (self.preset.excluding and self.targets)
        return bool(excludes) and not commands.names_files(self.program.command)

    def passed_over(self, paths: Set[Path], covered: Sequence[Path]) -> set[Path]:
        """Those of the files that it does not report when it is given the project's targets."""
        words = self.command()
        at = next(index for index, word in enumerate(words) if "{files}" in word)
        targets = self.targets or ["."]
        is_inside = all(path.is_relative_to(self.folder) for path in paths)
        # A project that limits the files has named folders, and not all that lies beside them.
        is_limited = self.program.settings.files or self.program.settings.files_regex
        if (self.preset.excludes_named or is_limited) and targets == ["."] and is_inside:
            tops = {self.folder / path.relative_to(self.folder).parts[0] for path in paths}
            targets = [commands.name_from(self.folder, top) for top in sorted(tops)]
        if self.preset.listing:
            return set(paths - self.listed([self.folder / name for name in targets], paths))
        words[at : at + 1] = targets
        # It may fail for a file that the checker does not cover.
        names = names_under(self.folder, self.program.root, lambda name: True, "")
        kinds = tuple({path.suffix for path in paths})
        alike = (self.folder / name for name in names if name.endswith(kinds))
        others = (path for path in alike if not path.is_symlink())
        done = self.start(self.preset.walk or words, covered)
        walk = self._read(done, [*dict.fromkeys([*covered, *others])])
        # A walk that fails for no reason that can be read shows nothing.
        return set(paths - walk.found.keys()) if walk.has_passed or walk.found else set()

    def run_on_text(self, file: File, path: Path) -> Run:
        words = [word for word in self.command() if word != "{files}"] + self.preset.stdin
        run = self._read(self.start(words, [path], file.text.encode(errors="replace")), [path])
        # Its file may be gone, so that no name leads to it.
        return run._replace(found={path: [found for own in run.found.values() for found in own]})

    def listed(self, targets: Sequence[Path], paths: Iterable[Path]) -> set[Path]:
        """Those of `paths` that the program would read, if it were given `targets`."""
        words = commands.with_arguments(self.preset, self.words, self.preset.listing)
        if (done := self.start(words, targets)).returncode:
            raise CheckerError(f"it {self.ended(done)}")
        read = {os.path.realpath(line) for line in text_of(done.stdout).splitlines()}
        return {path for path in paths if os.path.realpath(path) in read}

    def ended(self, done: Done) -> str:
        """Standard output is left out where it may hold a scanner's findings."""
        is_safe = self.preset.output != "sarif" and not self.program.is_scanner
        is_json = done.stdout.lstrip()[:1] in (b"{", b"[")
        said = text_of(done.stderr + (done.stdout if is_safe and not is_json else b""))
        place = relative(self.folder, self.program.root)
        return ended(done, said) + ("" if self.folder == self.program.root else f" (in {place})")

    def _read(self, done: Done, paths: Sequence[Path]) -> Run:
        preset, code = self.preset, done.returncode
        has_passed = code in self.program.settings.exit_codes
        if code < 0 or not (has_passed or code in preset.exit_codes or not preset.exit_codes):
            raise CheckerError(f"it {self.ended(done)}")
        given = {Path(os.path.realpath(path)): path for path in paths}
        found: dict[Path | None, list[Diagnostic]] = defaultdict(list)
        read: set[Path] | None = None
        for diagnostic in self._diagnostics(done, paths, has_passed):
            if code in preset.stopping_codes:
                diagnostic = diagnostic._replace(stops=True)
            path = self._resolved(diagnostic.paths, given)
            if diagnostic.state == "clean":
                read = read or set()
                read.update([path] if path else [])
            # By the usual patterns, a time of day reads like a file and a line.
            elif path or preset.patterns or preset.output != "text":
                found[path].append(diagnostic)
        return Run(paths, found, has_passed, read)

    def fatal(self, found: Sequence[Diagnostic]) -> Diagnostic | None:
        return next(
            (diagnostic for diagnostic in found if lists(self.preset.fatal, diagnostic.rule)), None
        )

    def _diagnostics(self, done: Done, paths: Sequence[Path], has_passed: bool) -> list[Diagnostic]:
        preset, (report, errors) = self.preset, map(text_of, (done.stdout, done.stderr))
        if preset.output == "exit":
            if not has_passed and (missing := re.search(_NOT_FOUND, f"\n{errors}")):
                raise NotInstalled(f"its command needs {missing[1]}, which is not installed here")
            said = end_of(report := go_output.plain(report), errors)
            if self.program.is_scanner:
                said = (
                    f"Its output ({digest(said.encode())[:4]}) may hold a secret: run it yourself."
                )
            reason = f"`{shlex.join(self.words)}` exited with {done.returncode}."
            failed = Diagnostic(
                [], "failed", reason, Region(word=said), output=f"{report}\n{errors}"
            )
            return [] if has_passed else [failed]
        printed = Printed(report, errors, preset.patterns, preset.columns)
        if preset.output == "names":
            known = [*dict.fromkeys([*paths, *self._as_given(paths)])]
            named = _named_in(f"{report}\n{errors}", self.folder, known)
            found = [Diagnostic([str(path)], "format", "") for path in named]
            return [*found, *(text.read(printed) if preset.patterns else ())]
        read = import_module(f"segue.checkers.readers.{preset.output}").read
        try:
            return list(read(printed))
        except Unreadable as error:
            problem = secrets.scrubbed(" ".join(str(error).split()[:60]))
            raise CheckerError(f"it {problem}, and {self.ended(done)}") from None

    def _resolved(self, names: Sequence[str], given: dict[Path, Path]) -> Path | None:
        """The file that a program means. It may count from a folder above its own."""
        if (key := tuple(names)) not in self._known:
            bases = [*self.program.configuration.folders_above(self.folder), self.program.root]
            paths = (base / name for base in bases for name in names if "\0" not in name)
            found = next(filter(os.path.isfile, paths), None)
            self._known[key] = found and Path(os.path.realpath(found))
        real = self._known[key]
        return real and given.get(real, real)


def _named_in(output: str, folder: Path, paths: Sequence[Path]) -> Iterator[Path]:
    """The files that an output names, in whatever words."""
    output = output.replace(os.sep, "/")
    ends = set(re.split(r"""[\s:'"/[]+""", output))
    for path in paths:
        if re.split(r"""[\s:'"/[]+""", path.name)[-1] in ends:
            forms = os.path.relpath(path, folder), str(path), os.path.realpath(path)
            names = "|".join(re.escape(form.replace(os.sep, "/")) for form in forms)
            if re.search(rf"""(?<![^\s'"[])(?:\./)?(?:{names})(?![^\s:'"])""", output):
                yield path
