"""The context model's arithmetic: the odds of each form of a word, given the words around it.

Two readers share one set of feature vectors. `glance` looks at two tokens on either side and is
cheap enough for every ambiguous word. `read` runs a two-layer BiLSTM over whole sentences.
`training/train.py` is the same network in PyTorch.
"""

import math
import mmap
from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, partial
from itertools import chain, pairwise
from typing import Any

import msgspec
import numpy as np
from marisa_trie import Trie

from segue.accents.features import (
    FORM_FEATURES,
    MOST_FORMS,
    TOKEN_FEATURES,
    form_features,
    token_features,
)
from segue.accents.forms import Word
from segue.accents.language import Language

Array = np.ndarray[Any, Any]

_WINDOW = 2
_BLOCK = 2048
"""Rows worked on at once, which bounds memory."""
_EMBEDDED = 128
"""Words embedded at once. It is under `_BLOCK` since each word has dozens of features."""
ABSENT = -50.0
"""The score of a form that does not exist, or may as well not."""


@cache
def weights(language: Language) -> dict[str, Array]:
    """Map the model's arrays into memory."""
    layout = msgspec.json.decode((language.folder / "weights.json").read_bytes())
    with (language.folder / "weights.bin").open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return {
        name: np.frombuffer(content, kind, math.prod(shape), offset).reshape(shape)
        for name, (offset, kind, shape) in layout["arrays"].items()
    }


@cache  # It saves about 0.5% of the audit of many files.
def calibration(language: Language) -> dict[str, Array]:
    """Load the factors that `training/calibrate.py` fitted, a row for each `Reading.kind`."""
    stored = msgspec.json.decode((language.folder / "calibration.json").read_bytes())
    return {name: np.array(rows, np.float32) for name, rows in stored["factors"].items()}


@cache
def numbering(language: Language, table: str) -> Callable[[str], int]:
    """Return a function from a feature's name to its row in a table, or to -1 if it has none."""
    names = Trie().mmap(str(language.folder / f"{table}.marisa"))
    # Words share most of their features, so the cache saves 1% of the audit of many files.
    return lru_cache(16384)(partial(names.get, default=-1))


