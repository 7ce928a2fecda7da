"""Chosen candidates to new texts, with every finding moved to where it then stands."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import accumulate

from msgspec.structs import replace

from segue.checks.file import File, Lines
from segue.checks.finding import KEEP, Candidate, Edit, Finding
from segue.checks.patch import edited
from segue.checks.words import sentences


class Plan:
    """The edits to make, by the path of their file. None of them overlaps another."""

    def __init__(self) -> None:
        self.edits: dict[str, list[Edit]] = defaultdict(list)

    def add(self, finding: Finding, choice: str) -> bool:
        """Take all of a choice's edits, or none if one overlaps an edit that is here already."""
        edits = _by_file(finding, finding.edits(choice))
        if any(self.collides(path, edit) for path, edit in edits):
            return False
        for path, edit in edits:
            if not self.has(path, edit):
                self.edits[path].insert(bisect_left(self.edits[path], edit), edit)
        return True

    def texts(self, old: Mapping[str, str]) -> dict[str, str]:
        """Those that it changes."""
        new = {path: edited(old[path], edits) for path, edits in self.edits.items()}
        return {path: text for path, text in new.items() if text != old[path]}

    def has(self, path: str, edit: Edit) -> bool:
        known = self.edits.get(path, ())
        return (at := bisect_left(known, edit)) < len(known) and known[at] == edit

    def collides(self, path: str, edit: Edit) -> bool:
        """Two insertions at one point collide too: their order would be a guess."""
        known = self.edits.get(path, ())
        at = bisect_left(known, edit)
        return any(
            other != edit
            and (other.start == edit.start or (other.start < edit.end and edit.start < other.end))
            for other in known[max(0, at - 1) : at + 1]
        )


def _by_file(finding: Finding, edits: Iterable[Edit]) -> list[tuple[str, Edit]]:
    return [
        (edit.path, replace(edit, path="")) if edit.path else (finding.path, edit) for edit in edits
    ]


class _Shift:
    """Where the offsets of a text are after its edits."""

    def __init__(self, old: str, new: str, edits: Sequence[Edit]) -> None:
        self.old, self.new = old, new
        self._ends = [edit.end for edit in edits]
        self._growth = [0, *accumulate(len(edit.text) - edit.end + edit.start for edit in edits)]
        self.moves = any(self._growth) or any(
            "\n" in edit.text or "\n" in old[edit.start : edit.end] for edit in edits
        )
        self.lines = Lines(new if self.moves else "")

    def __call__(self, offset: int) -> int:
        return offset + self._growth[bisect_right(self._ends, offset)]

    def range(self, start: int, end: int) -> tuple[int, int]:
        return self(start), max(self(start), self(end))


def apply(
    texts: Mapping[str, str], findings: Sequence[Finding], chosen: Mapping[str, str], plan: Plan
) -> tuple[dict[str, str], list[Finding]]:
    """The texts that `plan` changes, and `findings` as they stand in them.

    `chosen` has the choices that the plan was made of, by their finding's id.
    """
    return apply_in_order(texts, findings, [chosen.get(finding.id) for finding in findings], plan)


def apply_in_order(
    texts: Mapping[str, str], findings: Sequence[Finding], choices: Sequence[str | None], plan: Plan
) -> tuple[dict[str, str], list[Finding]]:
    """`apply`, with a choice or None for each finding, which then needs no id."""
    new = plan.texts(texts)
    shifts = {path: _Shift(texts[path], text, plan.edits[path]) for path, text in new.items()}
    updated = []
    for finding, choice in zip(sentences.with_choices(findings, choices), choices, strict=True):
        if choice is not None:
            finding = replace(finding, chosen=choice)
        if finding.places or finding.path in shifts:
            finding = _moved(finding, shifts, plan)
        updated.append(finding)
    return new, updated


def moved_lines(
    ranges: Sequence[tuple[int, int]], old: File, new: File, edits: Sequence[Edit]
) -> list[tuple[int, int]]:
    """Ranges of lines, each up to the line after its last, as they stand after `edits`."""
    shift = _Shift(old.text, new.text, edits)

    def line(number: int) -> int:
        offset = old.lines.offset(number, 1)
        past_the_end = old.lines.position(offset)[0] < number
        return new.lines.position(min(shift(offset), len(new.text)))[0] + past_the_end

    return [(line(first), line(end)) for first, end in ranges]


def removed_by(fix: Finding, choice: str, kept: Iterable[Finding]) -> Finding | None:
    """A kept finding of the same checker and file whose text this choice would take away."""
    for other in kept:
        if other.span and other.word and (other.checker, other.path) == (fix.checker, fix.path):
            start, end = other.span
            for edit in fix.edits(choice):
                if edit.start <= start and end <= edit.end and other.word not in edit.text:
                    return other
    return None


def unplaced(finding: Finding, moved: Set[str]) -> Finding:
    """An entry offers no change once the file of one of its places was edited without it."""
    if not finding.is_open or moved.isdisjoint(place.path for place in finding.places):
        return finding
    reason = f"{finding.reason} One of its places has changed since: check again for its fix."
    kept = tuple(candidate for candidate in finding.candidates if candidate.text == finding.as_is)
    return replace(finding, reason=reason, candidates=kept)


def _moved(finding: Finding, shifts: Mapping[str, _Shift], plan: Plan) -> Finding:
    if finding.chosen is None:
        finding = _rebased(finding, shifts, plan)
    if finding.span is None or (shift := shifts.get(finding.path)) is None:
        return finding
    start, end = shift.range(*finding.span)
    first = finding.context_start
    if first is not None and shift.old.startswith(finding.context, first):  # Unless it is masked.
        first, last = shift.range(first, first + len(finding.context))
        finding = replace(finding, context=shift.new[first:last], offset=max(0, start - first))
    if not shift.moves:
        return finding
    line, column = shift.lines.position(start)
    last_position = finding.end and shift.lines.position(end)
    return replace(finding, span=(start, end), line=line, column=column, end=last_position)


def _rebased(finding: Finding, shifts: Mapping[str, _Shift], plan: Plan) -> Finding:
    """An entry with its candidates' edits moved, unless they overlap those just made."""
    candidates = []
    for candidate in finding.candidates:
        edits = _by_file(finding, finding.edits(candidate.text))
        if edits and all(plan.has(*edit) for edit in edits):
            return replace(finding, chosen=candidate.text)  # Another entry made the same change.
        if any(plan.collides(*edit) for edit in edits):
            reason = f"{finding.reason} Its text has changed since: check again for its fix."
            keep = (Candidate(KEEP, 0.0, ()),)
            return replace(finding, reason=reason, candidates=keep, spelling=False)
        moved = tuple(
            Edit(*shifts[path].range(edit.start, edit.end), edit.text, original.path)
            if path in shifts
            else original
            for original, (path, edit) in zip(candidate.edits or (), edits, strict=False)
            if not plan.has(path, edit)
        )
        candidates.append(replace(candidate, edits=moved) if candidate.edits else candidate)
    return replace(finding, candidates=tuple(candidates))
