"""What the auditor is given, and what it answers."""

from collections.abc import Container, Sequence
from typing import Literal, NamedTuple

from segue.prose.passage import Passage

Verdict = Literal["FIX", "REVIEW", "SKIP"]

JUDGED_RIGHT = "judged-right"
"""The rule of an ambiguous word that is listed only because every one was asked for."""


class DictionaryError(Exception):
    """A Hunspell dictionary is missing or can't be read."""


class Policy(NamedTuple):
    """A project's settings for the auditor."""

    ignore: frozenset[str] = frozenset()
    """Words that are right as typed, in any letter case."""
    words: frozenset[str] = frozenset()
    """Correct spellings that the lexicon lacks."""
    always_ask: frozenset[str] = frozenset({"esta", "continua", "secretaria"})
    dictionary: str | None = None
    """Absolute path of a Hunspell `.dic` file, beside its `.aff`, to use in place of the built-in
    Portuguese one, or of the first language's when Portuguese is off."""
    variant: Literal["pt-BR", "pt-PT"] = "pt-BR"
    languages: tuple[str, ...] = ("pt-BR",)


class Text(NamedTuple):
    """One document. `language` is the BCP 47 tag that its path or its header declares."""

    passages: Sequence[Passage]
    language: str | None = None
    review_all: bool = False
    identifiers: Container[str] = frozenset()
    """The names, in lower case, that the document's own code uses."""
    language_is_default: bool = False
    """Whether `language` may have been left by a template."""

    def tag_of(self, passage: int) -> str | None:
        """Return the language that is declared for a passage."""
        return self.passages[passage].language or self.language


class RankedSpelling(NamedTuple):
    """A spelling in the word's own letter case, and the probability that it was meant."""

    text: str
    p: float


class Judgement(NamedTuple):
    """The verdict on the word at `start` in a passage; `sentence` is a range in that passage."""

    passage: int
    start: int
    word: str
    verdict: Verdict
    rule: str
    candidates: tuple[RankedSpelling, ...]
    sentence: tuple[int, int]


class Assessment(NamedTuple):
    """A document's judgements, in reading order."""

    judgements: list[Judgement]
    words: int
    judged_right: int
    """Ambiguous words that are not listed."""
    foreign: bool
    """Whether the whole document was left alone as being in another language."""
    unaudited: str | None
    """The tag of a language that is off, if passages in it have plainly lost their accents."""
