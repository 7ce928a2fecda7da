"""From where a program says that something is, to offsets in a file's text."""

import json
import re
from bisect import bisect_left, bisect_right
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, pairwise

from segue.checkers.readers import LINE_BREAK, Fix, Region, Unit
from segue.checks.file import File, line_ends
from segue.checks.finding import Edit

_WORD = re.compile(r"\w*")


class _Units:
    """Counts in bytes or in UTF-16 units, in time that does not grow with the text."""

    def __init__(self, text: str, encoding: str, size: int) -> None:
        wide = re.finditer("[^\0-\x7f]" if size == 1 else "[\U00010000-\U0010ffff]", text)
        self._offsets = [found.start() for found in wide]
        more = (len(text[at].encode(encoding, "replace")) // size - 1 for at in self._offsets)
        self._extra = [0, *accumulate(more)]
        self._ends = [at + extra for at, extra in zip(self._offsets, self._extra[1:], strict=True)]

    def after(self, offset: int, units: int) -> int:
        target = offset + self._extra[bisect_left(self._offsets, offset)] + units
        return target - self._extra[bisect_left(self._ends, target)]


class Places:
    def __init__(self, file: File) -> None:
        self._file, self._text = file, file.text
        self._bom = int(file.text.startswith("\ufeff"))
        self._words: dict[tuple[int, str], int] = {}

    @cached_property
    def _bytes(self) -> _Units:
        return _Units(self._text, self._file.source.encoding, 1)

    @cached_property
    def _utf16(self) -> _Units:
        return _Units(self._text, "utf-16-le", 2)

    @cached_property
    def _usual_starts(self) -> list[int]:
        return [0, *line_ends(self._text)]

    @cached_property
    def _script_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer(r"\r\n|[\r\n\u2028\u2029]", self._text))]

    def _starts(self, unit: Unit) -> list[int]:
        """Of the lines. JavaScript has two more line breaks."""
        return self._script_starts if unit == "javascript" else self._usual_starts

    def _after(self, offset: int, count: int, unit: Unit) -> int:
        if unit == "bytes":
            return self._bytes.after(offset, count)
        offset = offset or self._bom
        return (
            self._utf16.after(offset, count) if unit in ("utf16", "javascript") else offset + count
        )

    def _line(self, number: int, unit: Unit) -> tuple[int, int]:
        """Its range, without its line break."""
        starts, size = self._starts(unit), len(self._text)
        if number >= len(starts):
            return starts[-1] if number == len(starts) else size, size
        start, end = starts[max(1, number) - 1], starts[max(1, number)] - 1
        return start, end - (self._text[end - 1 : end + 1] == "\r\n")

    def _exact(self, region: Region) -> tuple[int, int] | None:
        """None if the text has no such place."""
        line, column, end_line, end_column, unit, word = region
        if line is None:
            if column is None or end_column is None:
                return None
            start, end = (self._after(0, count, unit) for count in (column, end_column))
        else:
            first, last = self._line(line, unit)
            if word:
                found = re.compile(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])")
                at = found.search(self._text, self._words.get((line, word), first), last)
                return at.span() if at else None
            start = self._after(first, (column or 1) - 1, unit)
            if start > last + 1 or line > len(self._starts(unit)) + 1:
                return None
            first, end = self._line(end_line or line, unit)
            if end_column is not None:
                end = self._after(first, end_column - 1, unit)
        return (start, end) if 0 <= start <= end <= len(self._text) else None

    def span(self, region: Region) -> tuple[int, int]:
        """As near as can be told. With no end, it is the word that starts there."""
        span = self._exact(region)
        if span is None:
            end = self._line(region.line or 1, region.unit)[bool(region.column)]
            span = end, end
        elif region.word:  # The same word may be reported again, further on in its line.
            self._words[region.line or 1, region.word] = span[1]
        elif region.line and region.end_line is None and (word := _WORD.match(self._text, span[0])):
            span = word.span() if region.column else (span[0], span[0])
        return max(span[0], self._bom), max(span[1], self._bom)

    def edits(self, fix: Fix) -> list[Edit]:
        """Empty unless each has its exact place. Call it before `span`, for a region's `word`."""
        edits: list[Edit] = []
        for region, text in fix:
            # A program may have counted in a text that it decoded otherwise.
            if self._file.source.encoding != "utf-8" or not (span := self._exact(region)):
                return []
            if region.unit == "bytes" and span[1] == len(self._text) and text.strip():
                # golangci-lint's hunk at the end of a file leaves the last line break out.
                text += "\n" if self._text.endswith("\n") and not text.endswith("\n") else ""
            edits.append(Edit(*span, text.replace(LINE_BREAK, self._line_break)))
        if all(self._text[edit.start : edit.end] == edit.text for edit in edits):
            return []  # golangci-lint offers such a fix where it would remove a blank line.
        edits.sort(key=lambda edit: (edit.start, edit.end))
        return (
            [] if any(one.end > other.start for one, other in pairwise(edits)) else _joined(edits)
        )

    @cached_property
    def _line_break(self) -> str:
        return "\r\n" if 2 * self._text.count("\r\n") > self._text.count("\n") else "\n"

    def is_doubtful(self, fix: Fix) -> bool:
        """Whether an edit's place depends on how columns are counted, which was not said."""
        return any(
            self._exact(region) != self._exact(region._replace(unit="utf16"))
            for region, _ in fix
            if region.unit == "unknown"
        )

    def in_cell(self, cell: int, line: int) -> tuple[int, int]:
        """Where a notebook's JSON has that line of that cell; or else the cell, or the start."""
        start = 0
        with suppress(ValueError, LookupError, TypeError):
            start = self._cells[cell - 1]
            source = "".join(self._notebook["cells"][cell - 1]["source"])
            wanted = source.split("\n")[line - 1].strip()
            written = json.dumps(wanted, ensure_ascii=self._text.isascii())[1:-1]
            start = self._text.index(written, start)
            return start, start + len(written)
        return start, start

    @cached_property
    def _notebook(self) -> dict[str, list[dict[str, list[str]]]]:
        notebook: dict[str, list[dict[str, list[str]]]] = json.loads(self._text[self._bom :])
        return notebook

    @cached_property
    def _cells(self) -> list[int]:
        return [found.start() for found in re.finditer(r'(?<!\\)"source"\s*:', self._text)]


def _joined(edits: list[Edit]) -> list[Edit]:
    """Edits that start at one point are made one, so that their order stays as it was given."""
    joined: list[Edit] = []
    for edit in edits:
        if joined and joined[-1].start == edit.start:
            edit = Edit(edit.start, edit.end, joined.pop().text + edit.text)
        joined.append(edit)
    return joined


def moved_back(offset: int, changes: list[Edit]) -> int:
    """An offset in a text that `changes` made, as one in the text before them."""
    growth = [0, *accumulate(len(edit.text) - edit.end + edit.start for edit in changes)]
    starts = [edit.start + grown for edit, grown in zip(changes, growth, strict=False)]
    if not (count := bisect_right(starts, offset)):
        return offset
    return max(changes[count - 1].start, offset - growth[count])
