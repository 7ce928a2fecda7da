"""Finds what is not prose inside a passage: placeholders, URLs, paths, options, math and tags.

Three passes run on the folded passage: delimited spans, then braces, then single tokens. A token
with a technical character is masked unless it has one of the few shapes that prose has.
"""

import re
from collections.abc import Iterator

from segue.prose.folding import HOLE, blank, fold
from segue.prose.passage import MASK
from segue.prose.pieces import Hole
from segue.prose.words import words

# Each pattern opens with one character class, which lets the engine skip plain text quickly.
# Every repetition is bounded, or stops at its own opener, so that no input is scanned twice.
_SPAN = re.compile(
    r"""[`<$\\%\[\]|&{](?:
      (?<=`)(?<!``)`*+[^`]++`++
    | (?<=<)(?: (?P<code>code|c|kbd|samp|pre|var|tt|script|style)\b[^<]*+</(?P=code)>
              | [%?][^<]{0,2000}?[%?]>
              | (?P<style>/?(?:[abiu\d]|em|strong|span|small|mark)(?:\s[^<>]*+)?>)
              | [/!]?[\w-][^<>]*+> )
    | (?<=\$)(?: \$[^$]++\$\$
               | (?<!\w\$)(?:[^$\s][^$]*+(?<=\S)|\ \D[^$]*+(?<=\ ))\$(?!\w)
               | t?\([^()]*+\) )
    | (?<=\\)(?: \([^()]{0,500}?\\\) | \[[^\[]{0,500}?\\\] )
    | (?<=\ \|)(?=\ [A-Z])
    | (?P<plural> (?<=\|)\ ?[\[{][\d,*\ ]{1,20}+[\]}] | (?<=^\{)[01]\}(?=\ [^|]{1,300}+\|[\[{]) )
    | (?<=&)nbsp;
    | (?<=\{)(?P<statement> %[^%{]*+%\} | \{(?:[\#/][^{}]*+|else)\}\} )(?!(?!s\b)[a-z])
    | (?<=%)\([^()]*+\)[-+\#\d.]{0,9}[a-z]
    | (?<=\[)(?: \[[^\[\]]*+\]\] | [\^@!][^\[\]]*+\] | [^\[\]]*+\]\[\]
               | [^\[\]]*+\]:\ *+[^\s/.\#\[]*+[/.\#]\S* )
    | (?<=\])(?: \([^()]*+\) | \[[^\[\]]*+\] )
    )""",
    re.VERBOSE,
)
ICU = re.compile(r"\{\s*+[\w.]++\s*+,\s*+(?:plural|select|selectordinal)\s*+,")
# In ICU an apostrophe before a brace quotes all up to the next one. Elsewhere "'{name}'" is common.
_BRACE = re.compile(r"'[{}]++'|[{}]")
_BRACE_IN_BRANCH = re.compile(r"''|'[{}][^']*+'|[{}]")
# The colours of a terminal, and those of game servers, whose "&c" is glued to the next word.
_TERMINAL_COLOUR = r"\x1b\[[\d;]*+m"
_GAME_COLOUR = r"[&§](?:#[\da-fA-F]{6}|[\da-fk-orx])(?!\w*+[=;])"
_ANY_COLOUR = f"{_TERMINAL_COLOUR}|{_GAME_COLOUR}"
_EVIDENT_COLOUR = rf"{_TERMINAL_COLOUR}|(?<![a-zA-Z]){_GAME_COLOUR}(?=[A-Z&§\[{{%])"
_TREE_ENTRY = r"[├└][─ \xa0]++[^\s├└]++"
_TECHNICAL = re.compile(
    r"""[-\\_@\#$%=<>|~^`*+&/.:?!(\[\x01](?:
      (?<=[^-.:?!(\[\x01])
    | (?<=[.:?\x01])\w
    | (?<=\w[(\[\x01])
    | (?<=!)(?<![\w!?.\x7f]!)[a-zA-Z]
    | (?<=-)(?<![\w\x7f]-)[a-zA-Z]
    | (?<=\x01)[-.]\w | (?<=\w[-.]\x01)
    )""",
    re.VERBOSE,
)
_TOKEN_END = re.compile(r"[^\s\x03]*")
_ENDINGS = "|".join(sorted(words("", "optional-endings")))  # As in "item(s)".
_PROSE = rf"""(?x)[A-Z]{{1,2}}\$[\d.,]*
    | \?*+\w++(?:(?:--?|\.{{3}}|[*\x7f'",;!?)]++)\w++)*+(?:\((?:{_ENDINGS})\)?)?"""
_FOLDERS = words(
    """api app apps assets bin bugfix build chore components config content data dev dist doc docs
    etc feat feature fix home hotfix images img lib locales modules opt origin packages pages public
    refactor release routes scripts src static templates test tests tmp usr utils var views""",
    "folders",
)
_BEFORE_A_PATH = words("branch cd endpoint mkdir path repo url", "before-a-path")
BREAK = "\u2029"
"""Fills a hole at which one message ends and another starts."""
_GAP = f" {MASK} "
_BLOCK_TAG = r"</?(?:p|div|li|[uo]l|h[1-6]|t[dhr]|table)\b"
_SYNTAX = "\x03"
"""Fills a span that separates the words around it. HOLE fills one that may be part of a word."""


