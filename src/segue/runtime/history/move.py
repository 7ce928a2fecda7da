"""Moves the embedded ledger to PostgreSQL."""

from segue.contract import Contract, count, succeeded
from segue.ledger import move as moving
from segue.ledger.glance import FILE
from segue.runtime.project import Project


def move(project: Project) -> Contract:
    moved = moving.move(project.ledger)
    totals = moved or dict.fromkeys(("records", "contents", "items"), 0)
    facts = ", ".join(count(total, name.removesuffix("s")) for name, total in totals.items())
    return succeeded(
        f"Moved to PostgreSQL: {facts}." if moved else "The ledger had been moved already.",
        changed=[f"copied {facts}", f"sealed {FILE}"] if moved else [],
        instruction="Set SEGUE_DATABASE_URL wherever Segue runs. To check, run: segue verify",
        data=totals,
    )
