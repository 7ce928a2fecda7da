"""What the ledger knows of the secrets that scanners found: enough to find each in a text again.

A secret's *mark* is its length and 16 bits of its hash, which is too little to guess it by.
"""

import re
from collections.abc import Collection, Iterator
from hashlib import sha256

TOKEN = re.compile(r"""[^\s"'`,;()<>\[\]{}]{4,}""")
DISTINCTIVE = 12
"""Characters. A secret this long is no coincidence when another text holds it too."""
ALL_MARKS = "secret marks"
"""The note with the marks of all distinctive secrets."""


def file_key(stored: str) -> str:
    """That of the note on a file that held secrets when last scanned: their marks, by scanner."""
    return f"secrets in:{stored}"


def mark(secret: str) -> str:
    return f"{len(secret)}:{sha256(secret.encode(errors='replace')).hexdigest()[:4]}"


def found_again(text: str, marks: Collection[str]) -> set[str]:
    lengths = {int(known.partition(":")[0]) for known in marks}
    values = _values(text, lengths) if marks else ()
    return {value for value in values if mark(value) in marks}


def _values(text: str, lengths: Collection[int]) -> Iterator[str]:
    """Each token of such a length, and each end of one that follows `=` or `:`."""
    for token in set(TOKEN.findall(text)):
        for length in lengths:
            if length == len(token) or token[-length - 1 : -length] in ("=", ":"):
                yield token[-length:]
