"""How a report speaks of findings: as words in sentences, or as problems on lines."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from segue.checks import rows
from segue.checks.finding import Finding
from segue.checks.words import rows as word_rows

Row = Callable[[list[Finding], rows.Layout], str]
_UNSPECIFIC = "finding", "format", "written"
"""Rules that tell less than the name of their checker."""


class Kind(NamedTuple):
    noun: str
    decision: str
    """The queue's name for such entries."""
    fixed: tuple[str, str]
    """A FIX that was written, and several."""
    chosen: tuple[str, str]
    """The same for a choice."""
    name_of_fix: Callable[[Finding], str]
    row: Row
    """For the entries that share a `sentence`."""
    group_row: Row


WORD = Kind(
    noun="word",
    decision="accents",
    fixed=("accent restored", "accents restored"),
    chosen=("word respelt", "words respelt"),
    name_of_fix=lambda finding: finding.candidates[0].text,
    row=word_rows.of_sentence,
    group_row=word_rows.of_group,
)
PROBLEM = Kind(
    noun="finding",
    decision="findings",
    fixed=("fix applied", "fixes applied"),
    chosen=("fix applied", "fixes applied"),
    name_of_fix=lambda finding: finding.checker if finding.rule in _UNSPECIFIC else finding.rule,
    row=rows.of_entry,
    group_row=rows.of_group,
)


def of(finding: Finding) -> Kind:
    return WORD if finding.spelling else PROBLEM


def of_all(findings: Sequence[Finding]) -> Kind:
    """A mixture is spoken of in the more general way."""
    return WORD if all(of(finding) is WORD for finding in findings) else PROBLEM
