"""Train the context model on one core and write its weights into the package.

python -m training.train LANGUAGE CORPUS [--epochs N]
"""

import json
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from marisa_trie import Trie
from torch import Tensor, nn
from torch.nn import functional

from training import corpus
from training.examples import CLASSES, Examples, load
from training.optimisers import Muon, Table

WINDOW = 2
BATCH_TOKENS = 1400
HIDE, DROP = 0.15, 0.22
"""The shares of a token's features, and of units, that a training step goes without."""
DECAY = 0.03
LEVELS = 31
"""A feature's vector is stored as whole numbers up to this. Few levels keep the wheel small."""


class Network(nn.Module):
    """Two readers over shared tables: a glance at five tokens, and a BiLSTM over the sentence."""

    def __init__(self, examples: Examples, width: int) -> None:
        super().__init__()
        self.width, choice = width, width * 2 // 3
        self.inputs = Table(len(examples.input_names), width)
        self.candidates = Table(len(examples.candidate_names), choice)
        self.lower = nn.LSTM(width, width, bidirectional=True)
        self.upper = nn.LSTM(2 * width, width, bidirectional=True)
        self.read = _head(3 * width, width * 5 // 3, choice)
        self.glance = _head((2 * WINDOW + 1) * width, width, choice)
        self.next, self.previous = nn.Linear(width, CLASSES), nn.Linear(width, CLASSES)

    def forward(self, examples: Examples, tokens: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        """Return both readers' losses on `tokens` (time by sentence), and the neighbour loss."""
        steps, count = tokens.shape
        features = torch.from_numpy(examples.inputs[tokens.ravel()]).long()
        if self.training:
            # Hiding features teaches the others to stand in for them, as for an unseen word.
            features[torch.rand(features.shape) < HIDE] = 0
        words = self._drop(self.inputs(features).view(steps, count, -1))
        lower = self.lower(words)[0]
        upper = self.upper(self._drop(lower))[0] + lower

        step, sentence = np.nonzero(examples.answers[tokens] >= 0)
        types, which = np.unique(tokens[step, sentence], return_inverse=True)
        features = torch.from_numpy(examples.candidates[types]).long()
        absent = (features == 0).all(2)[which]
        if self.training:
            features[torch.rand(len(features)) < 0.2, :, :2] = 0
        forms = self.candidates(features.flatten(0, 1)).view(*features.shape[:2], -1)
        forms = forms.index_select(0, torch.from_numpy(which))
        answers = torch.from_numpy(examples.answers[tokens[step, sentence]])

        def loss(summary: Tensor) -> Tensor:
            scores = (forms * summary[:, None]).sum(2).masked_fill(absent, -1e4)
            return functional.cross_entropy(scores, answers, reduction="sum")

        at = torch.from_numpy(step * count + sentence)
        state = torch.cat([upper, words], 2).flatten(0, 1).index_select(0, at)
        padded = functional.pad(words, (0, 0, 0, 0, WINDOW, WINDOW)).flatten(0, 1)
        around = (at[:, None] + count * torch.arange(2 * WINDOW + 1)).ravel()
        window = padded.index_select(0, around).view(len(at), -1)

        classes = torch.from_numpy(examples.classes[tokens])
        neighbours = sum(
            functional.cross_entropy(head(half).flatten(0, 1), wanted.ravel(), reduction="sum")
            for head, half, wanted in (
                (self.next, lower[:-1, :, : self.width], classes[1:]),
                (self.previous, lower[1:, :, self.width :], classes[:-1]),
            )
        )
        return loss(self.read(self._drop(state))), loss(self.glance(window)), neighbours

    def _drop(self, values: Tensor) -> Tensor:
        """Dropout, with one mask for all of a sentence's tokens."""
        if not self.training:
            return values
        return values * ((torch.rand(values.shape[-2:]) > DROP) / (1 - DROP))


def _head(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def batches(examples: Examples, chosen: np.ndarray) -> Iterator[np.ndarray]:
    """Group sentences of one length, so that nothing needs padding."""
    starts, lengths = examples.spans[chosen].T
    for length in np.unique(lengths):
        group = starts[lengths == length]
        for part in np.array_split(group, -(-len(group) * length // BATCH_TOKENS)):
            tokens = examples.tokens[part + np.arange(length)[:, None]]
            if (examples.answers[tokens] >= 0).any():
                yield tokens


def epoch(examples: Examples, chance: np.random.Generator) -> list[np.ndarray]:
    """Draw each sentence about as often as its source's weight says."""
    repeats = (examples.weights + chance.random(len(examples.weights))).astype(int)
    chosen = np.arange(len(repeats)).repeat(repeats * ~examples.held_out)
    drawn = list(batches(examples, chance.permutation(chosen)))
    return [drawn[at] for at in chance.permutation(len(drawn))]


def held_out_loss(network: Network, examples: Examples) -> str:
    chosen = np.flatnonzero(examples.held_out & (examples.weights > 0.8))
    totals = np.zeros(3)
    network.eval()
    with torch.no_grad():
        for tokens in batches(examples, chosen):
            totals += [*network(examples, tokens)[:2], (examples.answers[tokens] >= 0).sum()]
    network.train()
    return f"read {totals[0] / totals[2]:.4f}, glance {totals[1] / totals[2]:.4f}"


def train(network: Network, examples: Examples, epochs: int, folder: Path) -> None:
    """Train, and write the weights after each epoch."""
    chance = np.random.default_rng(0)
    inner = network.lower, network.upper, network.read, network.glance
    muon = Muon([tensor for part in inner for tensor in part.parameters() if tensor.ndim == 2])
    others = [tensor for tensor in network.parameters() if tensor not in muon.momenta]
    optimiser = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=DECAY, fused=True)
    began = time.monotonic()
    for number in range(epochs):
        drawn = epoch(examples, chance)
        for at, tokens in enumerate(drawn):
            done = (number + at / len(drawn)) / epochs
            pace = min(done * 200 + 0.01, 1, (1 - done) / 0.7)
            optimiser.param_groups[0]["lr"] = 3e-3 * pace
            read, glance, neighbours = network(examples, tokens)
            network.zero_grad()
            ((read + 0.3 * glance + 0.12 * neighbours) / 400).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimiser.step()
            muon.step(4e-3 * pace, DECAY)
            network.inputs.step(0.07 * pace)
            network.candidates.step(0.04 * pace)
            if at % 1000 == 999:
                minutes = (time.monotonic() - began) / 60
                print(
                    f"{done:.0%}, {minutes:.1f} min: {held_out_loss(network, examples)}", flush=True
                )
        export(network, examples, folder)
    print(f"held-out loss: {held_out_loss(network, examples)}")


def export(network: Network, examples: Examples, folder: Path) -> None:
    """Write the files that `segue.accents.network` maps into memory."""
    arrays = {name: value.numpy() for name, value in network.state_dict().items()}
    kept = {}
    for name in ("read", "glance"):
        for layer, part in (("0", "hidden"), ("2", "out")):
            kept[f"{name}.{part}"] = arrays[f"{name}.{layer}.weight"].T
            kept[f"{name}.{part}.bias"] = arrays[f"{name}.{layer}.bias"]
    for name in ("lower", "upper"):
        for part, sources in (
            ("input", ["weight_ih"]),
            ("state", ["weight_hh"]),
            ("bias", ["bias_ih", "bias_hh"]),
        ):
            kept[f"{name}.{part}"] = np.stack(
                [sum(arrays[f"{name}.{s}_l0{way}"].T for s in sources) for way in ("", "_reverse")]
            )
    for name, table, names in (
        ("inputs", network.inputs, examples.input_names),
        ("candidates", network.candidates, examples.candidate_names),
    ):
        trie = Trie(names)
        trie.save(str(folder / f"{name}.marisa"))
        # Row N belongs to the trie's key N, and the last row, all zeros, to unknown features.
        vectors = table.vectors.numpy()[[*(np.argsort([trie[n] for n in names]) + 1), 0]]
        scale = np.abs(vectors).max(1, keepdims=True) / LEVELS
        kept[name] = np.round(vectors / np.maximum(scale, 1e-12)).astype(np.int8)
        kept[f"{name}.scale"] = scale

    layout = {}
    with (folder / "weights.bin").open("wb") as file:
        for name, values in kept.items():
            layout[name] = [file.tell(), values.dtype.str, values.shape]
            file.write(values.tobytes() + bytes(-values.nbytes % 64))
    (folder / "weights.json").write_text(json.dumps({"version": 1, "arrays": layout}) + "\n")


def main() -> None:
    parser = corpus.options(__doc__)
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--output", type=Path, help="a folder, in place of the language's own")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    recipe = options.recipe
    examples = load(recipe, options.corpus)
    network = Network(examples, recipe.width)
    train(network, examples, options.epochs, options.output or recipe.language.folder)


if __name__ == "__main__":
    main()
