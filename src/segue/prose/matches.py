"""The text that a file's own code compares or searches for, and the words that it therefore binds.

Accents on such a word in a string or a template would make the comparison fail.
"""

import re
from itertools import pairwise

from segue.prose.folding import fold

_TERM = re.compile(r"\\[a-zA-Z]|(\w++)")  # In a pattern, "\b" is no part of the next word.


class Matches:
    """Shared by a file and the code embedded in it."""

    def __init__(self) -> None:
        self.keys: set[str] = set()
        """Every folded string that is compared, or that names something to a machine."""
        self._compared: set[str] = set()
        self._answers: set[str] = set()
        self._searched: set[str] = set()
        self._pairs: set[tuple[str, str]] = set()

    def add(self, folded: str, use: str) -> None:
        """Note a string that is "compared", "searched" for, or else used by a machine."""
        self.keys.add(folded)
        self._answers.add(folded.lower())
        if use not in ("compared", "searched"):
            return
        self._compared.add(folded)
        for choice in folded.split("|"):
            terms = _terms(choice)
            self._pairs.update(pairwise(terms))
            if use == "searched" and len(terms) == 1:
                self._searched.update(terms)

    def words_in(self, text: str, prompt: bool) -> frozenset[str]:
        """The words of a passage that are matched, folded and in lower case."""
        if not self.keys:
            return frozenset()
        folded = fold(text).strip()
        terms = _terms(folded)
        if folded in self._compared:
            return frozenset(terms)
        found = {term for pair in self._pairs.intersection(pairwise(terms)) for term in pair}
        found |= self._searched.intersection(terms)
        return frozenset(found | self._answers.intersection(terms) if prompt else found)


def _terms(folded: str) -> list[str]:
    return [term for term in _TERM.findall(folded.lower()) if term]
