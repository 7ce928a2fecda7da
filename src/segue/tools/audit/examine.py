"""A text to its findings and its fixed form. Nothing here touches a file or the ledger."""

import os
import threading
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from segue import accents, prose
from segue.accents import JUDGED_RIGHT, Judgement, Policy, Text
from segue.tools.audit.finding import RULES, Candidate, Finding, Source, skipped_file
from segue.tools.audit.kept import Decisions, key_of

_WORTH_A_POOL = 300_000
_READABLE = str.maketrans({"\n": " ", "\r": " ", "\t": " ", prose.MASK: "…"})


class Job(NamedTuple):
    text: str
    source: Source
    kept: Decisions = Decisions()
    still_open: frozenset[str] = frozenset()
    linked: frozenset[str] = frozenset()
    """The anchors that other files link to."""
    lines: Sequence[tuple[int, int]] | None = None
    review_all: bool = False
    fix: bool = False
    """Whether the findings should describe the text as fixed, not as given."""


class Examined(NamedTuple):
    findings: list[Finding]
    fixed: str | None = None
    """The text after FIX, if that differs."""
    links: Sequence[prose.Link] = ()
    anchors: frozenset[str] = frozenset()
    """Those of the headings that have a FIX or a REVIEW."""
    words: int = 0
    judged_right: int = 0
    masked: int = 0
    error: str | None = None


def audit_text(text: str, *, format: str = "markdown", review_all: bool = False) -> list[Finding]:
    """The findings for a string, in reading order, with no files, settings or ledger.

    Raises ValueError for an unknown format, or a text that does not parse in it.
    """
    source = Source("-", prose.format_named(format) or format)
    found = examine(Job(text, source, review_all=review_all), Policy())
    if found.error:
        raise ValueError(found.error)
    return numbered(found.findings)


def numbered(findings: list[Finding]) -> list[Finding]:
    """Give each finding its id: f1, r1, s1 and so on, by verdict."""
    numbers = {verdict: count(1) for verdict in ("FIX", "REVIEW", "SKIP")}
    return [
        replace(each, id=f"{each.verdict[0].lower()}{next(numbers[each.verdict])}")
        for each in findings
    ]


def examine(job: Job, policy: Policy) -> Examined:
    source = job.source
    if prose.is_foreign(source.language):
        return Examined([skipped_file(source.path, "foreign-file")])
    try:
        document = prose.read(job.text, source.format, source.language)
    except prose.ProseError as error:
        if prose.is_foreign(error.language):
            return Examined([skipped_file(source.path, "foreign-file")])
        return Examined([], error=str(error))
    text = Text(document.passages, document.language, job.review_all or bool(job.still_open))
    (assessment,) = accents.judge([text], policy)
    linked = job.linked | {link.fragment.lower() for link in document.links if not link.target}
    findings = [skipped_file(source.path, "foreign-file")] if assessment.foreign else []
    passed = assessment.judged_right
    contexts: dict[tuple[int, tuple[int, int]], str] = {}
    for judgement in assessment.judgements:
        where = judgement.passage, judgement.sentence
        if where not in contexts:
            sentence = document.passages[judgement.passage].text[slice(*judgement.sentence)]
            contexts[where] = sentence.translate(_READABLE)
        finding = _finding(job, document, judgement, contexts[where], linked)
        if finding is None:
            passed += 1
        elif job.lines is None or any(first <= finding.line < end for first, end in job.lines):
            findings.append(finding)
    asked = [each for each in findings if each.verdict != "SKIP"]
    anchors = frozenset(
        anchor for each in asked for anchor in document.passages[each.passage].anchors
    )
    fixes = [
        replace(each, chosen=each.candidates[0].text) for each in asked if each.verdict == "FIX"
    ]
    fixed = None
    if fixes:
        fixed, as_fixed = respell(job.text, source, findings, fixes, document)
        findings = as_fixed if job.fix else findings
    links = document.links
    return Examined(findings, fixed, links, anchors, assessment.words, passed, document.masked)


def _finding(
    job: Job, document: prose.Document, judgement: Judgement, context: str, linked: frozenset[str]
) -> Finding | None:
    """The judgement, once decisions and links have had their say. None if it is not listed."""
    passage, start, word, verdict, rule, ranked, (first, _) = judgement
    offset = start - first
    breaks_link = verdict != "SKIP" and not linked.isdisjoint(document.passages[passage].anchors)
    if rule == JUDGED_RIGHT:
        if job.still_open and f"{key_of(context, offset)}:{word}" in job.still_open:
            rule = "still-open"
        elif not job.review_all:
            return None
    candidates = tuple(Candidate(text, int(p * 10_000) / 10_000) for text, p in ranked)
    if verdict != "SKIP" and job.kept.keeps(context, offset, word):
        verdict, rule, candidates, breaks_link = "SKIP", "kept", (), False
    elif verdict == "FIX" and breaks_link:
        verdict, rule, candidates = "REVIEW", "linked-heading", (*candidates, Candidate(word, 0.0))
    line, column = document.position(passage, start)
    place = job.source.path, line, column
    return Finding(
        "",
        verdict,
        rule,
        RULES[rule],
        *place,
        word,
        candidates,
        context,
        offset,
        passage,
        start,
        breaks_link,
    )


def respell(
    text: str,
    source: Source,
    findings: list[Finding],
    chosen: list[Finding],
    document: prose.Document | None = None,
) -> tuple[str, list[Finding]]:
    """Write each `chosen` spelling. Returns the new text, and `findings` as they stand in it."""
    document = document or prose.read(text, source.format, source.language)
    spellings = {(each.passage, each.start): each.chosen or each.word for each in chosen}
    new = document.rewrite((*place, word) for place, word in spellings.items())
    contexts: dict[tuple[int, int], str] = {}
    for each in chosen:
        sentence, end = (each.passage, each.start - each.offset), each.offset + len(each.word)
        context = contexts.get(sentence, each.context)
        contexts[sentence] = context[: each.offset] + (each.chosen or each.word) + context[end:]
    # An accent written as an escape or a combining mark moves what follows it on the line.
    moved = prose.read(new, source.format, source.language) if len(new) != len(text) else None
    updated = []
    for each in findings:
        if each.word:
            each = replace(
                each,
                context=contexts.get((each.passage, each.start - each.offset), each.context),
                chosen=spellings.get((each.passage, each.start), each.chosen),
                column=moved.position(each.passage, each.start)[1] if moved else each.column,
            )
        updated.append(each)
    return new, updated


_shared: tuple[list[Job], Policy]


def examine_all(jobs: list[Job], policy: Policy) -> Iterator[Examined]:
    """In order; on several cores when there is enough text, and it is safe to fork."""
    cores = (
        min(len(os.sched_getaffinity(0)), len(jobs), 8) if hasattr(os, "sched_getaffinity") else 1
    )
    size = sum(len(job.text) for job in jobs)
    if cores < 2 or size < _WORTH_A_POOL or threading.active_count() > 1:
        yield from (examine(job, policy) for job in jobs)
        return
    import multiprocessing

    global _shared
    _shared = jobs, policy
    accents.warm()
    try:
        with multiprocessing.get_context("fork").Pool(cores) as pool:
            yield from pool.imap(
                _examine_shared, range(len(jobs)), max(1, len(jobs) // (32 * cores))
            )
    finally:
        del _shared


def _examine_shared(index: int) -> Examined:
    jobs, policy = _shared
    return examine(jobs[index], policy)
