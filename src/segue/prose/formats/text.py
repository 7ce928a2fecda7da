"""Plain text: paragraphs between blank lines."""

from segue.prose import lines
from segue.prose.draft import Draft


def read(draft: Draft) -> None:
    """Add the file's paragraphs."""
    rows = [draft.piece(start, end) for start, end in lines.split(draft, 0, len(draft.source))]
    if _is_table([row[0] for row in rows if row[0]]):
        for row in rows:
            draft.add([row], "data")
    else:
        lines.add_paragraphs(draft, ([row] for row in rows))


def _is_table(rows: list[str]) -> bool:
    """Whether every line has the same three or more fields, as an exported table has."""
    return len(rows) > 2 and any(
        (count := rows[0].strip().count(sign)) > 1 and all(row.count(sign) == count for row in rows)
        for sign in "\t;|"
    )
