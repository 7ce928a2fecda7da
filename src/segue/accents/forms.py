"""The values that describe a word: its spellings, the evidence for them, and how it was typed."""

from collections.abc import Hashable
from typing import Literal, NamedTuple, Protocol

Listing = Literal["w", "n", "s"]
"""How a form is listed: as a word, only as a name, or only as a verb's stem (`fazê`)."""

Standing = Literal["word", "name", "seen", "regular", "none"]
"""Why a form is a candidate: the dictionary has it as a word or as a name, it is in use, it
follows a regular ending, or it is merely what was typed."""

Shape = Literal["lower", "title", "upper", "other"]

State = Literal["right", "kept", "dropped", "ambiguous", "mismarked", "skipped"]
"""`kept` and `dropped` are words of one spelling, typed with and without their accents."""


class Use(NamedTuple):
    """The evidence for one spelling."""

    zipf: float = 0.0
    """Log10 of its uses per billion words of general text, misspellings included."""
    lower: int = 0
    """Uses in the training corpus, in lower case."""
    capital: int = 0
    """Uses there with a capital in mid-sentence."""
    tag: str = ""
    """Its parts of speech, as far as the dictionary's affix flags reveal them."""


class Form(NamedTuple):
    """A lower-case spelling and the evidence for it."""

    text: str
    standing: Standing
    use: Use


class Entry(NamedTuple):
    """A key's forms, the bare one first. `certain` is the only thing that it can stand for."""

    key: str
    forms: tuple[Form, ...]
    languages: tuple[float, ...]
    certain: Form | None

    def is_word(self) -> bool:
        """Whether the dictionary has any of the forms as a common word."""
        return any(form.standing == "word" for form in self.forms)


class Word:
    """A distinct token. `skip` names the rule under which it is reported when left alone."""

    __slots__ = "entry", "scores", "shape", "skip", "state", "text", "vectors"

    def __init__(
        self,
        text: str,
        shape: Shape,
        entry: Entry | None = None,
        state: State = "right",
        scores: int = 0,
        skip: str | None = None,
    ) -> None:
        self.text, self.shape, self.entry = text, shape, entry
        self.state, self.scores, self.skip = state, scores, skip
        self.vectors = b"", b""
        """Where the context model keeps this word's vector, and its forms' if it has a choice."""

    def has_choice(self) -> bool:
        """Whether the context model is asked which form was meant."""
        if self.state in ("dropped", "mismarked") and self.entry:
            lone = len(self.entry.forms) == 1 or (self.entry.certain and self.shape == "lower")
            return not lone
        return self.state == "ambiguous"

    def is_usual(self) -> bool:
        """Whether it is typed in a form that is a hundred times as common as any other."""
        forms = self.entry.forms if self.entry else ()
        counts = {form.text: form.use.lower for form in forms}
        return counts.pop(self.text.lower(), 0) > 100 * max([1, *counts.values()])


class Odds(NamedTuple):
    """The probability of each of a word's forms, and why it is listed, if it is."""

    forms: list[float]
    doubted: bool
    always: bool


class Dictionary(Hashable, Protocol):
    """A user's own dictionary, in place of the lexicon."""

    def spellings(self, key: str) -> set[str]: ...
