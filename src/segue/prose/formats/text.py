"""Plain text: paragraphs between blank lines."""

from segue.prose import lines
from segue.prose.draft import Draft


def read(draft: Draft) -> None:
    """Add the file's paragraphs."""
    spans = lines.split(draft, 0, len(draft.source))
    lines.add_paragraphs(draft, ([draft.piece(start, end)] for start, end in spans))
