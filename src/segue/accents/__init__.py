"""Find the accents missing from prose: text in, verdicts out.

Start at `auditor.judge`. docs/model.md explains the method and docs/rules.md the rules.
"""

from segue.accents.auditor import is_foreign, judge, warm
from segue.accents.language import code_of, codes, load
from segue.accents.screening import lacking_accents
from segue.accents.spelling import unaccent
from segue.accents.vocabulary import Policy, Text

__all__ = [
    "Policy",
    "Text",
    "code_of",
    "codes",
    "is_foreign",
    "judge",
    "lacking_accents",
    "load",
    "unaccent",
    "warm",
]
