"""The names in a quoted block of code, whose language is not known.

A block may as well hold a log or a sample of text, so a word counts only where the syntax around it
is that of a name.
"""

import re
from collections.abc import Sequence
from functools import cached_property

_STRING_OR_COMMENT = r"""(?xm)
      ("\w++":) | "(?:[^"\\\n]|\\.){0,500}+" | (?<!\w)'(?:[^'\\\n]|\\.){0,500}+'
    | (?<!\S)(?:\#|//|--)\ .*+ | /\*(?:[^*/]|\*(?!/)|/(?!\*))*+\*/"""
_BEFORE = r"""[\w)\]]\. | [$@] | -> | =\ ?(?=\w++[;,)]?\r?$)
    | \b(?:const|defp?|fn|for|func?|function|let|va[lr]|int|float|double|[Ss]tring|bool
         |FROM|INTO|JOIN|SELECT|TABLE|UPDATE)\ """
_AFTER = r"""\ {0,40}+(?:[-+*/:]?=|<-|\|>) | \((?!\w{1,3}\)\ ) | \[ | \.[a-z_] | ":
    | \??:\ ?(?:["'\[{\d]|[\w.\[\]]*+[,;)]?\r?$)
    | \ {1,40}+(?i:varchar|integer|bigint|numeric|decimal|timestamp|boolean)\b | \ {1,40}+TEXT\b"""
_NAMES = (
    rf"(?xm)(?=(?:{_BEFORE})([a-z]\w*+))",
    rf"(?xm)\b([a-z]\w*+)(?={_AFTER})",
    r"\w\(([a-z]\w*+(?:, ?[a-z]\w*+){0,20}+)\)",
)


class Names:
    """The names in some folded blocks of code.

    They are found only once a word of the blocks is asked about, which saves about 3% of an audit.
    """

    def __init__(self, blocks: Sequence[str]) -> None:
        self._blocks = blocks

    def __contains__(self, name: object) -> bool:
        return name in self._words and name in self.all

    @cached_property
    def _words(self) -> set[str]:
        return {word for block in self._blocks for word in re.findall(r"\w+", block.lower())}

    @cached_property
    def all(self) -> set[str]:
        return {name for block in self._blocks for name in _used_in(block)}


def _used_in(folded: str) -> set[str]:
    """The names in a folded block of code, in lower case."""
    code = re.sub(_STRING_OR_COMMENT, lambda found: found[1] or "''", folded)
    found = (names for pattern in _NAMES for names in re.findall(pattern, code))
    return {name.strip().lower() for names in found for name in names.split(",")}