def holes_in(text: str) -> list[Hole]:
    """The ordered, disjoint ranges of `text` that are not prose."""
    folded = fold(text)
    entries = re.finditer(_TREE_ENTRY, text) if "├" in text or "└" in text else ()
    holes: list[Hole] = [(*entry.span(), MASK) for entry in entries]
    if colours := _colours(text, folded):
        holes += [(start, end, "") for start, end, _ in colours]
        folded = blank(folded, colours)
    if spans := list(_SPAN.finditer(folded)):
        holes += [(*span.span(), _stand_in(span)) for span in spans]
        folded = blank(folded, [(*span.span(), _filler(span[0])) for span in spans])
    if "{" in folded:
        braces = list(_braces(folded))
        holes += braces
        fillers = [(start, end, HOLE if text == MASK else _SYNTAX) for start, end, text in braces]
        folded = blank(folded, fillers)
    holes += _tokens(folded)
    return _merged(holes) if len(holes) > 1 else holes


def brace_balance(folded: str) -> int:
    """How many more braces a line of an ICU message opens than it closes."""
    braces = _BRACE_IN_BRANCH.findall(folded)
    return braces.count("{") - braces.count("}")


def _colours(text: str, folded: str) -> list[Hole]:
    """The colour codes. A doubtful one, as in "&cerro", counts only if the text has a sure one."""
    if "§" in text:
        folded = "".join("§" if old == "§" else new for old, new in zip(text, folded, strict=True))
    elif "&" not in text and "\x1b" not in text:
        return []
    found = re.finditer(_ANY_COLOUR, folded) if re.search(_EVIDENT_COLOUR, folded) else ()
    return [(*colour.span(), _SYNTAX) for colour in found]


def _stand_in(span: re.Match[str]) -> str:
    if span["style"]:
        return ""
    if span[0][0] == "|" or span["plural"] or re.match(_BLOCK_TAG, span[0]):
        return BREAK
    if span[0] == "&nbsp;":
        return " "
    if span["statement"]:
        return _GAP
    if span[0][0] == "<" and span[0][1] not in "%?" and not span["code"]:
        return "\n" if span[0].startswith("<br") else _GAP
    return _GAP if span[0][0] == "]" else MASK


def _filler(span: str) -> str:
    return _SYNTAX if span[0] in "<[]|&{" else HOLE


def _braces(folded: str) -> Iterator[Hole]:
    """Everything in braces but the branches of an ICU plural or select."""
    stack: list[str] = []
    start, done, opens = 0, 0, False
    while brace := (_BRACE_IN_BRANCH if stack[-1:] == ["branch"] else _BRACE).search(folded, done):
        (at, done), inside = brace.span(), stack[-1] if stack else "branch"
        if brace[0][0] == "'":
            if inside == "branch" and brace[0] != "''":
                yield at, done, MASK
        elif brace[0] == "}":
            if not stack:
                continue
            stack.pop()
            if inside == "branch":
                start = at
            elif not stack or stack[-1] == "branch":
                yield start, at + 1, MASK if inside == "code" else BREAK if opens else _GAP
        elif inside == "branch":
            # After a letter, branches hold endings: "op{n, plural, one {cao} other {coes}}".
            choice = ICU.match(folded, at) and not folded[at - 1 : at].isalpha()
            if not stack:
                opens = folded[max(at - 3, 0) : at].rstrip()[-1:] in ("", ".", "!", "?")
            stack.append("choice" if choice else "code")
            start = at
        elif inside == "choice":
            stack.append("branch")
            yield start, at + 1, BREAK if opens else _GAP
        else:
            stack.append("code")
    if stack and stack[-1] != "branch":
        yield start, len(folded), MASK


def _tokens(folded: str) -> Iterator[Hole]:
    done = 0
    while found := _TECHNICAL.search(folded, done):
        start = found.start()
        while start > done and folded[start - 1] not in " \n\t\r\x03\x1f":
            start -= 1
        done = _TOKEN_END.match(folded, found.start()).end()  # type: ignore[union-attr]
        token = folded[start:done].lstrip("([\"'\x7f")
        if token.startswith("..."):
            token = token[3:]
        start = done - len(token)
        token = token.rstrip(".,;:!?)]\"'\x7f")
        if not _is_prose(token, folded[max(start - 40, 0) : start]):
            yield start, start + len(token), MASK


def _is_prose(token: str, before: str) -> bool:
    if token.lower() == token.upper() and HOLE not in token:
        return True
    if token[0] == "*":  # Emphasis, where no parser has removed it. `*args` has no closing star.
        if not token.startswith("**") and not token.endswith("*"):
            return False
        token = token.lstrip("*")
    token = token.rstrip("*").rstrip(".,;:!?")
    first, slash, second = token.partition("/")
    if not slash:
        return "_" not in token and bool(re.fullmatch(_PROSE, token))
    # "entrada/saida" is a choice of words, "src/paginas" a path.
    return (
        first.isalpha()
        and second.isalpha()
        and (
            len(second) <= 2
            or (first not in _FOLDERS and _BEFORE_A_PATH.isdisjoint(before.lower().split()[-2:]))
        )
    )


def _merged(holes: list[Hole]) -> list[Hole]:
    result: list[Hole] = []
    for start, end, filler in sorted(holes):
        if result and start < result[-1][1]:
            start, last, _ = result.pop()
            end, filler = max(end, last), MASK
        result.append((start, end, filler))
    return result
