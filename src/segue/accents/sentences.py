"""Cut a passage into sentences and tokens, at places that no change of accents can move."""

import re
from collections.abc import Iterator
from functools import cache

from segue.accents.spelling import key_of

LONGEST = 500
"""Characters in a sentence. Longer ones are cut, which bounds the work and the text shown."""

_STOP = re.compile(r"""[.!?…]["'”’»)\]]{0,3}\s+""")
_LAST_WORD = re.compile(r"\w+\Z")
_TITLES = re.compile(
    r"[a-z]|srs?|sras?|srta|drs?|dra|profa?|av|st|sta|sto|mrs?|ms|gen|pe|vs|mme|mlle"
)


@cache  # It saves about 1% of the audit of stripped text.
def token_pattern(pronouns: str) -> re.Pattern[str]:
    """Match a word, with any `pronouns` that end it, or one other character."""
    attached = rf"(?:(?=-){pronouns}(?![\w-]))?" if pronouns else ""
    return re.compile(rf"[\w\u0300-\u036f]{{1,{LONGEST}}}+{attached}|\S")


def sentences(text: str) -> Iterator[tuple[int, int, bool]]:
    """Yield each sentence's range, and whether it opens there rather than carrying on a cut."""
    start = len(text) - len(text.lstrip())
    for stop in _STOP.finditer(text, start):
        if _ends_sentence(text, stop):
            yield from _bounded(text, start, stop.start() + len(stop[0].rstrip()))
            start = stop.end()
    yield from _bounded(text, start, len(text.rstrip()))


def _ends_sentence(text: str, stop: re.Match[str]) -> bool:
    if text[stop.end() : stop.end() + 1].islower():
        return False
    last = _LAST_WORD.search(text, max(0, stop.start() - 6), stop.start())
    # A name follows "Sr." or an initial, and must not pass for a sentence's first word.
    return not (last and stop[0][0] == "." and _TITLES.fullmatch(key_of(last[0])))


def _bounded(text: str, start: int, end: int) -> Iterator[tuple[int, int, bool]]:
    opens = True
    while end - start > LONGEST:
        cut = _cut(text, start)
        yield start, cut, opens
        start, opens = cut, False
    if start < end:
        yield start, end, opens


def _cut(text: str, start: int) -> int:
    limit = start + LONGEST
    for gap in ("\n", "; ", ", ", " "):
        if (at := text.rfind(gap, start + LONGEST // 2, limit)) >= 0:
            return at + len(gap)
    return limit
