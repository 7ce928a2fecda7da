"""Hides from the CommonMark parser what Markdown's dialects add to it.

HTML and JSX tags, template tags, formulas, MDX statements and admonition keywords are overwritten
in the folded text and returned as `Hidden` ranges. Offsets never move: even a line is dedented by
shifting its indentation to the end of the line before.
"""

import re
from typing import Literal, NamedTuple

from segue.prose.anchors import slug
from segue.prose.builder import ProseBuilder
from segue.prose.folding import blank
from segue.prose.readers.embedded import Scanner
from segue.prose.readers.lines import alone, bracket_balance
from segue.prose.readers.markup import ELEMENTS, Tag

_START = re.compile(
    r"""[\n`<{$\\\[](?:
      (?<=\n)(?P<indent>[ \t]*+)(?:
          (?P<bullet>(?:[-+*]|\d{1,9}[.)])[ \t]++)?(?P<fence>```++(?![^\n`]*+`)|~~~++)
        | (?P<aside>(?:!!!|\?\?\?\+?)\ *+[\w-][\w -]*+|===[!+]?\ (?="))
        | (?P<keyword>(?::::++|///++)[ \t]*+(?:[\w.-]++[ \t]*+\|?)?|(?:-+8<-+|\*\[)[^\n]*+)
        | (?P<callout>(?:>[ \t]*+)++(?=\[![\w-]++\])) | (?P<definition>:(?=[ \t]))
        | (?P<module>(?:import|export)\ ) )
    | (?<=`)(?P<code>`*+)
    | (?<=\\)(?P<escape>[^\n(\[b])
    | (?<=\[)(?P<wiki>\[[^\[\]\n]*+\]\])
    | (?<=\$)\$ | (?<=[<{\\])
    )""",
    re.VERBOSE,
)
_BLANK_LINE = r"\n[ \t\r]*+\n"
_MODULE = r"""import (?:["'{*]|\w+(?:,| from\b))|export (?:const|default|function|let|\{)"""
_LONGEST_CODE_SPAN = 2000


class Hidden(NamedTuple):
    """A range that is not Markdown. The role "title" makes the rest of its line a title."""

    start: int
    end: int
    role: Literal["mask", "break", "title", "skip", "open", "close"]
    tag: Tag | None = None


