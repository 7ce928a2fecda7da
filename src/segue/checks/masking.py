"""Keeps the secrets that a scanner found out of findings and diffs."""

import re
from collections.abc import Collection
from functools import lru_cache
from hashlib import sha256

from msgspec.structs import replace

from segue.checks.finding import KEEP, Finding
from segue.checks.patch import preview

HIDDEN = "[secret]"


@lru_cache(maxsize=4)
def hidden(text: str, secrets: frozenset[str]) -> str:
    """`text` with stars in place of each secret, so that every offset still holds.

    The stars end in three digits of the secret's hash. That tells too little to find it by, and is
    enough for a finding that was kept to come back when its secret changes.
    """

    def stars(found: re.Match[str]) -> str:
        return ("*" * len(found[0]) + sha256(found[0].encode()).hexdigest()[:3])[-len(found[0]) :]

    return _pattern(secrets).sub(stars, text) if secrets else text


@lru_cache(maxsize=4)
def _pattern(secrets: frozenset[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(secrets, key=len, reverse=True))))


def without(message: str, secrets: Collection[str]) -> str:
    return _pattern(frozenset(secrets)).sub(HIDDEN, message) if secrets else message


def starred(finding: Finding, text: str, secrets: Collection[str]) -> Finding:
    """A finding with its line masked. That is the line by which it is known once it is kept."""
    if not secrets or finding.span is None:
        return finding
    if (first := finding.context_start) is None:
        pattern = _pattern(frozenset(secrets))
        return replace(
            finding, context=pattern.sub(lambda match: "*" * len(match[0]), finding.context)
        )
    # A long line is cut, perhaps within a secret, so it is cut anew from the masked text.
    first = max(0, first)
    context = hidden(text, frozenset(secrets))[first : first + len(finding.context)]
    word = context[finding.offset : finding.offset + len(finding.word)]
    return replace(finding, context=context, word=word)


def masked(finding: Finding, text: str, secrets: Collection[str]) -> Finding:
    """A finding in `text`, with no secret in it. A fix that would have to hold one is dropped."""
    if not secrets:
        return finding
    if finding.span is None:
        reason, shown = without(finding.reason, secrets), without(finding.context, secrets)
        new = without(finding.new_output, secrets)
        return replace(finding, reason=reason, context=shown, new_output=new)
    pattern, safe = _pattern(frozenset(secrets)), hidden(text, frozenset(secrets))
    places = tuple(replace(place, text=pattern.sub(HIDDEN, place.text)) for place in finding.places)
    reason = pattern.sub(HIDDEN, finding.reason)
    finding = replace(starred(finding, text, secrets), reason=reason, places=places)
    if finding.context_start is None:  # Its candidates have no diff.
        return finding
    candidates = []
    for candidate in finding.candidates:
        own = candidate.edits or ()
        if not finding.chosen and not any(pattern.search(edit.text) for edit in own):
            candidates.append(replace(candidate, diff=preview(safe, own)))
        elif not finding.is_open or candidate.text == KEEP:
            candidates.append(replace(candidate, edits=(), diff=""))
    return replace(finding, candidates=tuple(candidates))


def touches(finding: Finding, text: str, secrets: Collection[str]) -> bool:
    """Whether a finding lies within a secret, which is no word to respell."""
    span = slice(*finding.span or (0, 0))
    return bool(secrets) and hidden(text, frozenset(secrets))[span] != text[span]
