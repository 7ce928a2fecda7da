"""Words that someone gives to `decide`: to keep, or as spellings that were not offered."""

import re
from collections.abc import Mapping, Set

from segue.checks.finding import RULES, Finding

WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")


def is_among(finding: Finding, words: Set[str]) -> bool:
    """A word in lower case stands for any case. A name does not stand for a common word."""
    word = finding.word
    if not words or not finding.spelling:
        return False
    return word in words or word.lower() in words or (word.isupper() and word.title() in words)


def cased(text: str, entry: Finding) -> str:
    """A group's spelling, in the letter case of one of its entries."""
    if not (entry.spelling and text.islower() and entry.word[0].isupper()):
        return text
    return text.upper() if entry.word.isupper() else text.capitalize()


def unmarked_word(by_id: Mapping[str, Finding], id: str) -> Finding | None:
    """For `r3@12`: the word at that offset in the sentence of r3, as an entry of its own."""
    name, _, digits = id.partition("@")
    beside = by_id.get(name)
    words = WORD.finditer(beside.context if beside and beside.spelling else "")
    found = next((word for word in words if str(word.start()) == digits), None)
    if beside is None or found is None:
        return None
    place = beside.sentence, found.start()
    for finding in by_id.values():
        if finding.verdict != "SKIP" and (finding.sentence, finding.offset) == place:
            return finding
    return Finding(
        *(id, "REVIEW", "corrected", RULES["corrected"], beside.path, beside.line, beside.column),
        *(found[0], (), beside.context, found.start(), beside.passage),
        start=beside.start - beside.offset + found.start(),
        checker=beside.checker,
    )
