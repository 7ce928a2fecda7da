"""Estimate, for each sentence, how often its writer dropped accents.

A hidden Markov model: the text is in one of a few states, from clean to stripped, and seldom
changes state except between passages. Real files are often half right.
"""

from array import array
from collections.abc import Iterator, Sequence
from itertools import chain

RATES = (0.0005, 0.03, 0.25, 0.98)
"""The share of accents dropped in each state: clean, careless, half right, stripped."""

_PRIOR = (0.92, 0.02, 0.02, 0.04)
_CHANGE_WITHIN, _CHANGE_BETWEEN = 0.001, 0.01

_States = tuple[float, float, float, float]


def rates(likelihoods: Sequence[Sequence[float]], passages: Sequence[int]) -> list[float]:
    """Return each sentence's expected rate, given how likely each state makes its spelling.

    `likelihoods` has a column for each state. Rows of Python's numbers take five times the memory.
    """
    before = _beliefs(likelihoods, passages)
    flat = array(
        "d", chain.from_iterable(_beliefs([it[::-1] for it in likelihoods], passages[::-1]))
    )
    after = zip(*(flat[state::4][::-1] for state in range(4)), strict=True)
    (prior_a, prior_b, prior_c, prior_d), (rate_a, rate_b, rate_c, rate_d) = _PRIOR, RATES
    expected = []
    for past, future, a, b, c, d in zip(before, after, *likelihoods, strict=True):
        # The chain is reversible, so the two passes differ only in counting the prior twice.
        a *= past[0] * future[0] / prior_a
        b *= past[1] * future[1] / prior_b
        c *= past[2] * future[2] / prior_c
        d *= past[3] * future[3] / prior_d
        expected.append((a * rate_a + b * rate_b + c * rate_c + d * rate_d) / (a + b + c + d))
    return expected


def _beliefs(likelihoods: Sequence[Sequence[float]], passages: Sequence[int]) -> Iterator[_States]:
    """Yield each sentence's state probabilities, given only the sentences before it."""
    a, b, c, d = prior_a, prior_b, prior_c, prior_d = _PRIOR
    last = None
    for like_a, like_b, like_c, like_d, passage in zip(*likelihoods, passages, strict=True):
        change = _CHANGE_WITHIN if passage == last else _CHANGE_BETWEEN
        stay = (1 - change) / (a + b + c + d)
        a, b = a * stay + prior_a * change, b * stay + prior_b * change
        c, d = c * stay + prior_c * change, d * stay + prior_d * change
        yield a, b, c, d
        a, b, c, d, last = a * like_a, b * like_b, c * like_c, d * like_d, passage
