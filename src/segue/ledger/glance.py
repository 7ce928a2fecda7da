"""One question to an embedded ledger, for the hook, which has no time to import the rest."""

from contextlib import closing
from pathlib import Path

FILE = "ledger.sqlite3"


def queue_mentions(home: Path, name: str) -> bool:
    """Whether an item in the queue has a path that ends in this file's name."""
    if not (home / FILE).exists():
        return False
    import json
    import sqlite3  # Imported here, which saves the hook 3 ms in a project that has no ledger.

    quoted_end = json.dumps(name, ensure_ascii=False)[1:]
    with closing(sqlite3.connect(home / FILE, timeout=0.1)) as database:
        rows = database.execute("SELECT 1 FROM items WHERE instr(body, ?)", [quoted_end])
        return rows.fetchone() is not None
