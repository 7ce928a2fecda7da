"""Opens the ledger in the store that the environment names."""

from pathlib import Path

from segue.extras import require
from segue.ledger.database import LedgerError
from segue.ledger.sqlite import Sqlite
from segue.ledger.store import Ledger


def open_ledger(home: Path, url: str | None = None) -> Ledger:
    """Open the ledger at `url`, or else in `home`, setting up whatever is missing."""
    try:
        (home / "artifacts").mkdir(parents=True, exist_ok=True)
        ignore = home / ".gitignore"
        if not ignore.exists():
            ignore.write_text("*\n")
    except OSError as error:
        raise LedgerError(
            f"Segue cannot keep its state in {home}: {error.strerror}.",
            "Make that folder writable, or set SEGUE_HOME to one that is.",
        ) from error
    if not url:
        return Ledger(Sqlite(home), home)
    require("postgres")
    from segue.ledger.postgres import Postgres

    return Ledger(Postgres(url), home)
