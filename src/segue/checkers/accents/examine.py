"""A text to its findings. Nothing here touches a file or the ledger."""

from collections.abc import Mapping, Sequence, Set
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from segue import accents, prose
from segue.accents import rules
from segue.accents.vocabulary import JUDGED_RIGHT, Judgement, Policy, RankedSpelling, Text
from segue.checkers.accents.config import NAME
from segue.checkers.accents.generated import has_notice
from segue.checks.checker import Result
from segue.checks.file import File
from segue.checks.finding import RULES as FILE_RULES
from segue.checks.finding import (
    Candidate,
    Edit,
    Failure,
    Finding,
    Source,
    Unread,
    numbered,
    skipped_file,
)
from segue.checks.kept import identity, unmarked, word_identity
from segue.prose.parsed import ParsedFile

RULES = {
    **rules.RULES,
    "linked-heading": "A link points at this heading, and an accent would change its anchor.",
    "matched": "Other code matches this text, so one choice changes every place or none.",
    "same-text": "It changes with another entry, which lists this place.",
    "still-open": "An earlier audit asked about it, and nobody has decided.",
    "foreign-file": "The file is in another language.",
    "string": "The settings do not let strings in code be changed unasked.",
    **FILE_RULES,
}
_MOST_SENTENCES = 200
"""Of those with findings, for `_listed_anyway`, which searches the whole text for each."""


class Notes(NamedTuple):
    """What the guards need of a file: its links, and its passages that have a FIX or a REVIEW."""

    links: Sequence[prose.Link] = ()
    passages: Mapping[int, prose.Passage] = {}
    listed_anyway: frozenset[str] = frozenset()
    """Identities that would change nothing in the result by being in `File.still_open`."""


def audit_text(text: str, *, format: str = "markdown", review_all: bool = False) -> list[Finding]:
    """The findings for a string, in reading order, with no files, settings or ledger.

    Raises ValueError for an unknown format, or a text that does not parse in it.
    """
    source = Source("-", prose.format_named(format) or format)
    result = examine(File(text, source, review_all=review_all), Policy())
    if result.failure:
        raise ValueError(str(replace(result.failure, path="")))
    return numbered(result.findings)


def readable(text: str) -> str:
    """A passage's text as a finding shows it. Every character keeps its offset."""
    return text.replace("\n", " ").replace("\r", " ").replace("\t", " ").replace(prose.MASK, "…")


def is_foreign(tag: str | None, policy: Policy) -> bool:
    """Whether a tag names a language that is not on."""
    return accents.code_of(tag or "und") not in ("und", *map(accents.code_of, policy.languages))


def seems_to_be(tag: str) -> str:
    return f"It seems to be {accents.load(tag).name} without its accents."


def language_is_off(tag: str, policy: Policy) -> str:
    """Why a text that has lost its accents was left alone, and the setting that changes that."""
    setting = ", ".join(f'"{language}"' for language in (*policy.languages, tag))
    return f"{seems_to_be(tag)} To audit it, set under [audit]: languages = [{setting}]"


def examine(file: File, policy: Policy) -> Result:
    source = file.source
    foreign = skipped_file(source.path, "foreign-file", RULES["foreign-file"])
    if source.origin != "own" and file.path and has_notice(file.text, source.format):
        return Result([skipped_file(source.path, "generated")], notes=Notes())
    try:
        parsed = prose.read(file.text, source.format, source.language, file.path)
    except prose.ProseError as error:
        if is_foreign(error.language, policy):
            return Result([foreign], notes=Notes())
        failure = Failure(f"{error.cause}. {error.remedy}.", source.path, error.line)
        return Result(failure=failure, notes=Notes())
    review_all = file.review_all or bool(file.still_open)
    text = Text(
        parsed.passages, parsed.language, review_all, parsed.identifiers, parsed.language_is_default
    )
    assessment = accents.judge(text, policy)
    findings = [foreign] if assessment.foreign else []
    passed = assessment.judged_right
    assessment.judgements.reverse()
    while assessment.judgements:  # Freeing them one by one lowers a large file's peak memory.
        if found := _finding(file, parsed, assessment.judgements.pop()):
            findings.append(found)
        else:
            passed += 1
    listed = {finding.passage for finding in findings if finding.verdict != "SKIP"}
    passages = {number: parsed.passages[number] for number in listed}
    notes = Notes(parsed.links, passages, _listed_anyway(parsed, findings))
    counts = {"words": assessment.words, "judged_right": passed, "masked": parsed.masked}
    unread = [
        Unread(source.path, f"{part.cause[0].upper()}{part.cause[1:]}. {part.remedy}.", part.line)
        for part in parsed.unread
        if part.text is None or accents.lacking_accents(part.text, policy.languages)
    ]
    complete = _sees_the_prose(file) and not unread
    if assessment.unaudited:
        unread.append(Unread(source.path, language_is_off(assessment.unaudited, policy)))
    result = Result(findings, None, counts, complete, notes, unread)
    return with_links(result, {link.fragment.lower() for link in parsed.links if not link.target})


