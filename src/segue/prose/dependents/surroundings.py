"""The use of a literal, judged without a grammar from the code on each side of it."""

import re
from functools import lru_cache

from segue.prose.dependents.calls import callee, certain_use
from segue.prose.dependents.uses import Use

_TEST_PATH = re.compile(
    r"""(?:^|/)_*(?:tests?|testes?|specs?|e2e|cypress|step_definitions|fixtures|snapshots|testdata|golden
          |android_?test|integration_test)_*/
      | (?:^|[/._-])(?:tests?|testes?|spec|cy|e2e|conftest)[._-][^/]*$
      | (?-i:Tests?|Teste|Spec|IT)\.\w+$ | (?-i:\.Tests?)/
      | \.(?:snap|ambr|feature|robot|golden|bats|hurl)$ | \.(?:approved|verified)\.""",
    re.IGNORECASE | re.VERBOSE,
)
_TITLE = re.compile(
    r"""(?:\b(?:[fx]?(?:describe|it|test)|context|specify|suite|step|scenario|group|testWidgets
             |t\.Run|DisplayName)(?:\.(?:only|skip|todo|concurrent|serial))*|\]\))\s*\(?\s*$""",
    re.VERBOSE,
)
_SEARCH = re.compile(
    r"""(?:\bi?like|\bgrep(?:\s+-\w+)*|=~|-text\(|\btext\(\)\s*=
         | \b(?:match|regexp?|pattern|has_?text)\w*\s*[=:])\s*[*%]?$""",
    re.IGNORECASE | re.VERBOSE,
)
_EQUALITY = re.compile(
    r"""(?:[=!]=|<>|\b(?:case|when|is|eq|ne|msgid(?:_plural)?)
         | \b(?:get|has|pop|(?:has|contains)_?key)\s*\(|(?<!return)(?<!yield)[\w\])]\[)$""",
    re.IGNORECASE | re.VERBOSE,
)
_IN_A_LIST = re.compile(r" in\s*[\[{][^(){}\[\]]*$")
_VALUE_OF_A_KEY = re.compile(r"""["']\s*:$""")
_MEMBERSHIP = re.compile(r"\s*(?:\.\w+\(\)\s*)?(?:not\s+)?in\b(.*)")
_TEXT_NAME = re.compile(
    r"str|te?xt|msg|mess|mens|err|exc|detail|out|saida|content|html|resposta|lower|upper|\.data",
    re.IGNORECASE,
)
_EQUALITY_AFTER = re.compile(r"\s*(?:[=!]=|\.(?:equals|compare)\w*\(|=>|->)", re.IGNORECASE)
_KEY_OPENS = re.compile(r"(?:^|[{,\n])\s*$")
_ELEMENT = re.compile(
    r"(?:\[|\b(?:of|Of|asList|Set)\(|=\s*[({])(?:[^()\[\]{}:]*,)?\s*$|[\"'`],\s*\n\s*$"
)
_ASSIGNED = re.compile(r"(\w+)(?:\s*:\s*[\w.]+)?\s*:?=\s*$")
_DISPLAY_NAME = re.compile(
    r"(?:msg|message|mensagem|erro|error|detail|text|texto|title|titulo|label|placeholder|alt"
    r"|description|descricao|help|content|html)$",
    re.IGNORECASE,
)
_ANY_CASE = re.compile(
    r"lower|upper|casefold|ignore_?case|ilike|\(\?i|re\.I\b|by_?(?:text|role|label)|-text\(|['\"]text=",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)  # Saves about 3% of a search.
def is_test(path: str) -> bool:
    """Whether a file, named from the project's root, is a test or what a test expects."""
    return bool(_TEST_PATH.search(path))


def is_title(before: str) -> bool:
    """Whether a literal names a test, and so is matched against nothing."""
    return before.rstrip()[-1:] != ":" and bool(_TITLE.search(before[-40:]))


def use_of(before: str, text: str, after: str, source: str) -> Use:
    """The use of the literal `text`, between `before` and `after` in the file `source`."""
    lead = before.rstrip()[-60:]
    if _VALUE_OF_A_KEY.search(lead) and "(" not in before:  # Most of a locale file.
        return Use.SHOWN
    if use := _compared(before, text, after):
        return use
    if named := lead.endswith("=") and _ASSIGNED.search(lead):
        if named[1].isupper() and (use := _constant_compared(named[1], text, source)):
            return use
        return Use.SHOWN if _DISPLAY_NAME.search(named[1]) else Use.STORED
    return Use.STORED if lead[-1:] in "[({," and _ELEMENT.search(before) else Use.SHOWN


def _constant_compared(name: str, text: str, source: str) -> Use | None:
    """The strongest way in which a file matches the constant that holds `text`."""
    spans = (mention.span() for mention in re.finditer(rf"\b{name}\b", source))
    sides = ((source[max(0, start - 80) : start], source[end : end + 40]) for start, end in spans)
    uses = (_compared(before, text, after) for before, after in sides)
    return max(filter(None, uses), default=None)


def _compared(before: str, text: str, after: str) -> Use | None:
    lead = before.rstrip()[-24:]
    by_call = certain_use(callee(before), first_argument=lead.endswith("("))
    if by_call == Use.SOUGHT or _SEARCH.search(lead):
        return Use.SOUGHT
    if within := _MEMBERSHIP.match(after):
        # One word is more often a key of a dictionary than a part of a message.
        return Use.SOUGHT if " " in text or _TEXT_NAME.search(within[1]) else Use.EQUALLED
    is_key = after.lstrip(" ").startswith(":") and _KEY_OPENS.search(before[-80:])
    is_operand = _EQUALITY.search(lead) or _EQUALITY_AFTER.match(after)
    if is_key or is_operand or by_call or _IN_A_LIST.search(before):
        return Use.EQUALLED
    return None


def ignores_case(code: str) -> bool:
    """Whether the code around a comparison puts both sides in one letter case."""
    return bool(_ANY_CASE.search(code))
