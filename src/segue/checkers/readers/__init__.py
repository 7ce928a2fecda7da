"""What programs print, as `Diagnostic`s. Each module here has `read(printed)` for one format."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeVar

import msgspec

T = TypeVar("T")

Unit = Literal["points", "utf16", "bytes", "javascript", "unknown"]
"""What a program counts in. `javascript` is UTF-16, with two more characters that end a line."""


class Region(NamedTuple):
    """By lines and columns from 1 or, with no `line`, by offsets from 0 in the two columns."""

    line: int | None = None
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None
    unit: Unit = "points"
    word: str = ""
    """In place of columns: the text that it covers on its line."""


Fix = Sequence[tuple[Region, str]]
LINE_BREAK = "\0"
"""In the text of a fix, whichever line break its file has."""


class Diagnostic(NamedTuple):
    """`paths` are the ways to read the path that was printed; none, if it has no file."""

    paths: Sequence[str]
    rule: str
    message: str
    region: Region = Region()
    severity: str = "error"
    fixes: Sequence[Fix] = ()
    is_safe: bool = False
    """Whether the program would itself apply its one fix."""
    state: Literal["found", "suppressed", "clean", "ignored"] = "found"
    """`clean` only says that the file was read. If any does, a file with no diagnostic was not."""
    is_secret: bool = False
    stops: bool = False
    """Whether it kept the program from judging the rest, whatever its rule."""
    cell: int | None = None
    """In a notebook, the cell from 1 in which `region` lies."""
    output: str = ""
    """All that a failed run printed."""


class Printed(NamedTuple):
    """`report` is the file that the program was told to write, or else its standard output."""

    report: str
    errors: str
    patterns: Sequence[str] = ()
    columns: Unit = "points"


class Unreadable(Exception):
    """The output shows that the program did not finish. Its text reads on from "it"."""


def from_json(text: str, kind: type[T], what: str) -> T:
    try:
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        problem = f"no {what} ({error})" if text.strip() else "nothing"
        raise Unreadable(f"printed {problem}") from None
