"""Estimate, for each sentence, how often its writer dropped accents.

A hidden Markov model: the text is in one of a few states, from clean to stripped, and seldom
changes state except between passages. Real files are often half right.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from segue.accents.network import Array

RATES = (0.0005, 0.03, 0.25, 0.98)
"""The share of accents dropped in each state: clean, careless, half right, stripped."""

_PRIOR = (0.92, 0.02, 0.02, 0.04)
_CHANGE_WITHIN, _CHANGE_BETWEEN = 0.001, 0.01


def rates(likelihoods: Array, passages: Sequence[int]) -> Array:
    """Return each sentence's expected rate, given how likely each state makes its spelling.

    `likelihoods` has a row for each sentence and a column for each state.
    """
    before = np.fromiter(_beliefs(likelihoods, passages), (float, 4))
    after = np.fromiter(_beliefs(likelihoods[::-1], passages[::-1]), (float, 4))[::-1]
    # The chain is reversible, so the product of the two passes only counts the prior twice.
    weights = likelihoods * (before * after / _PRIOR)
    expected: Array = (weights * RATES).sum(1) / weights.sum(1)
    return expected


def _beliefs(likelihoods: Array, passages: Sequence[int]) -> Iterator[tuple[float, ...]]:
    """Yield each sentence's state probabilities, given only the sentences before it."""
    # The four states are written out: a loop over them adds 2% to the audit of many files.
    a, b, c, d = prior_a, prior_b, prior_c, prior_d = _PRIOR
    last = None
    for likelihood, passage in zip(likelihoods.tolist(), passages, strict=True):
        change = _CHANGE_WITHIN if passage == last else _CHANGE_BETWEEN
        stay = (1 - change) / (a + b + c + d)
        a, b = a * stay + prior_a * change, b * stay + prior_b * change
        c, d = c * stay + prior_c * change, d * stay + prior_d * change
        yield a, b, c, d
        a, b, c, d = a * likelihood[0], b * likelihood[1], c * likelihood[2], d * likelihood[3]
        last = passage
