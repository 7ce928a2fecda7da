"""Reads comments and docstrings as prose, except for directives, code and documented names."""

import re
from collections.abc import Iterable, Iterator

from segue.prose.builder import ProseBuilder
from segue.prose.folding import fold
from segue.prose.passage import MASK
from segue.prose.pieces import Escape, cut, text_of
from segue.prose.readers import lines

_MARGIN = re.compile(r"[ \t]*+(?://++!?|/\*++!?|\*++(?=\s|$)|#++:?(?!!))?")
_DIRECTIVE = re.compile(
    r"""\s*+(?: (?:eslint|tslint|jshint|jscs|prettier|biome|deno|istanbul|c8|v8|stylelint|oxlint
                  |globals?|exported|noqa|nosec|noinspection|pragma|cspell|codespell|spell-checker)\b
              | (?:type|pylint|pyright|mypy|ruff|flake8|fmt|isort|vim?|coding|cython):
              | (?:go|nolint|lint|phpcs|ignore_for_file|coverage|swagger): | ignore:\ \w+_ | \+build
              | (?:ktlint|ReSharper|NOSONAR|CHECKSTYLE|export\ \w++\s*+$|language=)
              | @(?:package|subpackage|category|uses|link|mixin|covers|group|dataProvider|depends
                   |since|version|sample|Router|Tags|ID|Param|Success|Failure|phpstan|psalm)\b
              | webpack[A-Z] | -\*- | <(?!(?:summary|param|returns|remarks|value|exception|para
                                           |typeparam|description|p|li|b)[\s>])\w
              | [\#@]\ ?source(?:Mapping)?URL
              | @(?:ts-|jsx|flow|author|import|module|namespace|memberof|name|alias|see|type\b
                   |default)
              | :(?:r?type|vartype|meta)\b | \S++(?<=[,;])\s*+$ | \S++(?<=:)\ \S++(?<=;)\s*+$ )""",
    re.VERBOSE,
)
_DOCUMENTED_NAME = re.compile(
    r"""\s*+(?: @(?:param|arg|argument|prop|property|typedef|template|callback|member|var|event
                  |class|function|method|extends|augments|implements|throws|exception)\b
                \s*+(?:\{.{0,200}\}\s++)?(?:\[[^\]]*+\]|\S++)(?:\ -)?
              | @returns?\ \??[A-Z]\w*+(?=[\[<|\\]|\s*+$)\S*+
              | @\w++(?:\s++\{[^{}]*+\})?
              | \w++(?:,\ \w++)++\ :\ .*+
              | :\w++[^:`]{0,80}+:(?!`)
              | (?:[-*]\ )?(?P<name>\*{0,2}\w++)
                (?:\ ?\([^()]*+\))?(?:\ :\ .*+|:(?=\s|$)|\ --?\ |\s*+$) )""",
    re.VERBOSE,
)


# Go runs an example, and compares what it prints with the comment under "Output:".
_OPENS_CODE = re.compile(r"\s*+(?:@example|(?:Unordered o|O)utput:|<(?:pre|code)\b(?!.*</))")
_ENDS_CODE = re.compile(r"\s*+@|.*</(?:pre|code)>")
_ANNOTATION = re.compile(r"\s*+@[A-Z][\w\\]*+\(")


def add_comments(
    builder: ProseBuilder, spans: list[tuple[int, int]], names: set[str], references: str
) -> None:
    """Add a file's comments. Those on consecutive lines form paragraphs.

    `references` matches how the language's comments refer to a name.
    """
    reference = re.compile(references)
    run: list[lines.Line] = []
    done = 0
    for start, end in spans:
        gap = builder.folded[done:start]
        if gap.strip() or gap.count("\n") > 1:
            add_documentation(builder, run, names)
            run = []
        done = end
        if builder.folded.startswith("/*", start):
            end = start + len(builder.folded[start : end - 1].rstrip("*"))
        for first, last in lines.split(builder, start, end):
            margin = _MARGIN.match(builder.folded, first, last)
            first = margin.end() if margin else first
            found = reference.finditer(builder.folded[first:last])
            # A group is a bare word, which is a reference only if the file has such a name.
            holes = [
                (*name.span(), MASK) for name in found if not name.lastindex or name[1] in names
            ]
            run.append(cut([builder.piece(first, last)], holes))
    add_documentation(builder, run, names)


def add_documentation(
    builder: ProseBuilder, text: Iterable[lines.Line], names: set[str], escape: Escape | None = None
) -> None:
    """Add lines that document code in which `names` are identifiers."""
    builder.role = "prose"
    lines.add_paragraphs(builder, _prose(builder, text, names), escape=escape)


def _prose(
    builder: ProseBuilder, text: Iterable[lines.Line], names: set[str]
) -> Iterator[lines.Line]:
    example = False
    for line in text:
        line, content = text_of(line)
        folded = fold(content)
        ended = example and _ENDS_CODE.match(folded)
        example = bool(_OPENS_CODE.match(folded)) or (example and not ended)
        head = _DOCUMENTED_NAME.match(folded)
        name = head and head["name"]
        if example or (ended and "</" in folded) or _DIRECTIVE.match(folded):
            builder.masked += 1
            yield []
        elif _ANNOTATION.match(folded):
            yield line  # It is passed on as code, so that its open brackets cover the next lines.
        elif head and (
            not name or name in names or (name.islower() and folded[:2] == "  " and ":" in head[0])
        ):
            # What follows the name is judged as a line of its own, unless the whole is code.
            yield []
            yield line if name and lines.is_code(folded.strip()) else lines.drop(line, head.end())
        else:
            yield line