def _listed_anyway(parsed: ParsedFile, findings: Sequence[Finding]) -> frozenset[str]:
    """A sentence that is there twice is left out: its twin's word may have been judged right."""

    def flat(text: str) -> str:
        return " ".join(unmarked(text).split())

    own = [
        finding
        for finding in findings
        if finding.verdict != "SKIP" and finding.rule not in (JUDGED_RIGHT, "still-open")
    ]
    contexts = {finding.context for finding in own}
    if not 0 < len(contexts) <= _MOST_SENTENCES:
        return frozenset()
    whole = flat(readable(" ".join(passage.text for passage in parsed.passages)))
    lone = {
        context
        for context in contexts
        if whole.find(sought := flat(context)) == whole.rfind(sought)
    }
    return frozenset(identity(finding) for finding in own if finding.context in lone)


def _finding(file: File, parsed: ParsedFile, judgement: Judgement) -> Finding | None:
    """Turn a judgement into a finding, or None for a word that is right and was not asked for."""
    passage, start, word, verdict, rule, ranked, (first, last) = judgement
    context = _context(parsed.passages[passage].text[first:last])
    if rule == JUDGED_RIGHT:
        if file.still_open and word_identity(context, start - first, word) in file.still_open:
            rule = "still-open"
        elif not file.review_all:
            return None
    span = parsed.span(passage, start, len(word))
    candidates = _candidates(ranked)
    if file.text[slice(*span)] != word or parsed.escapes(passage):
        candidates = tuple(
            replace(candidate, edits=edits_for(parsed, passage, start, word, candidate.text))
            if candidate.text != word
            else candidate
            for candidate in candidates
        )
    line, column = parsed.position(passage, start)
    return Finding(
        *("", verdict, rule, RULES[rule], file.source.path, line, column, word, candidates),
        *(context, start - first, passage, start),
        checker=NAME,
        span=span,
    )


# These two caches let findings share their sentence and their candidates. Without them, the
# findings of a stripped file of 1.5 MB take about 6 MB more.
_context = lru_cache(maxsize=1)(readable)


@lru_cache(maxsize=8192)
def _candidates(ranked: tuple[RankedSpelling, ...]) -> tuple[Candidate, ...]:
    return tuple(Candidate(form, int(p * 10_000) / 10_000) for form, p in ranked)


def edits_for(parsed: ParsedFile, passage: int, start: int, old: str, new: str) -> tuple[Edit, ...]:
    """The edits to the file that turn the word `old` of a passage into `new`."""
    return tuple(Edit(*edit) for edit in parsed.edits(passage, start, len(old), new))


def asked(finding: Finding, rule: str) -> Finding:
    """A FIX as a REVIEW by this rule; any other finding as it is."""
    if finding.verdict != "FIX":
        return finding
    candidates = (*finding.candidates, Candidate(finding.word, 0.0))
    return replace(finding, verdict="REVIEW", rule=rule, reason=RULES[rule], candidates=candidates)


def with_links(result: Result, linked: Set[str]) -> Result:
    """Hold back each change to a heading that has one of the `linked` anchors."""
    if not linked:
        return result
    findings = []
    for finding in result.findings:
        if finding.verdict != "SKIP" and linked & {*result.notes.passages[finding.passage].anchors}:
            finding = replace(asked(finding, "linked-heading"), breaks_link=True)
        findings.append(finding)
    return result._replace(findings=findings)


def _sees_the_prose(file: File) -> bool:
    """Whether the format shows all of the file's prose. `commit` hides a page's headings."""
    format = file.source.format
    own = (file.path and prose.format_of(file.path)) or format
    return format in (own, "markdown", "mdx", "text") or {own, format} == {"json", "jsonc"}
