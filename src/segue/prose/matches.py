"""The text that a file's own code compares or searches for, and the words that it therefore binds.

Accents on such a word in a string or a template would make the comparison fail.
"""

import re
from itertools import pairwise

from segue.prose.folding import fold
from segue.prose.passage import Passage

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

    def applied_to(self, passage: Passage, prompt: bool) -> Passage:
        """The passage with its matched words as `keys`. A match makes all of it uncertain.

        An answer that a `prompt` asks for binds only that word.
        """
        if not self.keys or passage.role == "prose":
            return passage
        folded = fold(passage.text).strip()
        terms = _terms(folded)
        found = {term for pair in self._pairs.intersection(pairwise(terms)) for term in pair}
        found.update(terms if folded in self._compared else self._searched.intersection(terms))
        if found and passage.kind not in ("key", "data"):
            passage = passage._replace(kind="literal")
        if prompt:
            found |= self._answers.intersection(terms)
        return passage._replace(keys=frozenset(found))


def _terms(folded: str) -> list[str]:
    return [term for term in _TERM.findall(folded.lower()) if term]
