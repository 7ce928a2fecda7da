"""Git commit messages: the subject and the body, without comments, trailers or the diff."""

import re
from collections.abc import Iterator

from segue.prose import lines
from segue.prose.draft import Draft

_END = re.compile(r"^(?:\S -+ >8 -+|diff --git )", re.MULTILINE)
_TYPE_AND_SCOPE = re.compile(r"(?:[a-z][\w./-]*+(?:\([^()]*+\))?!?:|\[[^\[\]]*+\])\s++")
# Git finds the commit that a "fixup!" amends by its subject, and the others quote names.
_QUOTING = ("fixup! ", "squash! ", "amend! ", "Merge ", 'Revert "', 'Reapply "')
_NOT_PROSE = re.compile(r"#|(?: {4}|\t)(?!\s*[-*] )|(?:\w++(?:-\w++)++|Refs?|Fixes|Closes|Cc): ")


def read(draft: Draft) -> None:
    """Add the message's paragraphs."""
    lines.add_paragraphs(draft, _lines(draft))


def _lines(draft: Draft) -> Iterator[lines.Line]:
    cut = _END.search(draft.folded)
    subject = True
    for start, end in lines.split(draft, 0, cut.start() if cut else len(draft.folded)):
        if start == end or _NOT_PROSE.match(draft.folded, start, end):
            yield []
        elif subject:
            subject = False
            if not draft.folded.startswith(_QUOTING, start):
                prefix = _TYPE_AND_SCOPE.match(draft.folded, start, end)
                yield [draft.piece(prefix.end() if prefix else start, end)]
                yield []
        else:
            yield [draft.piece(start, end)]
