"""Moves the choices that a person has made, but not yet written, to a later check of the files.

Choices map the id of an entry, a group or an unmarked word to a text; `keep:WORD` keeps a word.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from segue.checks.file import Lines
from segue.checks.finding import Finding
from segue.checks.lineage import has_findings, output_of
from segue.checks.words.typed import WORD, cased
from segue.contract import SegueError
from segue.ledger.records import Turn
from segue.runtime.project import Project
from segue.web.review import questions_of
from segue.web.text import folded

Choices = dict[str, str]

KEEP = "keep:"
_TOKEN = re.compile(r"[\w\u0300-\u036f]+")
_REACH = 200
"""Words on each side that may tell two like places apart."""
_MOST_ALIKE = 200
"""Among more like places than this, a choice in an edited file is dropped, not searched for."""


@dataclass(frozen=True)
class Carried:
    """`earlier` has what stays with each earlier turn: choices in files that this one left out."""

    choices: Choices = field(default_factory=dict)
    earlier: dict[str, Choices] = field(default_factory=dict)
    dropped: list[str] = field(default_factory=list)


def carried(project: Project, turn: Turn, unwritten: Mapping[str, Choices]) -> Carried:
    """Give each choice made on an earlier turn to the entry at its place in this one, if any."""
    now, result = _Check(project, turn), Carried()
    for old in sorted(filter(None, map(project.ledger.find, unwritten)), key=lambda old: old.time):
        if old.time >= turn.time or not has_findings(old):
            continue
        try:
            then = _Check(project, old)
        except SegueError:
            result.earlier[old.id] = {}  # It was pruned, and its choices mean nothing now.
            continue
        if not (paths := then.paths_in(now)):
            continue
        result.earlier[old.id] = left = {}
        for name, text, entry in then.one_by_one(unwritten[old.id]):
            if entry and entry.path not in paths:
                left[name] = text
            elif entry is None:
                result.choices[name] = text
            elif moved := _new_name(name, text, entry, then, now, paths[entry.path]):
                result.choices[moved] = text
            else:
                result.dropped.append(f"“{text}” in {entry.path}, line {entry.line}")
    # Entries that all have the same choice get it as their group's.
    for group, members in questions_of(now.output).items():
        text = result.choices.get(members[0].id, "").lower()
        agree = all(result.choices.get(entry.id) == cased(text, entry) for entry in members)
        if members[1:] and agree:
            for entry in members:
                del result.choices[entry.id]
            result.choices[group] = text
    return result


class _Text(NamedTuple):
    """A file's words, without case or accents, and each finding's place among them."""

    words: list[str]
    places: dict[str, int]
    alike: dict[object, list[Finding]]


class _Check:
    """A turn's findings, and the files as it left them."""

    def __init__(self, project: Project, turn: Turn) -> None:
        self.project, self.turn, self.output = project, turn, output_of(project.ledger, turn)
        self._sources = {source.path: source for source in self.output.sources}
        self._in_file: dict[str, list[Finding]] = defaultdict(list)
        for finding in self.output.findings:
            self._in_file[finding.path].append(finding)
        self._texts: dict[str, _Text] = {}

    def paths_in(self, later: "_Check") -> dict[str, str]:
        """The name there of each file that both checked. A renamed one is known by its bytes."""
        if self.output.text is not None:
            same = self.turn.call.run == later.turn.call.run or self.turn.args == later.turn.args
            return {path: path for path in self._sources if same}
        files, found = later.turn.basis.files, {}
        names = {source.stored: source.path for source in later.output.sources if source.stored}
        by_bytes = {files.get(new): names[new] for new in names if new not in self.turn.basis.files}
        for path, source in self._sources.items():
            if source.stored in names:
                found[path] = names[source.stored]
            elif source.stored and not self.project.located(source.stored).exists():
                found[path] = by_bytes.get(self.turn.basis.files.get(source.stored), "")
        return found if any(found.values()) else {}

    def one_by_one(self, choices: Choices) -> Iterator[tuple[str, str, Finding | None]]:
        """Each choice with its finding, and a group's once for each entry that has no other."""
        by_id = {finding.id: finding for finding in self.output.findings}
        for finding in by_id.values():
            if finding.is_open and finding.group in choices and finding.id not in choices:
                yield finding.id, cased(choices[finding.group], finding), finding
        for name, text in choices.items():
            if (entry := by_id.get(name.partition("@")[0])) or name.startswith(KEEP):
                yield name, text, entry

    def text(self, path: str) -> _Text:
        if path not in self._texts:
            whole, source = self.output.text or "", self._sources.get(path)
            if source and (hash := self.turn.basis.files.get(source.stored or "")):
                content = self.project.ledger.find_content(hash)  # None if it holds a secret.
                whole = (content or b"").decode(source.encoding, "replace")
            words, lines = list(_TOKEN.finditer(whole)), Lines(whole)
            starts, places, alike = [word.start() for word in words], {}, defaultdict(list)
            for finding in self._in_file[path]:
                places[finding.id] = bisect_left(starts, lines.offset(finding.line, finding.column))
                alike[_likeness(finding)].append(finding)
            self._texts[path] = _Text([folded(word[0]) for word in words], places, alike)
        return self._texts[path]


