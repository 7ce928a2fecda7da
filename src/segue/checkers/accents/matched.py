"""Holds back each word of a text that other code matches, as one entry for all its places."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from segue.accents import Policy, unaccent
from segue.checkers.accents.examine import RULES, is_foreign
from segue.checks.checker import File, Lines, Result
from segue.checks.choose import Chooser
from segue.checks.finding import Candidate, Edit, Finding, Place
from segue.ledger.records import digest
from segue.prose import Passage
from segue.runtime.files.workspace import Workspace
from segue.runtime.project import find_root
from segue.runtime.system.paths import leads_into, relative

if TYPE_CHECKING:
    from segue.prose.dependents.search import Word

_LARGEST_SEARCHED = 5 * 2**20
_DOCUMENTS = (".md", ".mdx", ".markdown", ".txt", ".rst", ".adoc", ".livemd", ".log", ".lock")
_ASKS_FOR_A_WORD = re.compile(
    r"\b(?:responda|responder|retorne|devolva|classifique|digite|answer|reply|respond)\b"
    r"|\bsim ?(?:ou|/) ?nao\b",
    re.IGNORECASE,
)

Position = tuple[Path, int]


class _Spot(NamedTuple):
    """A place of a word, as a replay sees it again."""

    path: Path
    start: int
    typed: str
    escape: str


def guard(
    policy: Policy, turn: Workspace, judged: Sequence[tuple[File, Result]]
) -> Iterator[Result]:
    findings: dict[Position, Finding] = {}
    passages: dict[Position, Passage] = {}
    for file, result in judged:
        for each in result.findings if file.path else ():
            passage = result.notes.passages.get(each.passage)
            if file.path and each.span and passage and _may_be_matched(each, passage):
                findings[file.path, each.span[0]] = each
                passages[file.path, each.span[0]] = passage
    texts = {file.path: file.text for file, _ in judged if file.path}
    changed: dict[Position, Finding] = {}
    shown = _Texts(turn, texts)
    for group in _search(turn, policy, findings, passages, texts):
        changed |= _as_one_entry(shown, group, findings)
    # The other words of a matched text wait too: it is better left whole than half respelt.
    held = {(path, findings[path, start].passage) for path, start in changed}
    for at, each in findings.items():
        in_held = (at[0], each.passage) in held and passages[at].role != "prose"
        if in_held and at not in changed and each.verdict != "SKIP":
            changed[at] = _held(each, [it for it in each.candidates if it.text != each.word])
        elif at not in changed and each.is_open and passages[at].role == "string":
            changed[at] = _spared_in_a_test(relative(at[0], turn.project.root), texts[at[0]], each)
    for file, result in judged:
        if changed and file.path:
            path, own = file.path, result.findings
            own = [changed.get((path, each.span[0]), each) if each.span else each for each in own]
            result = result._replace(findings=own)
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
    turn: Workspace,
    policy: Policy,
    findings: dict[Position, Finding],
    passages: dict[Position, Passage],
    texts: dict[Path, str],
) -> Iterator[list[_Spot]]:
    project = turn.project
    live = {each.word.lower() for each in findings.values() if each.verdict != "SKIP"}
    by_root: dict[Path, list[Position]] = defaultdict(list)
    for at, each in findings.items():
        if each.word.lower() in live:
            inside = at[0].is_relative_to(project.root)
            by_root[project.root if inside else find_root(at[0].parent)].append(at)
    for root, positions in by_root.items():
        words = [_word(relative(at[0], root), findings[at], passages[at]) for at in positions]
        own = {relative(path, root): text for path, text in texts.items()}
        asked = digest(repr([each[:3] for each in words]).encode(errors="replace"))[:12]
        look = partial(_groups, Chooser(project), policy, root, words, own)
        for group in turn.observe(f"matched:{project.stored(root)}:{asked}", look):
            yield [_Spot(root / path, *rest) for path, *rest in group]


def _groups(
    chooser: Chooser, policy: Policy, root: Path, words: "list[Word]", own: dict[str, str]
) -> object:
    from segue.prose.dependents.search import find
    from segue.prose.dependents.surroundings import is_test

    def counts(name: str, only_shown: bool) -> bool:
        """A migration, a vendored file or another language's locale keeps its copy of a text."""
        source = chooser.source(root / name, name)
        own = source.origin in ("", "own") and not (
            only_shown and is_foreign(source.language, policy)
        )
        return own or is_test(name)

    groups = find(words, own, _contents(chooser, root, own), counts)
    return [[(it.path, it.start, it.typed, it.escape) for it in each] for each in groups]


