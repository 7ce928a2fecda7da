"""The lines that a person had written and not committed when the agent began."""

from collections import Counter
from pathlib import Path

from segue.checks.base import Base
from segue.checks.file import File
from segue.checks.finding import Finding
from segue.checks.patch import edited


class Uncommitted:
    def __init__(self, base: Base) -> None:
        self._base = base
        self._lines: dict[File, set[str]] = {}

    def lines(self, file: File) -> set[str]:
        """Their texts, but for those that the change has copied."""
        if file not in self._lines and (commit := self._base.at_its_commit):
            path = self._base.earlier(file.path or Path())
            before, last = (base.text(path).splitlines() for base in (self._base, commit))
            had, has = Counter(before), Counter(file.text.splitlines())
            added = had.keys() - last
            self._lines[file] = {line for line in added if line.strip() and has[line] <= had[line]}
        return self._lines.get(file, set())

    def is_edited_by(self, file: File, finding: Finding) -> bool:
        """Whether a FIX would change or delete one. A formatter has its own rule."""
        if self._base.is_quick or finding.whole or not finding.is_pending:
            return False
        theirs, text = self.lines(file), file.text
        for edit in finding.edits(finding.candidates[0].text) if theirs else ():
            start = text.rfind("\n", 0, edit.start) + 1
            end = text.find("\n", edit.end) + 1 or len(text)
            left = edited(text, [edit], start, end).splitlines()
            if theirs.intersection(text[start:end].splitlines()).difference(left):
                return True
        return False
