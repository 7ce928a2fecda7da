"""Holds back each word of a text that other code matches, as one entry for all its places."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from segue.accents import Policy, unaccent
from segue.checkers.accents.examine import RULES, is_foreign
from segue.checks.checker import Result
from segue.checks.choose import Chooser
from segue.checks.file import File, Lines
from segue.checks.finding import Candidate, Edit, Finding, Place
from segue.ledger.records import digest
from segue.prose import Passage
from segue.runtime.files.workspace import Workspace
from segue.runtime.project import find_root
from segue.runtime.system.paths import leads_into, relative

_LARGEST_SEARCHED = 5 * 2**20
_DOCUMENTS = (".md", ".mdx", ".markdown", ".txt", ".rst", ".adoc", ".livemd", ".log", ".lock")
_ASKS_FOR_A_WORD = re.compile(
    r"\b(?:responda|responder|retorne|devolva|classifique|digite|answer|reply|respond)\b"
    r"|\bsim ?(?:ou|/) ?nao\b",
    re.IGNORECASE,
)

Position = tuple[Path, int]


class _Spot(NamedTuple):
    """A place of a word, in the form that the ledger records for a replay."""

    path: Path
    start: int
    typed: str
    escape: str


class _Audited(NamedTuple):
    """A word that other code may match."""

    finding: Finding
    passage: Passage


def guard(
    policy: Policy, turn: Workspace, judged: Sequence[tuple[File, Result]]
) -> Iterator[Result]:
    audited: dict[Position, _Audited] = {}
    for file, result in judged:
        for finding in result.findings:
            passage = result.notes.passages.get(finding.passage)
            if file.path and finding.span and passage and _may_be_matched(finding, passage):
                audited[file.path, finding.span[0]] = _Audited(finding, passage)
    texts = {file.path: file.text for file, _ in judged if file.path}
    changed: dict[Position, Finding] = {}
    shown = _Texts(turn, texts)
    for group in _search(turn, policy, audited, texts):
        changed |= _as_one_entry(shown, group, audited)
    # The other words of a matched text are held too, so that it is never half respelt.
    held = {(path, audited[path, start].finding.passage) for path, start in changed}
    for (path, start), (finding, passage) in audited.items():
        if (path, start) in changed or finding.verdict == "SKIP":
            continue
        if (path, finding.passage) in held and passage.role != "prose":
            changed[path, start] = _held(finding, _changes(finding))
        elif finding.is_open and passage.role == "string":
            name = relative(path, turn.project.root)
            changed[path, start] = _spared_in_a_test(name, texts[path], start, finding)
    for file, result in judged:
        if changed and file.path:
            guarded = [
                changed.get((file.path, finding.span[0]), finding) if finding.span else finding
                for finding in result.findings
            ]
            result = result._replace(findings=guarded)
        yield result


def _may_be_matched(finding: Finding, passage: Passage) -> bool:
    is_a_word = finding.word.replace("-", "").isalpha()
    if not is_a_word or (finding.verdict == "SKIP" and finding.rule != "kept"):
        return False
    return passage.role != "prose" or _is_an_answer(finding, passage)


def _is_an_answer(finding: Finding, passage: Passage) -> bool:
    """Whether the word may be one that a prompt asks its reader to answer with."""
    before = unaccent(passage.text[max(0, finding.start - 200) : finding.start + len(finding.word)])
    return bool(_ASKS_FOR_A_WORD.search(before))


def _search(
    turn: Workspace, policy: Policy, audited: dict[Position, _Audited], texts: dict[Path, str]
) -> Iterator[list[_Spot]]:
    project = turn.project
    live = {finding.word.lower() for finding, _ in audited.values() if finding.verdict != "SKIP"}
    by_root: dict[Path, dict[tuple[str, int], _Audited]] = defaultdict(dict)
    for (path, start), word in audited.items():
        if word.finding.word.lower() in live:
            root = project.root if path.is_relative_to(project.root) else find_root(path.parent)
            by_root[root][relative(path, root), start] = word
    for root, words in by_root.items():
        own = {relative(path, root): text for path, text in texts.items()}
        question = repr([(*position, word.finding.word) for position, word in words.items()])
        asked = digest(question.encode(errors="replace"))[:12]
        look = partial(_groups, Chooser(project), policy, root, words, own)
        for group in turn.observe(f"matched:{project.stored(root)}:{asked}", look):
            yield [_Spot(root / path, *rest) for path, *rest in group]


def _groups(
    chooser: Chooser,
    policy: Policy,
    root: Path,
    audited: dict[tuple[str, int], _Audited],
    own: dict[str, str],
) -> object:
    # The search takes about 8 ms to import, and the audit of a document seldom needs it.
    from segue.prose.dependents.search import Word, find
    from segue.prose.dependents.surroundings import is_test

    def counts(name: str, only_shown: bool) -> bool:
        """Migrations, vendored files and what other languages' locales show are never respelt."""
        source = chooser.source(root / name, name)
        foreign = only_shown and is_foreign(source.language, policy)
        return (source.origin in ("", "own") and not foreign) or is_test(name)

    # The `exclude` setting does not apply here, since an excluded file may still match a text.
    names = (
        name
        for name, rule in chooser.walk(root) or ()
        if not rule and (not name.lower().endswith(_DOCUMENTS) or is_test(name))
    )
    words = []
    for (name, start), (finding, passage) in audited.items():
        first, certain = _first_change(finding), finding.verdict == "FIX"
        offered = _is_an_answer(finding, passage)
        words.append(
            Word(name, start, finding.word, passage.text, finding.start, first, certain, offered)
        )
    groups = find(words, own, _contents(root, names, own), counts)
    return [
        [(place.path, place.start, place.typed, place.escape) for place in group]
        for group in groups
    ]