class Dialects:
    """One pass over a document. `folded` is then plain CommonMark, and `hidden` are in order."""

    def __init__(self, builder: ProseBuilder, start: int, mdx: bool) -> None:
        self._builder = builder
        self._mdx = mdx
        self.hidden: list[Hidden] = []
        self._blanks: list[tuple[int, int, str]] = []
        self._asides: set[int] = set()
        """Where each admonition with an indented body starts."""
        self._text = " " * start + builder.folded[start:] + "\n"
        self._scanner = Scanner(self._text)
        first = _START.match("\n" + self._text[start : start + 1000])
        at = self._line(first, start - 1) if first else start
        while found := _START.search(self._text, at):
            at = self._line(found, 0) if found["indent"] is not None else self._inline(found)
        if start:
            self._blanks.insert(0, (start - 1, start, "\n"))
        self.folded = self._dedent(blank(self._text, self._blanks))

    def _hide(self, span: Hidden) -> int:
        self.hidden.append(span)
        self._blanks.append((span.start, span.end, "%"))
        return span.end

    def _line(self, found: re.Match[str], shift: int) -> int:
        start, end = found.end("indent") + shift, found.end() + shift
        if found["fence"]:
            return self._fence(found["fence"], end, found.start("fence") - found.start() - 1)
        if found["module"]:
            is_statement = self._mdx or re.match(_MODULE, self._text[start : start + 200])
            if found["indent"] or not is_statement:
                return end
            return self._hide(Hidden(start, self._statement_end(start), "break"))
        if found["aside"]:
            self._asides.add(start)
        elif found["callout"]:
            start, end = end, self._scanner.after("]", end)
            if self._text[end] in "+-":
                end += 1
        return self._hide(Hidden(start, end, "break" if found["definition"] else "title"))

    def _fence(self, fence: str, at: int, indent: int) -> int:
        """Empty a fenced block, which the parser would miss if it were indented under a tag."""
        start = self._scanner.after("\n", at)
        closer = re.compile(rf"\n[ \t]{{0,{indent + 3}}}{fence}{fence[0]}*+[ \t\r]*+(?=\n)")
        found = closer.search(self._text, start - 1)
        end = found.end() if found else len(self._text) - 1
        self._builder.code_block(at, end)
        self._hide(Hidden(at - len(fence), end - 1, "break"))
        self._blanks.append((end - 1, end, "\n"))  # What follows starts a block of its own.
        return end

    def _statement_end(self, start: int) -> int:
        """An MDX statement runs to the first blank line outside its brackets."""
        depth, at = 0, start
        for found in re.compile(_BLANK_LINE).finditer(self._text, start):
            depth += bracket_balance(self._text[at : found.start()])
            at = found.end()
            if depth <= 0 or at == len(self._text):
                return found.start()
        return len(self._text)

    def _inline(self, found: re.Match[str]) -> int:
        start, end = found.span()
        if found["code"] is not None:
            return self._code_span(start, end)
        if found["escape"]:
            return end
        if found["wiki"]:
            target = self._builder.source[start + 2 : end - 2].partition("|")[0]
            page, _, heading = target.partition("#")
            self._builder.link(f"{page}#{slug(heading)}")
            return self._hide(Hidden(start, end, "mask"))
        if found[0] == "<" and (past := self._markup(start)):
            return past
        if not (past := self._foreign(start)):
            return end
        is_block = alone(self._text, start, past)
        return self._hide(Hidden(start, past, "break" if is_block else "mask"))

    def _foreign(self, start: int) -> int:
        text, scanner = self._text, self._scanner
        if text.startswith("{/*", start) or (self._mdx and text[start] == "{"):
            return scanner.expression(start) or scanner.template(start)
        end = scanner.template(start)
        if text[start] == "{" and (ref := re.search(r'ref\s+"([^"]*)"', text[start:end])):
            self._builder.link(self._builder.source[start + ref.start(1) : start + ref.end(1)])
        return end

    def _code_span(self, start: int, end: int) -> int:
        ticks, at = self._text[start:end], end
        while (at := self._text.find(ticks, at, end + _LONGEST_CODE_SPAN)) >= 0:
            past = at + len(ticks)
            if self._text[past] != "`" and self._text[at - 1] != "`":
                inside = self._text[end:at]
                parted = "\n" in inside and re.search(r"\n[ \t\r]*+(?:\n|```|~~~)", inside + ticks)
                return end if parted else past
            at = past
        return end

    def _markup(self, start: int) -> int:
        if self._text.startswith("<!--", start):
            end = self._scanner.after("-->", start + 2)
            return self._hide(Hidden(start, end, "skip")) if end else 0
        if self._mdx and self._text.startswith(("<>", "</>"), start):
            return self._hide(Hidden(start, self._scanner.after(">", start), "skip"))
        tag = self._scanner.tag(start)
        if not tag or ":" in tag.name:
            return 0
        if self._text[start + 1] == "/":
            return self._hide(Hidden(start, tag.end, "close", tag))
        if tag.name not in ELEMENTS and not self._scanner.after(f"</{tag.name[:1]}", tag.end):
            tag = tag._replace(empty=True)  # A placeholder, such as <nome>.
        return self._hide(Hidden(start, self._scanner.raw_text(tag), "open", tag))

    def _dedent(self, folded: str) -> str:
        """Dedent the bodies of admonitions, and all of MDX, so that they do not parse as code."""
        if not self._mdx and not self._asides:
            return folded
        margins: list[int] = []
        parts: list[str] = []
        start = 0
        for line in folded.split("\n"):
            text = line.lstrip(" \t")
            indent = line[: len(line) - len(text)]
            width = len(indent.expandtabs(4))
            while margins and text.strip() and width < margins[-1]:
                margins.pop()
            keep = 0 if self._mdx else max(width - (margins[-1] if margins else 0), 0)
            keep = min(keep, len(indent))
            if keep < len(indent) and parts:
                parts[-1] = parts[-1].replace("\r", " ") + " " * (len(indent) - keep)
                parts.append(" " * keep + text)
            else:
                parts.append(line)
            if start + len(indent) in self._asides and keep < 4:
                margins.append(width + 4)
            start += len(line) + 1
        return "\n".join(parts)
