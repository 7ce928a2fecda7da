"""Make the model's scores probabilities, on the lines that training held out.

    python -m training.calibrate LANGUAGE CORPUS

It runs the package's own network, so what it measures is what users get. It needs no PyTorch.
"""

import json
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from segue.accents import Policy
from segue.accents.features import MOST_FORMS
from segue.accents.network import ABSENT, Reading, evidence, normalised
from segue.accents.spelling import unaccent
from segue.accents.words import words_for
from training import corpus
from training.corpus import Recipe
from training.examples import sentences_of

BANDS = (0.0, 0.6, 0.8, 0.9, 0.99, 0.999, 1.0)


class Sample(NamedTuple):
    """One row for each ambiguous word. `weight` is its source's."""

    glance: np.ndarray
    read: np.ndarray
    kind: np.ndarray
    answer: np.ndarray
    weight: np.ndarray


def sample(recipe: Recipe, folder: Path, source: str) -> Sample:
    """Score a source's held-out sentences, stripped of their accents."""
    known = words_for(Policy(), recipe.language)
    gold = [tokens for tokens in sentences_of(recipe, folder, source, held_out=True) if tokens]
    reading = Reading(
        recipe.language, [[known[unaccent(token)] for token in tokens] for tokens in gold]
    )
    answers = []
    for sentence, position, chooser in zip(
        reading.sentence, reading.position, reading.chooser, strict=True
    ):
        forms = [form.text for form in reading.choosers[chooser].entry.forms[:MOST_FORMS]]
        written = gold[sentence][position].lower()
        answers.append(forms.index(written) if written in forms else -1)
    answer = np.array(answers)
    read = reading.raw_read(np.arange(len(answer)))
    weight = np.full(len(answer), recipe.weights[source])
    columns = reading.raw_glance(), read, reading.kind, answer, weight
    return Sample(*(column[answer >= 0] for column in columns))


def blend(rows: Sample, *scores: np.ndarray) -> tuple[list[list[float]], np.ndarray]:
    """Fit the factors of each kind of word by Newton's method; return them and the new scores."""
    fitted, blended = [], np.empty_like(scores[0])
    for kind in (0, 1):
        own = rows.kind == kind
        inputs, weight = evidence(*scores)[own].astype(float), rows.weight[own]
        present = scores[0][own] > ABSENT
        right = inputs[np.arange(len(inputs)), rows.answer[own]]
        factors = np.array([0.5 / len(scores)] * len(scores) + [0.0])
        for _ in range(20):
            blended[own] = normalised(np.where(present, inputs @ factors, -np.inf))
            chances = np.exp(blended[own]) * present
            mean = np.einsum("nf,nfi->ni", chances, inputs)
            spread = inputs - mean[:, None]
            curvature = np.einsum("nf,nfi,nfj->ij", chances * weight[:, None], spread, spread)
            factors += np.linalg.solve(curvature, weight @ (right - mean))
        fitted.append(factors.round(3).tolist())
    return fitted, blended


def print_reliability(rows: Sample, scores: np.ndarray) -> None:
    stated, right = np.exp(scores.max(1)), scores.argmax(1) == rows.answer
    print("| first candidate's p | words | mean p | right |\n|---|--:|--:|--:|")
    for low, high in pairwise(BANDS):
        band = (stated > low) & (stated <= high)
        mean, share = (np.average(of[band], weights=rows.weight[band]) for of in (stated, right))
        print(f"| {low:g} to {high:g} | {band.sum():,} | {mean:.2%} | {share:.2%} |")


def main() -> None:
    options = corpus.options(__doc__).parse_args()
    recipe, folder = options.recipe, options.corpus
    samples = [sample(recipe, folder, source) for source in recipe.weights]
    rows = Sample(*map(np.concatenate, zip(*samples, strict=True)))
    glance, glanced = blend(rows, rows.glance)
    read, scores = blend(rows, rows.read, glanced)
    stored = {"version": 1, "factors": {"glance": glance, "read": read}}
    (recipe.language.folder / "calibration.json").write_text(json.dumps(stored) + "\n")
    print_reliability(rows, scores)


if __name__ == "__main__":
    main()