def _first_change(finding: Finding) -> int:
    changes = (
        index
        for candidate in finding.candidates
        for index, (old, new) in enumerate(zip(finding.word, candidate.text, strict=False))
        if old != new
    )
    return min(changes, default=0)


def _contents(root: Path, names: Iterable[str], own: dict[str, str]) -> Iterator[tuple[str, bytes]]:
    """The bytes of each named file, unless it is binary or too large."""
    for name in names:
        if name in own:
            yield name, own[name].encode(errors="surrogateescape")
            continue
        # Without a Path and a buffer, a thousand files are read 9 ms sooner.
        with suppress(OSError), open(f"{root}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
            if os.fstat(file.fileno()).st_size <= _LARGEST_SEARCHED:
                start = file.read(2**13)
                if b"\0" not in start:
                    yield name, start + file.read() if len(start) == 2**13 else start


class _Texts:
    """The files of the places. Reading one makes the turn stale once that file is edited."""

    def __init__(self, turn: Workspace, audited: dict[Path, str]) -> None:
        self._turn, self._texts = turn, dict[Path, str | None](audited)
        self._lines: dict[Path, Lines] = {}

    def place(self, spot: _Spot) -> Place | None:
        """The spot as an entry lists it, or None if `decide` could not edit it."""
        turn, path = self._turn, spot.path
        if path not in self._texts:
            self._texts[path] = None
            if not turn.project.confined or leads_into(path, turn.project.folder):
                with suppress(OSError, UnicodeError):
                    self._texts[path] = (turn.read(path) or b"").decode()
        if (text := self._texts[path]) is None or not text.startswith(spot.typed, spot.start):
            return None
        lines = self._lines[path] = self._lines.get(path) or Lines(text)
        line, column = lines.position(spot.start)
        excerpt = lines.text(line)[max(0, column - 80) : column + 80].strip()
        return Place(turn.shown(path), turn.project.stored(path), line, column, excerpt)


def _as_one_entry(
    texts: _Texts, group: list[_Spot], audited: dict[Position, _Audited]
) -> dict[Position, Finding]:
    """The group's findings: one entry that changes every place, and a SKIP for each other."""
    own = {spot[:2]: audited[spot[:2]].finding for spot in group if spot[:2] in audited}
    if any(finding.verdict == "SKIP" for finding in own.values()):
        return {at: _skipped(finding, "kept") for at, finding in own.items()}
    lead = min(own, key=lambda at: own[at].verdict != "FIX")
    entry, others = own[lead], {spot: texts.place(spot) for spot in group if spot[:2] != lead}

    def edits(form: str) -> Iterator[Edit]:
        yield from entry.edits(form)
        for spot, place in others.items():
            text = _respelt(spot.typed, form, spot.escape)
            path = place.path if place and place.path != entry.path else ""
            if known := own.get(spot[:2]):
                yield from (replace(edit, path=path) for edit in known.edits(text))
            elif text != spot.typed:
                yield Edit(spot.start, spot.start + len(spot.typed), text, path=path)

    if unreached := [spot.path.name for spot, place in others.items() if place is None]:
        reason = f"{RULES['matched']} {unreached[0]} cannot be edited from here."
        entry = replace(_held(entry, []), reason=reason)
    else:
        forms = [replace(form, edits=tuple(edits(form.text))) for form in _changes(entry)]
        entry = _held(entry, forms)
    entry = replace(entry, places=tuple(filter(None, others.values())))
    return {at: _skipped(finding, "same-text") for at, finding in own.items()} | {lead: entry}


def _respelt(typed: str, word: str, escape: str) -> str:
    """`typed` with the accents of `word`, in its own letter case, and escaped if it must be."""

    def written(old: str, new: str) -> str:
        letter = old
        if old.isalpha():
            letter = new.upper() if old.isupper() else new.lower()
        if letter.isascii() or not escape:
            return letter
        if escape == "bytes":
            return "".join(f"\\x{byte:02x}" for byte in letter.encode())
        return f"\\u{ord(letter):04x}"

    return "".join(map(written, typed, word))


def _spared_in_a_test(path: str, text: str, start: int, entry: Finding) -> Finding:
    """In a test's input or expectation, the word as typed becomes the first candidate."""
    from segue.prose.dependents.places import is_test_data  # Late, as in `_groups`.

    if entry.candidates[0].text == entry.word or not is_test_data(path, text, start):
        return entry
    return replace(entry, candidates=_held(entry, _changes(entry)).candidates)


def _changes(finding: Finding) -> list[Candidate]:
    return [candidate for candidate in finding.candidates if candidate.text != finding.word]


def _held(finding: Finding, forms: list[Candidate]) -> Finding:
    """The word as typed comes first, so that taking every first candidate changes nothing here."""
    halved = [replace(form, p=round(form.p / 2, 4)) for form in forms]
    ruled = replace(finding, verdict="REVIEW", rule="matched", reason=RULES["matched"])
    return replace(ruled, candidates=(Candidate(finding.word, 0.5), *halved), held=True)


def _skipped(finding: Finding, rule: str) -> Finding:
    return replace(finding, verdict="SKIP", rule=rule, reason=RULES[rule], candidates=(), held=True)
