"""Jupyter notebooks: Markdown cells, and code cells in a language that is read. Never outputs."""

import re
from dataclasses import dataclass, field
from functools import partial

from segue.prose.builder import ProseBuilder
from segue.prose.folding import blank
from segue.prose.formats import json, reader_of
from segue.prose.passage import ProseError
from segue.prose.pieces import Piece
from segue.prose.readers import escapes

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


def read(builder: ProseBuilder) -> None:
    """Add the prose of the cells."""
    cells, kernel = _cells(builder)
    escape = escapes.style(builder)
    for cell in cells:
        if cell.source and cell.kind == "markdown":
            builder.embed(cell.source, reader_of("markdown"), escape=escape)
        elif cell.source and cell.kind == "code":
            try:
                builder.embed(cell.source, partial(_read_code, kernel), escape=escape)
            except ProseError as error:
                start, end = cell.source[0][1], cell.source[-1][2]
                builder.pass_over(start, end, f"a cell is {error.cause}")


def _cells(builder: ProseBuilder) -> tuple[list[_Cell], str]:
    cells: list[_Cell] = []
    kernel = "python"
    for path, start, end in json.by_path(builder):
        first, text = builder.folded[start], (start + 1, end - 1)
        match path:
            case ("cells",) if first == "{":
                cells.append(_Cell())
            case ("cells", "cell_type") if cells:
                cells[-1].kind = builder.folded[slice(*text)]
            case ("cells", "source") if cells and first == '"':
                cells[-1].source += [
                    ("\r" if builder.folded[left:right] == "\\r" else meaning, left, right)
                    for meaning, left, right in escapes.decode(builder, *text)
                ]
            case ("metadata", "kernelspec", "language") | ("metadata", "language_info", "name"):
                kernel = builder.folded[slice(*text)].lower()
            case ("worksheets",) if first == "[":
                cause = "the notebook's format is too old"
                remedy = "Convert it with jupyter nbconvert --to notebook"
                builder.pass_over(start, len(builder.folded), cause, remedy)
    return cells, kernel


def _read_code(kernel: str, cell: ProseBuilder) -> None:
    cell.code.append(cell.folded)
    if kernel not in _KERNELS or _OTHER_LANGUAGE.match(cell.folded):
        raise cell.error(0, "in a language that is not read")
    magics = [(*found.span(found.lastindex or 0), "x") for found in _MAGIC.finditer(cell.folded)]
    folded = blank(cell.folded, magics)
    cell.folded = re.sub(r"\A\s*+%%.*", lambda line: " " * len(line[0]), folded)
    reader_of(_KERNELS[kernel])(cell)
