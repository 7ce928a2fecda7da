"""A check's findings, laid out for review: groups first, then by file and sentence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from segue.checks.finding import Finding, Output
from segue.checks.questions import questions
from segue.checks.words.typed import WORD
from segue.web.paging import Pages
from segue.web.text import folded
from segue.web.visit import Visit

PAGE = 300
THRESHOLDS = (0.99, 0.95, 0.9, 0.8)
"""As `decide` counts the words of a sentence."""
_SAMPLES = 3


class Piece(NamedTuple):
    """Part of a sentence. One that can be respelt has the `id` by which `decide` knows it.

    `was` is a fixed word as it had been typed.
    """

    text: str
    id: str = ""
    group: str = ""
    marked: bool = False
    was: str = ""


class Sentence(NamedTuple):
    """`entries` are the findings that are marked in it. For code, it is a line with one."""

    pieces: list[Piece]
    entries: list[Finding]


class Group(NamedTuple):
    """One question for `size` entries. `confidence` is that of the least certain."""

    id: str
    size: int
    confidence: float | None
    samples: list[Sentence]


class Review:
    """`view` is `open`, `fixes`, or the id of the group whose entries are listed.

    `confident` counts, over all pages, the entries that each threshold would accept. `language`
    is the tag of the words, or empty if several languages were audited.
    """

    def __init__(self, visit: Visit, output: Output) -> None:
        self._in_sentence = defaultdict(list)
        for finding in output.findings:
            self._in_sentence[finding.sentence].append(finding)
        asked, fixes = questions_of(output), list(filter(_is_fix, output.findings))
        self.questions, self.fixes = len(asked), len(fixes)

        self.view = view = visit.query.get("show", "")
        if len(asked.get(view, ())) < 2:
            self.view = view = "fixes" if fixes and (view == "fixes" or not asked) else "open"
        if view == "open":
            rows = sorted(asked.values(), key=len, reverse=True)
        else:
            rows = [[finding] for finding in asked.get(view, fixes)]
        if search := visit.search:
            rows = [row for row in rows if _mentions(row, search)]
        self.pages = Pages(visit.page_number, PAGE, len(rows))
        rows = list(self.pages.of(rows))

        if view in asked:
            self.groups = [self._group(asked[view], 1)]
        else:
            self.groups = [self._group(row, _SAMPLES) for row in rows if len(row) > 1]
        self.files = []
        alone = [row[0] for row in rows if len(row) == 1]
        for path, in_file in groupby(alone, lambda finding: finding.path):
            sentences = groupby(in_file, lambda finding: finding.sentence)
            self.files.append((path, [self._sentence(list(marked)) for _, marked in sentences]))

        in_settings = visit.project.settings.audit.get("languages", ["pt-BR"])
        languages = output.options.get("language") or ",".join(map(str, in_settings))
        self.language = "" if "," in languages else languages
        odds = [finding.confidence or 0 for finding in output.findings if finding.is_open]
        self.confident = {least: sum(p >= least for p in odds) for least in THRESHOLDS}

    def _sentence(self, marked: list[Finding]) -> Sentence:
        return Sentence(list(_pieces(self._in_sentence[marked[0].sentence], marked)), marked)

    def _group(self, members: list[Finding], samples: int) -> Group:
        odds = [member.confidence for member in members if member.confidence is not None]
        least = min(odds) if len(odds) == len(members) else None
        shown = [self._sentence([member]) for member in members[:samples]]
        return Group(members[0].group, len(members), least, shown)


def _mentions(findings: list[Finding], search: str) -> bool:
    return any(search in folded(f"{finding.path} {finding.context}") for finding in findings)


def questions_of(output: Output) -> dict[str, list[Finding]]:
    """The open entries that each answer would settle, by the id of their group, or their own."""
    asked = questions(finding for finding in output.findings if finding.is_open)
    return {row[0].group if row[1:] else row[0].id: row for row in asked}


def _is_fix(finding: Finding) -> bool:
    """A change that the check made or means to make, unless a decision has replaced it."""
    by_the_check = finding.verdict == "FIX" or finding.accepted_above is not None
    return by_the_check and finding.chosen in (None, finding.candidates[0].text)


def _pieces(findings: Sequence[Finding], marked: list[Finding]) -> Iterator[Piece]:
    first, done = marked[0], 0
    if not first.spelling:
        end = first.offset + (0 if first.chosen else len(first.word))
        yield Piece(first.context[: first.offset])
        yield Piece(first.context[first.offset : end], first.id, first.group, True)
        yield Piece(first.context[end:])
        return
    for finding in sorted(findings, key=lambda finding: finding.offset):
        if finding.verdict != "SKIP" and finding.offset >= done:
            yield from _unmarked(first, done, finding.offset)
            word = finding.chosen or finding.word
            id = finding.id if finding.is_open or _is_fix(finding) else ""
            was = finding.word if finding.chosen else ""
            yield Piece(word, id, finding.group, finding in marked, was)
            done = finding.offset + len(word)
    yield from _unmarked(first, done, len(first.context))


def _unmarked(anchor: Finding, start: int, end: int) -> Iterator[Piece]:
    """A word that has no finding is named by one in its sentence, and its offset there."""
    for word in WORD.finditer(anchor.context, 0, end + 2):
        if start <= word.start() and word.end() <= end:
            yield Piece(anchor.context[start : word.start()])
            yield Piece(word[0], f"{anchor.id}@{word.start()}")
            start = word.end()
    yield Piece(anchor.context[start:end])