def _likeness(finding: Finding) -> object:
    """A word and its two neighbours in the sentence; for code, the rule too."""
    end = finding.offset + len(finding.chosen or finding.word if finding.spelling else finding.word)
    before = _TOKEN.findall(folded(finding.context[: finding.offset]))[-1:]
    after = _TOKEN.findall(folded(finding.context[end:]))[:1]
    rule = "" if finding.spelling else finding.rule
    return finding.checker, rule, folded(finding.word), tuple(before), tuple(after)


def _new_name(
    name: str, text: str, entry: Finding, then: _Check, now: _Check, path: str
) -> str | None:
    """The name under which a choice goes on, if its place is known and still takes it."""
    if (found := _same_place(entry, then.text(entry.path), now.text(path))) is None:
        return None
    if (offset := name.partition("@")[2]).isdecimal():
        was = int(offset)
        at = was - entry.offset + found.offset
        # The word has moved with its entry, unless the text between the two was edited.
        word = WORD.match(entry.context, was)
        again = {(match.start(), match[0]) for match in WORD.finditer(found.context)}
        return f"{found.id}@{at}" if word and (at, word[0]) in again else None
    offered = found.spelling or any(candidate.text == text for candidate in found.candidates)
    asks = found.is_open or found.verdict == entry.verdict == "FIX"
    return found.id if asks and offered else None


def _same_place(entry: Finding, old: _Text, new: _Text) -> Finding | None:
    """The like finding whose surroundings agree best with the entry's, on both sides.

    None if either agrees as well with another, so that a repeated sentence gets no wrong choice.
    """
    alike_then, alike_now = old.alike[_likeness(entry)], new.alike.get(_likeness(entry), [])
    if old.words and old.words == new.words:
        place = old.places[entry.id]
        return next((like for like in alike_now if new.places[like.id] == place), None)
    if not alike_now or max(len(alike_then), len(alike_now)) > _MOST_ALIKE:
        return None

    def agreement(one: Finding, other: Finding) -> tuple[int, int]:
        a, b = old.places[one.id], new.places[other.id]
        before = old.words[max(0, a - _REACH) : a][::-1], new.words[max(0, b - _REACH) : b][::-1]
        return _common(*before), _common(old.words[a : a + _REACH], new.words[b : b + _REACH])

    best = max(alike_now, key=lambda like: sum(agreement(entry, like)))
    own = agreement(entry, best)
    others = [agreement(entry, like) for like in alike_now if like is not best]
    others += [agreement(like, best) for like in alike_then if like is not entry]
    beaten = all(other != own and other[0] <= own[0] and other[1] <= own[1] for other in others)
    return best if beaten else None


def _common(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))
