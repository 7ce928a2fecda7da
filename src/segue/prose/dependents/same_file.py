"""Holds back the words of a file's strings and templates that its own code may match."""

import re
from itertools import pairwise

from segue.prose.dependents.uses import Use
from segue.prose.folding import fold
from segue.prose.passage import Passage

_TERM = re.compile(r"\\[a-zA-Z]|(\w++)")  # In a pattern, "\b" is no part of the next word.


class Matchers:
    """The folded strings that a file's code, and the code embedded in it, does not display."""

    def __init__(self) -> None:
        self.texts: set[str] = set()
        self._lowered: set[str] = set()
        self._compared: set[str] = set()
        self._sought_words: set[str] = set()
        self._word_pairs: set[tuple[str, str]] = set()

    def add(self, folded: str, use: Use) -> None:
        self.texts.add(folded)
        self._lowered.add(folded.lower())
        if use < Use.EQUALLED:
            return
        self._compared.add(folded)
        for choice in folded.split("|"):
            terms = _terms(choice)
            self._word_pairs.update(pairwise(terms))
            if use == Use.SOUGHT and len(terms) == 1:
                self._sought_words.update(terms)

    def applied_to(self, passage: Passage, prompt: bool) -> Passage:
        """The passage with its matched words as `keys`. Any match makes it a `literal`.

        If it is a `prompt`, the answers that the code knows are keys too, but do not make it one.
        """
        if not self.texts or passage.role == "prose":
            return passage
        folded = fold(passage.text).strip()
        terms = _terms(folded)
        keys = {term for pair in self._word_pairs.intersection(pairwise(terms)) for term in pair}
        keys.update(terms if folded in self._compared else self._sought_words.intersection(terms))
        if keys and passage.kind not in ("key", "data"):
            passage = passage._replace(kind="literal")
        if prompt:
            keys |= self._lowered.intersection(terms)
        return passage._replace(keys=frozenset(keys))


def _terms(folded: str) -> list[str]:
    return [term for term in _TERM.findall(folded.lower()) if term]
