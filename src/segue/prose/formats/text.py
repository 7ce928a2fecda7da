"""Plain text: paragraphs between blank lines."""

from segue.prose.builder import ProseBuilder
from segue.prose.readers import lines


def read(builder: ProseBuilder) -> None:
    """Add the file's paragraphs."""
    rows = [builder.piece(*span) for span in lines.split(builder, 0, len(builder.source))]
    if _is_table([text for text, _, _ in rows if text]):
        for row in rows:
            builder.add([row], "data")
    else:
        lines.add_paragraphs(builder, ([row] for row in rows))


def _is_table(rows: list[str]) -> bool:
    """Whether every line has the same three or more fields, as an exported table has."""
    return len(rows) > 2 and any(
        (count := rows[0].strip().count(sign)) > 1 and all(row.count(sign) == count for row in rows)
        for sign in "\t;|"
    )