def _word(path: str, finding: Finding, passage: Passage) -> "Word":
    from segue.prose.dependents.search import Word

    changes = (
        index
        for each in finding.candidates
        for index, (old, new) in enumerate(zip(finding.word, each.text, strict=False))
        if old != new
    )
    start, certain = (finding.span or (0,))[0], finding.verdict == "FIX"
    offered = _is_an_answer(finding, passage)
    first = min(changes, default=0)
    return Word(path, start, finding.word, passage.text, finding.start, first, certain, offered)


def _contents(chooser: Chooser, root: Path, own: dict[str, str]) -> Iterator[tuple[str, bytes]]:
    """The files that may match a text. What `exclude` keeps from an audit may match it too."""
    from segue.prose.dependents.surroundings import is_test

    for name, rule in chooser.walk(root) or ():
        if rule or (name.lower().endswith(_DOCUMENTS) and not is_test(name)):
            continue
        if name in own:
            yield name, own[name].encode(errors="surrogateescape")
            continue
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
        """None where `decide` could not make the change."""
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
    texts: _Texts, group: list[_Spot], findings: dict[Position, Finding]
) -> dict[Position, Finding]:
    """The group's findings: one entry that changes every place, and a SKIP for each other."""
    from segue.prose.dependents.places import respelt

    own = {spot[:2]: findings[spot[:2]] for spot in group if spot[:2] in findings}
    if any(each.verdict == "SKIP" for each in own.values()):
        return {at: _skipped(each, "kept") for at, each in own.items()}
    lead = min(own, key=lambda at: own[at].verdict != "FIX")
    entry, others = own[lead], {spot: texts.place(spot) for spot in group if spot[:2] != lead}

    def edits(form: str) -> Iterator[Edit]:
        yield from entry.edits(form)
        for spot, place in others.items():
            known = own.get(spot[:2])
            text = respelt(spot.typed, form, spot.escape)
            plain = Edit(spot.start, spot.start + len(spot.typed), text)
            for edit in known.edits(text) if known else [plain] * (text != spot.typed):
                yield replace(edit, path=place.path if place and place.path != entry.path else "")

    forms = [each for each in entry.candidates if each.text != entry.word]
    if unreached := [spot.path.name for spot, place in others.items() if place is None]:
        reason = f"{RULES['matched']} {unreached[0]} cannot be edited from here."
        entry = replace(_held(entry, []), reason=reason)
    else:
        entry = _held(entry, [replace(each, edits=tuple(edits(each.text))) for each in forms])
    entry = replace(entry, places=tuple(filter(None, others.values())))
    return {at: _skipped(each, "same-text") for at, each in own.items()} | {lead: entry}


def _spared_in_a_test(path: str, text: str, entry: Finding) -> Finding:
    """A test's strings are what it feeds a program or expects of it, so none is recommended."""
    from segue.prose.dependents.places import is_test_data

    if entry.candidates[0].text == entry.word or not is_test_data(
        path, text, (entry.span or (0,))[0]
    ):
        return entry
    forms = [each for each in entry.candidates if each.text != entry.word]
    return replace(entry, candidates=_held(entry, forms).candidates)


def _held(finding: Finding, forms: list[Candidate]) -> Finding:
    """The word as typed comes first, so that taking every first candidate changes nothing here."""
    candidates = Candidate(finding.word, 0.5), *(replace(it, p=round(it.p / 2, 4)) for it in forms)
    ruled = replace(finding, verdict="REVIEW", rule="matched", reason=RULES["matched"])
    return replace(ruled, candidates=candidates, held=True)


def _skipped(finding: Finding, rule: str) -> Finding:
    return replace(finding, verdict="SKIP", rule=rule, reason=RULES[rule], candidates=(), held=True)
