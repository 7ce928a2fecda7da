"""A check's findings, laid out for review: groups first, then by file and sentence."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from segue.api import Runtime
from segue.checks.finding import Finding, Output
from segue.checks.lineage import output_of
from segue.checks.questions import questions
from segue.web.pages import Pages, searcher

PAGE = 300
THRESHOLDS = (0.99, 0.95, 0.9, 0.8)
WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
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


@dataclass(frozen=True)
class Review:
    """`view` is `open`, `fixes`, or the id of the group whose entries are listed.

    `confident` counts, over all pages, the entries that each threshold would accept. `language`
    is the tag of the words, or empty if several languages were audited.
    """

    view: str
    language: str
    groups: list[Group]
    files: list[tuple[str, list[Sentence]]]
    pages: Pages
    questions: int
    fixes: int
    confident: dict[float, int]


def review_of(runtime: Runtime, id: str, view: str, search: str, page: int) -> Review | None:
    """None if the findings were pruned."""
    project = runtime.project
    ledger = project.ledger
    turn = ledger.turn(id)
    if not turn.artifact or ledger.find_content(turn.artifact) is None:
        return None
    output = output_of(ledger, turn)
    open = [each for each in output.findings if each.is_open]
    fixes = [each for each in output.findings if _is_fix(each)]
    asked = questions_of(output)
    if len(asked.get(view, ())) < 2:
        view = "fixes" if fixes and (view == "fixes" or not open) else "open"
    if view == "open":
        listed = sorted(asked.values(), key=len, reverse=True)
    else:
        listed = [[each] for each in asked.get(view, fixes)]
    finds = searcher(search)
    listed = [it for it in listed if any(finds(f"{each.path} {each.context}") for each in it)]
    pages = Pages(page, PAGE, len(listed))
    groups = [each for each in pages.of(listed) if each[1:]]
    alone = [each[0] for each in pages.of(listed) if not each[1:]]
    in_sentence = defaultdict(list)
    for each in output.findings:
        in_sentence[each.sentence].append(each)

    def sentence(marked: list[Finding]) -> Sentence:
        return Sentence(list(_pieces(in_sentence[marked[0].sentence], marked)), marked)

    def group(members: list[Finding], samples: int) -> Group:
        odds = [p for each in members if (p := each.confidence) is not None]
        least = min(odds) if len(odds) == len(members) else None
        shown = [sentence([each]) for each in members[:samples]]
        return Group(members[0].group, len(members), least, shown)

    listed_in_settings = project.settings.audit.get("languages", ["pt-BR"])
    languages = output.options.get("language") or ",".join(map(str, listed_in_settings))
    sure = [p for each in open if (p := each.confidence) is not None]
    return Review(
        view=view,
        language="" if "," in languages else languages,
        groups=[group(asked[view], 1)]
        if view in asked
        else [group(each, _SAMPLES) for each in groups],
        files=[
            (path, [sentence(list(it)) for _, it in groupby(in_file, lambda each: each.sentence)])
            for path, in_file in groupby(alone, lambda each: each.path)
        ],
        pages=pages,
        questions=len(asked),
        fixes=len(fixes),
        confident={least: sum(p >= least for p in sure) for least in THRESHOLDS},
    )


def questions_of(output: Output) -> dict[str, list[Finding]]:
    """The open entries that each answer would settle, by the id of their group, or their own."""
    asked = questions(each for each in output.findings if each.is_open)
    return {each[0].group if each[1:] else each[0].id: each for each in asked}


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
    for each in sorted(findings, key=lambda each: each.offset):
        if each.verdict != "SKIP" and each.offset >= done:
            yield from _unmarked(first, done, each.offset)
            word = each.chosen or each.word
            id = each.id if each.is_open or _is_fix(each) else ""
            yield Piece(word, id, each.group, each in marked, each.word if each.chosen else "")
            done = each.offset + len(word)
    yield from _unmarked(first, done, len(first.context))


def _unmarked(anchor: Finding, start: int, end: int) -> Iterator[Piece]:
    """A word that has no finding is named by one in its sentence, and its offset there."""
    for word in WORD.finditer(anchor.context, 0, end + 2):
        if start <= word.start() and word.end() <= end:
            yield Piece(anchor.context[start : word.start()])
            yield Piece(word[0], f"{anchor.id}@{word.start()}")
            start = word.end()
    yield Piece(anchor.context[start:end])
