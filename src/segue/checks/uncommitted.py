"""The lines that a person had written and not committed when the agent began."""

import re
from collections import Counter
from functools import cached_property
from pathlib import Path

from segue.checks.base import Base
from segue.checks.decoding import decode_any
from segue.checks.file import File
from segue.checks.finding import Finding
from segue.checks.patch import edited

SCRIPTS = r"\.[cm]?[jt]sx?$"
_FOCUS = r"(?m)^([ \t]*)(?:(it|test|describe|context|suite)\.only\b|f(it|describe)(?=\(['\"`]))"


def without_focus(name: str, text: str) -> str:
    return re.sub(_FOCUS, r"\1\2\3", text) if re.search(SCRIPTS, name) else text


class Uncommitted:
    def __init__(self, base: Base) -> None:
        self._base = base
        self._lines: dict[File, set[str]] = {}

    def lines(self, file: File) -> set[str]:
        """Their texts, wherever they came from, but for those that the change has copied."""
        if file not in self._lines and self._base.at_its_commit:
            had = self._added(self._base.earlier(file.path or Path()))
            has = Counter(file.text.splitlines())
            own = {line for line in had if has[line] <= had[line]}
            self._lines[file] = own.union(*self.moved_in(file).values())
        return self._lines.get(file, set())

    def moved_in(self, file: File) -> dict[Path, set[str]]:
        """Those that have come to a file from others, by the file that they left."""
        if not self._gone:
            return {}
        path = self._base.earlier(file.path or Path())
        new = Counter(file.text.splitlines()) - Counter(self._base.text(path).splitlines())
        moved = {source: lines & new.keys() for source, lines in self._gone.items()}
        return {source: lines for source, lines in moved.items() if lines}

    def copied_to(self, file: File) -> list[Path]:
        """The files of its kind, all of whose uncommitted lines it has."""
        path, has = file.path or Path(), set(file.text.splitlines())
        alike = (other for other in sorted(self._files) if other.suffix == path.suffix)
        return [other for other in alike if (own := self._added(other)) and own.keys() <= has]

    @cached_property
    def has_focus(self) -> bool:
        """Whether one of them has a test runner of Node's leave out the other tests."""
        scripts = (path for path in self._files if re.search(SCRIPTS, path.name))
        return any(re.match(_FOCUS, line) for path in scripts for line in self._added(path))

    @cached_property
    def _files(self) -> set[Path]:
        repository, commit = self._base.repository, self._base.at_its_commit
        names = repository.differing(commit.tree, self._base.tree) if commit else ()
        return {repository.top / name for name in names}

    @cached_property
    def _gone(self) -> dict[Path, set[str]]:
        """Those that the change has taken out of each file."""
        if (base := self._base).is_quick:
            return {}
        return {
            path: set(self._added(path) - Counter(base.text_now(path).splitlines()))
            for path in self._files.intersection(base.changes.values())
        }

    def _added(self, path: Path) -> Counter[str]:
        """The lines that were in a file, and are not in the commit's."""
        assert self._base.at_its_commit
        last = set(self._base.at_its_commit.text(path).splitlines())
        before = self._base.text(path).splitlines()
        return Counter(line for line in before if line.strip() and line not in last)

    def is_edited_between(self, path: Path, old: bytes, new: bytes) -> bool:
        had, has = (set(decode_any(content)[0].splitlines()) for content in (old, new))
        theirs = self._added(self._base.earlier(path)) if self._base.at_its_commit else ()
        return not (had - has).isdisjoint(theirs)

    def is_edited_by(self, file: File, finding: Finding) -> bool:
        """Whether a FIX would change or delete one. A formatter has its own rule."""
        if self._base.is_quick or finding.whole:
            return False
        theirs, text = self.lines(file), file.text
        for edit in finding.edits(finding.candidates[0].text) if theirs else ():
            start = text.rfind("\n", 0, edit.start) + 1
            end = text.find("\n", edit.end) + 1 or len(text)
            left = edited(text, [edit], start, end).splitlines()
            if theirs.intersection(text[start:end].splitlines()).difference(left):
                return True
        return False
