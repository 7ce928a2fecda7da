"""Spellings that the audit did not offer: a FIX taken back, or a word that someone typed."""

from collections.abc import Callable

from msgspec.structs import replace

from segue import prose
from segue.checkers.accents.examine import edits_for, readable
from segue.checks.file import File
from segue.checks.finding import Candidate, Finding


def speller(file: File) -> Callable[[Finding, str], Finding]:
    parsed = prose.read(file.text, file.source.format, file.source.language, file.path)
    texts = [readable(passage.text) for passage in parsed.passages]

    def respell(finding: Finding, word: str) -> Finding:
        passage, first = _sentence_of(finding, texts)
        start, old = first + finding.offset, finding.chosen or finding.word
        edits = edits_for(parsed, passage, start, old, word)
        others = (other for other in finding.candidates if other.text != word)
        line, column = parsed.position(passage, start)
        span = parsed.span(passage, start, len(old))
        candidates = (*others, Candidate(word, 0.0, edits))
        return replace(finding, line=line, column=column, span=span, candidates=candidates)

    return respell


def _sentence_of(finding: Finding, texts: list[str]) -> tuple[int, int]:
    """Return the passage and offset of a finding's sentence, which an edit may have moved."""
    context, first = finding.context, finding.start - finding.offset
    if finding.passage < len(texts) and texts[finding.passage].startswith(context, first):
        return finding.passage, first
    found = [(number, text.find(context)) for number, text in enumerate(texts) if context in text]
    if len(found) != 1 or texts[found[0][0]].count(context) > 1:
        raise ValueError("its sentence has changed, or is now there twice")
    return found[0]
