"""The names that a tool may have: those that every model's provider and every host accepts."""

import re
from collections.abc import Container
from unicodedata import combining, normalize

LONGEST = 64
VALID = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


def safe(text: str, merge_runs: bool = False, also: str = "") -> str:
    """`text` with `_` for each character that a name cannot hold, or for each run of them.

    A name can hold the characters in `also` too. Settings and records refer to tools by these
    names, so the result must stay as it is.
    """
    unfit = f"[^A-Za-z0-9_{also}-]"
    name = re.sub(f"{unfit}+" if merge_runs else unfit, "_", text)
    return name if VALID.match(name) else f"_{name}"


def unaccented(text: str) -> str:
    return "".join(letter for letter in normalize("NFKD", text) if not combining(letter))


def unused(name: str, taken: Container[str]) -> str:
    """`name`, with as many `_` after it as make it free."""
    while name in taken:
        name += "_"
    return name
