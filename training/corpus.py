"""A language's recipe for training, and the lines of its training text."""

import argparse
import lzma
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from segue.accents.language import Language, codes

_ACCENTED = re.compile(r"\b[^\W\d_]*[À-ÿ][^\W\d_]*")


@dataclass(frozen=True, eq=False)
class Recipe:
    """How a language's data is built. Each module of `training.languages` has a `RECIPE`."""

    language: Language
    dictionary: str
    """The name of its Hunspell dictionary."""
    forms: Callable[[Path], dict[str, str]]
    """Map each lower-case form of that dictionary to its tags: see `training.expand`."""
    weights: dict[str, float]
    """How often an epoch sees each source."""
    respell: Callable[[str], str] = lambda word: word
    """Return an accented word of the corpus as it is written today."""
    width: int = 64
    """The size of a word's vector and of the network's state."""


def options(description: str | None) -> argparse.ArgumentParser:
    """Return the arguments that every step takes."""

    def recipe(code: str) -> Recipe:
        return import_module(f"training.languages.{code}").RECIPE

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("recipe", type=recipe, metavar="LANGUAGE", help=", ".join(codes()))
    parser.add_argument("corpus", type=Path, help="folder of SOURCE.txt.xz files")
    return parser


def lines(recipe: Recipe, folder: Path, source: str, *, held_out: bool = False) -> Iterator[str]:
    """Yield a source's distinct lines: those to train on, or the 3% kept for calibration."""
    with lzma.open(folder / f"{source}.txt.xz", "rt", encoding="utf-8") as file:
        for line in dict.fromkeys(map(str.strip, file)):
            if (zlib.crc32(line.encode()) % 100 < 3) == held_out:
                text = unicodedata.normalize("NFC", line)
                yield _ACCENTED.sub(lambda word: recipe.respell(word[0]), text)