class Reading:
    """The sentences of one document, and its targets: the tokens that have several forms.

    Scores are log probabilities, one row for each target and one column for each form.
    """

    def __init__(self, language: Language, sentences: Sequence[Sequence[Word]]) -> None:
        self.language, self.model = language, weights(language)
        self.types = list(dict.fromkeys(chain.from_iterable(sentences)))
        numbers = {word: number for number, word in enumerate(self.types)}
        # Type -1 is the row of zeros that stands before and after every sentence.
        gap = (-1,) * _WINDOW
        tokens = array("i", gap)  # Indexes are 32 bits throughout, which halves their memory.
        for words in sentences:
            tokens.fromlist([*map(numbers.__getitem__, words), *gap])
        self.tokens = np.frombuffer(tokens, np.int32)
        self.lengths = np.array([len(words) for words in sentences])
        self.starts = (self.lengths + _WINDOW).cumsum() - self.lengths

        fresh = [word for word in self.types if not word.vectors[0]]
        for first in range(0, len(fresh), _EMBEDDED):
            _embed(language, fresh[first : first + _EMBEDDED])
        inputs, choices = zip(*[word.vectors for word in self.types], strict=True)
        self.vectors = _matrix((*inputs, bytes(len(inputs[0]))), self.model["inputs"].shape[1])
        self.forms = _matrix(choices, MOST_FORMS, self.model["candidates"].shape[1])
        several = np.array([*map(bool, choices), False])
        self.choosers = [word for word, rows in zip(self.types, choices, strict=True) if rows]
        counts = np.array([len(word.entry.forms) for word in self.choosers if word.entry])
        self.absent = np.arange(MOST_FORMS) >= counts[:, None]

        self.at = np.flatnonzero(several[self.tokens]).astype(np.int32)
        self.chooser = (several.cumsum(dtype=np.int32) - 1)[self.tokens[self.at]]
        """Each target's index in `choosers`."""
        names = [word.shape != "lower" and len(word.text) > 3 for word in self.choosers]
        self.kind = np.array(names, np.int8)[self.chooser]
        """1 for a target that may be a name, which is calibrated apart, and 0 for the others."""
        self.sentence = np.searchsorted(self.starts, self.at, "right").astype(np.int32) - 1
        self.position = self.at - self.starts.astype(np.int32)[self.sentence]

    def glance(self) -> Array:
        """Score every target from its nearest neighbours."""
        blend = partial(_calibrated, calibration(self.language)["glance"])
        return by_blocks(blend, self.kind, self.raw_glance())

    def read(self, targets: Array, glanced: Array) -> Array:
        """Score the given targets from their whole sentences, and the glance's scores for them."""
        blend = partial(_calibrated, calibration(self.language)["read"])
        return by_blocks(blend, self.kind[targets], self.raw_read(targets), glanced)

    def raw_glance(self) -> Array:
        def score(at: Array, choosers: Array) -> Array:
            around = self.tokens[at[:, None] + np.arange(-_WINDOW, _WINDOW + 1)]
            return self._score("glance", self.vectors[around].reshape(len(at), -1), choosers)

        return by_blocks(score, self.at, self.chooser)

    def raw_read(self, targets: Array) -> Array:
        scores = np.empty((len(targets), MOST_FORMS), np.float32)
        # Longest first, so that the sentences still being read are always the first rows.
        owners = self.sentence[targets]
        order = np.lexsort((owners, -self.lengths[owners]))
        opens = np.diff(owners[order], prepend=-1) != 0
        sentences, row = owners[order][opens], opens.cumsum() - 1
        batch = self.lengths[sentences].cumsum() // _BLOCK
        edges = [0, *(np.flatnonzero(np.diff(batch)) + 1), len(sentences)] if len(batch) else []
        for first, last in pairwise(edges):
            part = slice(*np.searchsorted(row, (first, last)))
            chosen, rows = order[part], row[part] - first
            states = self._states(sentences[first:last], rows, self.position[targets[chosen]])
            scores[chosen] = self._score("read", states, self.chooser[targets[chosen]])
        return scores

    def _states(self, sentences: Array, rows: Array, positions: Array) -> Array:
        """Run the BiLSTM, with tokens packed step by step, and return its state at some."""
        lengths = self.lengths[sentences]
        alive = np.arange(lengths[0])[:, None] < lengths
        step, row = alive.nonzero()
        sizes = alive.sum(1)
        offsets = sizes.cumsum() - sizes
        mirror = offsets[lengths[row] - 1 - step] + row
        words = self.vectors[self.tokens[self.starts[sentences][row] + step]]
        lower = _lstm(self.model, "lower", words, mirror, sizes.tolist())
        upper = _lstm(self.model, "upper", lower, mirror, sizes.tolist())
        wanted = offsets[positions] + rows
        return np.concatenate([upper[wanted] + lower[wanted], words[wanted]], 1)

    def _score(self, head: str, inputs: Array, choosers: Array) -> Array:
        model = self.model
        hidden = np.maximum(inputs @ model[f"{head}.hidden"] + model[f"{head}.hidden.bias"], 0)
        summary = hidden @ model[f"{head}.out"] + model[f"{head}.out.bias"]
        scores = np.einsum("nfc,nc->nf", self.forms[choosers], summary)
        return normalised(np.where(self.absent[choosers], -np.inf, scores))


def by_blocks(function: Callable[..., Array], *arrays: Array) -> Array:
    """Apply a row-wise function to `_BLOCK` rows at a time, to keep its temporary arrays small."""
    first = function(*(rows[:_BLOCK] for rows in arrays))
    result = np.empty((len(arrays[0]), *first.shape[1:]), first.dtype)
    result[:_BLOCK] = first
    for at in range(_BLOCK, len(result), _BLOCK):
        result[at : at + _BLOCK] = function(*(rows[at : at + _BLOCK] for rows in arrays))
    return result


