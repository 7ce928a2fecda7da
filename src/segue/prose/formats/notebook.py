"""Jupyter notebooks: Markdown cells, and code cells in a language that is read. Never outputs."""

import re
from dataclasses import dataclass, field
from functools import partial

from segue.prose import escapes
from segue.prose.draft import Draft
from segue.prose.folding import blank
from segue.prose.formats import json, reader_of
from segue.prose.parsed import ProseError
from segue.prose.pieces import Piece

_KERNELS = {"c#": "csharp"} | {
    name: name for name in ("python", "javascript", "typescript", "java", "kotlin", "go", "php")
}
# IPython's own lines: a magic, a shell command, a request for help.
_MAGIC = re.compile(r"(?m)^(?:[ \t]*+(?:[\w, ]++= ?)?([%!][a-zA-Z./].*+)|([\w.]++\?\??)\r?$)")
_OTHER_LANGUAGE = re.compile(r"\s*+%%(?!time|capture|prun)")


@dataclass
class _Cell:
    kind: str = ""
    source: list[Piece] = field(default_factory=list)


def read(draft: Draft) -> None:
    """Add the prose of the cells."""
    cells, kernel = _cells(draft)
    escape = escapes.style(draft)
    for cell in cells:
        if cell.source and cell.kind == "markdown":
            draft.embed(cell.source, reader_of("markdown"), escape=escape)
        elif cell.source and cell.kind == "code":
            try:
                draft.embed(cell.source, partial(_read_code, kernel), escape=escape)
            except ProseError as error:
                start, end = cell.source[0][1], cell.source[-1][2]
                draft.pass_over(start, end, f"a cell is {error.cause}", "Check it by hand")


def _cells(draft: Draft) -> tuple[list[_Cell], str]:
    cells: list[_Cell] = []
    kernel = "python"
    for path, start, end in json.by_path(draft):
        first, text = draft.folded[start], (start + 1, end - 1)
        match path:
            case ("cells",) if first == "{":
                cells.append(_Cell())
            case ("cells", "cell_type") if cells:
                cells[-1].kind = draft.folded[slice(*text)]
            case ("cells", "source") if cells and first == '"':
                cells[-1].source += [
                    ("\r" if draft.folded[a:b] == "\\r" else meaning, a, b)
                    for meaning, a, b in escapes.decode(draft, *text)
                ]
            case ("metadata", "kernelspec", "language") | ("metadata", "language_info", "name"):
                kernel = draft.folded[slice(*text)].lower()
            case ("worksheets",) if first == "[":
                remedy = "Convert it with jupyter nbconvert --to notebook"
                draft.pass_over(
                    start, len(draft.folded), "the notebook's format is too old", remedy
                )
    return cells, kernel


def _read_code(kernel: str, cell: Draft) -> None:
    cell.code.append(cell.folded)
    if kernel not in _KERNELS or _OTHER_LANGUAGE.match(cell.folded):
        raise cell.error(0, "in a language that is not read")
    magics = [(*found.span(found.lastindex or 0), "x") for found in _MAGIC.finditer(cell.folded)]
    cell.folded = re.sub(
        r"\A(\s*+)%%.*", lambda line: " " * len(line[0]), blank(cell.folded, magics)
    )
    reader_of(_KERNELS[kernel])(cell)
