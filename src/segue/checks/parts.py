"""One file's uncommitted work in small parts, and the file without some of them."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from segue.checks.finding import Edit
from segue.checks.patch import edited, hunks

WORD = re.compile(r"[A-Za-z_]\w*", re.ASCII)
BYTES = "latin-1"
"""Gives any bytes as a text, and back."""
_IMPORT = r"""\s*((import|from \S+ import|use) [^({\n]*|([\w.]+ )?"[\w./-]+")\s*"""
_AROUND_IMPORTS = r"\s*(package \w+|import \(|\))\s*"
_KEYWORDS = {"import", "from", "use", "as"}


def parts_of(text: str, committed: str) -> list[Edit]:
    """The edits that give the `committed` text, each of one line, paragraph or import."""
    if "\0" in text + committed:
        return [Edit(0, len(text), committed)]
    lines = (line for hunk in hunks(text, committed) for line in _by_line(hunk, text))
    return [part for hunk in lines for part in _by_paragraph(hunk, text)]


class Work:
    """A person's work in a file, by its texts at the commit, `before` a change, and `now`."""

    def __init__(self, committed: bytes | None, before: bytes | None, now: bytes | None) -> None:
        last, self._text, today = ((own or b"").decode(BYTES) for own in (committed, before, now))
        self.parts, self.left_out = parts_of(self._text, last), set[Edit]()
        self._own = [
            line for hunk in hunks(self._text, today) for line in _by_line(hunk, self._text)
        ]
        self.rewritten = {
            part
            for part in self.parts
            if any(_overlap(part, edit) and self._names(edit) is None for edit in self._own)
        }
        """The parts in which the change has edited more than names and layout."""
        used = words_in_code("\n".join(edit.text for edit in self._own))
        self.relied_on = self.rewritten | {
            part for part in self.parts if self._imports(part) & used
        }
        """Those, and the imports that it uses."""

    def text_of(self, part: Edit) -> str:
        return self._text[part.start : part.end]

    def may_be_needed(self, part: Edit) -> bool:
        """Whether it is among the imports of a file that the change has edited."""
        return bool(self._own and re.fullmatch(f"{_IMPORT}|{_AROUND_IMPORTS}", self.text_of(part)))

    def places(self) -> dict[Edit, range]:
        """The lines of `earlier` on which each remaining part stands."""
        found, line, done = {}, 1, 0
        for part in self.parts:
            line += self._text.count("\n", done, part.start)
            size = len((part.text if part in self.left_out else self.text_of(part)).splitlines())
            if part not in self.left_out:
                found[part] = range(line, line + size)
            line, done = line + size, part.end
        return found

    def earlier(self) -> str:
        return edited(self._text, self.left_out)

    def later(self) -> str:
        """With the change. What it relies on stays.

        A rename in a part is made in the committed lines. To git, edits that only touch would be
        a conflict, as when both add to the end of a file.
        """
        gone, edits, names = self.left_out - self.relied_on, [], dict[str, str]()
        for edit in self._own:
            if any(_overlap(part, edit) for part in gone):
                names |= self._names(edit) or {}
            else:
                edits.append(edit)
        for part in gone:
            text = WORD.sub(lambda word: names.get(word[0], word[0]), part.text)
            edits.append(Edit(part.start, part.end, text))
        return edited(self._text, edits)

    def _imports(self, part: Edit) -> set[str]:
        text = self.text_of(part)
        return {*WORD.findall(text)} - _KEYWORDS if re.fullmatch(_IMPORT, text) else set()

    def _names(self, edit: Edit) -> dict[str, str] | None:
        """The new word for each old one. None if more has changed than words and layout."""
        old, new = self.text_of(edit), edit.text
        if "".join(WORD.sub("_", old).split()) != "".join(WORD.sub("_", new).split()):
            return None
        pairs = zip(WORD.findall(old), WORD.findall(new), strict=True)
        return {was: word for was, word in pairs if was != word}


def words_in_code(text: str) -> set[str]:
    return {*WORD.findall(re.sub(r"(?m)(^|\s)(# |//).*", "", text))}


def _overlap(one: Edit, other: Edit) -> bool:
    return one.start < other.end and other.start < one.end


def _by_line(hunk: Edit, text: str) -> Iterator[Edit]:
    """Whole, if it adds or removes lines."""
    old, new = (own.splitlines(keepends=True) for own in (text[hunk.start : hunk.end], hunk.text))
    if len(old) != len(new):
        yield hunk
        return
    ends = pairwise(accumulate(map(len, old), initial=hunk.start))
    yield from (Edit(start, end, line) for (start, end), line in zip(ends, new, strict=True))


def _by_paragraph(hunk: Edit, text: str) -> Iterator[Edit]:
    """An empty line inside a function ends none. The first has all the text that was replaced."""
    cuts, margin, above, end = [hunk.start], len(text), "", hunk.start
    for line in re.compile(r"(?m)^([ \t]*)\S.*\n?").finditer(text, hunk.start, hunk.end):
        begins = line.start() > end and len(line[1]) <= margin
        if above and (begins or any(re.fullmatch(_IMPORT, own) for own in (above, line[0]))):
            cuts.append(end)
        margin, above, end = min(margin, len(line[1])), line[0], line.end()
    for start, end in pairwise([*cuts, hunk.end]):
        yield Edit(start, end, hunk.text if start == hunk.start else "")