def normalised(scores: Array) -> Array:
    """Turn each row of scores into log probabilities."""
    scores = np.asfortranarray(scores)  # It makes this function two to four times as fast.
    shifted = scores - scores.max(1, keepdims=True)
    logs: Array = np.maximum(shifted - np.log(np.exp(shifted).sum(1, keepdims=True)), ABSENT)
    return logs


def evidence(*scores: Array) -> Array:
    """Stack what calibration weighs for each form: the scores, and whether it has accents."""
    marked = np.broadcast_to(np.arange(MOST_FORMS) > 0, scores[0].shape)
    return np.stack([*scores, marked], 2, dtype=np.float32)


def _calibrated(factors: Array, kind: Array, *scores: Array) -> Array:
    blended = (evidence(*scores) @ factors[kind][:, :, None])[:, :, 0]
    return normalised(np.where(scores[0] > ABSENT, blended, -np.inf))


def _lstm(
    model: dict[str, Array], layer: str, inputs: Array, mirror: Array, sizes: list[int]
) -> Array:
    """Run one layer in both directions at once; `mirror` reverses each packed sentence."""
    recurrent = model[f"{layer}.state"]
    width = recurrent.shape[1]
    gates = np.stack([inputs, inputs[mirror]]) @ model[f"{layer}.input"]
    gates += model[f"{layer}.bias"][:, None]
    # One tanh serves all four gates, since sigmoid(x) = (tanh(x / 2) + 1) / 2.
    halves = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), width)
    shift = 1 - halves
    outputs = np.empty((2, len(inputs), width), np.float32)
    state = cell = np.zeros((2, sizes[0], width), np.float32)
    at = 0
    for size in sizes:
        now = state[:, :size] @ recurrent
        now += gates[:, at : at + size]
        now *= halves
        np.tanh(now, out=now)
        now *= halves
        now += shift
        cell = cell[:, :size] * now[..., width : 2 * width]
        cell += now[..., :width] * now[..., 2 * width : 3 * width]
        state = np.multiply(np.tanh(cell), now[..., 3 * width :], out=outputs[:, at : at + size])
        at += size
    return np.concatenate([outputs[0], outputs[1][mirror]], 1)


def _embed(language: Language, words: list[Word]) -> None:
    """Give each word its vector, and its forms theirs if the model must choose among them."""
    inputs, candidates = [], []
    choosers: dict[Word, int] = {}
    for word in words:
        inputs.append(token_features(word.text, word.shape, word.entry))
        if word.entry and word.has_choice():
            choosers[word] = len(choosers)
            forms = [form_features(form, word.shape, word.entry) for form in word.entry.forms]
            candidates += (forms + [[]] * MOST_FORMS)[:MOST_FORMS]
    choices = _sums(language, "candidates", candidates, FORM_FEATURES)
    for word, vector in zip(words, _sums(language, "inputs", inputs, TOKEN_FEATURES), strict=True):
        first = MOST_FORMS * choosers.get(word, len(choosers))
        word.vectors = vector.tobytes(), choices[first : first + MOST_FORMS].tobytes()


def _sums(language: Language, table: str, features: list[list[str]], width: int) -> Array:
    """Add up the 8-bit vectors of each list of features, which has `width` names at most."""
    number = numbering(language, table)
    numbers = [[*map(number, names), *[-1] * (width - len(names))] for names in features]
    vectors, scales = weights(language)[table], weights(language)[f"{table}.scale"][:, 0]
    rows = np.array(numbers, np.int32).reshape(-1, width)
    sums: Array = (scales[rows][:, None] @ vectors[rows])[:, 0]
    return sums


def _matrix(rows: Iterable[bytes], *shape: int) -> Array:
    return np.frombuffer(b"".join(rows), np.float32).reshape(-1, *shape)
