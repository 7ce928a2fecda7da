"""`decide`: settle the REVIEW entries of an audit."""

from typing import Annotated

import msgspec

from segue.checks import contracts, decisions, lineage
from segue.checks.choices import resolve
from segue.contract import Contract
from segue.runtime.tool import define
from segue.runtime.workspace import current
from segue.tools import checkers
from segue.tools.accents.checker import CODE

Probability = Annotated[float, msgspec.Meta(ge=0, le=1)]


@define("local", reads_own_files=True, sha256=CODE)
def decide(
    turn: str,
    choices: dict[str, str] | None = None,
    accept_above: Probability | None = None,
    accept_rest: bool = False,
) -> Contract:
    """Settle the REVIEW entries of an audit.

    `choices` maps an entry's id to one of its candidates. `accept_above` takes each other first
    candidate that is at least so probable, and `accept_rest` takes them all. Neither takes one that
    would break a link.
    """
    this = current()
    checked = lineage.latest_output(this, turn)
    chosen, plan = resolve(checked.findings, choices or {}, 0.0 if accept_rest else accept_above)
    loaded = checkers.built_in(this.project, checked.options)
    settled = decisions.settle(this, checked, loaded, chosen, plan)
    return contracts.of_decide(this.id, settled, len(choices or {}))
