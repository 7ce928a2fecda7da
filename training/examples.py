"""Turn the corpus into arrays of token types, with the form that each token really has."""

import random
from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from segue.accents.entries import entry_for
from segue.accents.features import (
    FORM_FEATURES,
    MOST_FORMS,
    TOKEN_FEATURES,
    form_features,
    shape_of,
    token_features,
)
from segue.accents.forms import Entry
from segue.accents.language import Language
from segue.accents.sentences import sentences
from segue.accents.spelling import key_of
from training import corpus
from training.corpus import Recipe

LONGEST = 72
CLASSES = 256
"""Common words and parts of speech, which the network also learns to expect as neighbours."""


class Examples(NamedTuple):
    """A token is an index into the per-type arrays. Feature 0 stands for "none"."""

    tokens: np.ndarray
    spans: np.ndarray
    """Each sentence's first token and length."""
    weights: np.ndarray
    held_out: np.ndarray
    inputs: np.ndarray
    candidates: np.ndarray
    answers: np.ndarray
    """Each type's index among its candidates, or -1 when there is nothing to learn."""
    classes: np.ndarray
    input_names: list[str]
    candidate_names: list[str]


@cache
def _entry(language: Language, token: str) -> Entry | None:
    return None if shape_of(token) == "other" else entry_for(language, key_of(token))


@cache
def lacks_accent(language: Language, token: str) -> bool:
    """Whether a token shows that its line was typed without care for accents."""
    entry = _entry(language, token)
    return bool(entry and entry.certain and token == entry.key)


def sentences_of(recipe: Recipe, folder: Path, source: str, held_out: bool) -> Iterator[list[str]]:
    """Yield the tokens of each sentence that was typed with care."""
    chance, language = random.Random(source), recipe.language
    for line in corpus.lines(recipe, folder, source, held_out=held_out):
        found = [language.token.findall(line, start, end) for start, end, _ in sentences(line)]
        if any(lacks_accent(language, token) for tokens in found for token in tokens):
            continue
        for tokens in found:
            # The corpus has few headings in capitals, and users' files have many.
            style = chance.random() if len(tokens) < 14 and not held_out else 1.0
            if style < 0.015:
                tokens = [token.upper() for token in tokens]
            elif style < 0.045:
                tokens = [
                    token.capitalize() if len(token) > 3 and token.islower() else token
                    for token in tokens
                ]
            yield from (tokens[at : at + LONGEST] for at in range(0, len(tokens), LONGEST))


def load(recipe: Recipe, folder: Path) -> Examples:
    """Read every source, held-out lines included."""
    language = recipe.language
    types: dict[str, int] = {}
    tokens = array("i")
    rows = []
    for source, weight in recipe.weights.items():
        for held_out in (False, True):
            for sentence in sentences_of(recipe, folder, source, held_out):
                rows.append((len(tokens), len(sentence), weight, held_out))
                tokens.extend([types.setdefault(token, len(types)) for token in sentence])
    table = np.array(rows)
    spans, weights, held = table[:, :2].astype(np.int64), table[:, 2], table[:, 3] > 0
    exposure = np.repeat(np.minimum(weights, 1) * ~held, spans[:, 1])
    counts = np.bincount(tokens, exposure)

    described = [token_features(token, shape_of(token), _entry(language, token)) for token in types]
    inputs, input_names = _number(described, counts, TOKEN_FEATURES, 6)
    choices = [_choices(language, token) for token in types]
    padded = [row for forms, _ in choices for row in (forms + [[]] * MOST_FORMS)[:MOST_FORMS]]
    candidates, candidate_names = _number(padded, counts.repeat(MOST_FORMS), FORM_FEATURES, 2.5)
    return Examples(
        np.array(tokens),
        spans,
        weights,
        held,
        inputs,
        candidates.reshape(len(types), MOST_FORMS, FORM_FEATURES),
        np.array([answer for _, answer in choices]),
        _classes(described, counts),
        input_names,
        candidate_names,
    )


def _choices(language: Language, token: str) -> tuple[list[list[str]], int]:
    entry, shape = _entry(language, token), shape_of(token)
    if not entry or len(entry.forms) == 1 or (entry.certain and shape == "lower"):
        return [], -1
    texts = [form.text for form in entry.forms[:MOST_FORMS]]
    answer = texts.index(token.lower()) if token.lower() in texts else -1
    return [form_features(form, shape, entry) for form in entry.forms], answer


def _tally(
    rows: list[list[str]], counts: np.ndarray, pick: Callable[[list[str]], list[str]]
) -> Counter[str]:
    seen: Counter[str] = Counter()
    for row, count in zip(rows, counts.tolist(), strict=True):
        for name in pick(row):
            seen[name] += count
    return seen


def _number(
    rows: list[list[str]], counts: np.ndarray, width: int, least: float
) -> tuple[np.ndarray, list[str]]:
    """Number the features that occur often enough to be learnt."""
    names = sorted(name for name, count in _tally(rows, counts, list).items() if count >= least)
    numbers = {name: number for number, name in enumerate(names, 1)}
    table = np.zeros((len(rows), width), np.int32)
    for at, row in enumerate(rows):
        table[at, : len(row)] = [numbers.get(name, 0) for name in row]
    return table, names


def _classes(rows: list[list[str]], counts: np.ndarray) -> np.ndarray:
    words = {name for name, _ in _tally(rows, counts, lambda row: row[:1]).most_common(140)}

    def class_of(row: list[str]) -> list[str]:
        return [row[0] if row[0] in words else row[4] if len(row) > 4 else row[1]]

    common = _tally(rows, counts, class_of).most_common(CLASSES - 1)
    numbers = {name: number for number, (name, _) in enumerate(common, 1)}
    return np.array([numbers.get(class_of(row)[0], 0) for row in rows])
