"""`decide`: settle the REVIEW entries of an audit."""

from segue.checkers import loading
from segue.checkers.accents.config import CODE
from segue.checkers.loading import speller
from segue.checks import contracts, decisions, lineage
from segue.checks.checker import Checker
from segue.checks.choices import request
from segue.checks.finding import Output, Probability
from segue.contract import Contract
from segue.declaration import Flag, Word, command
from segue.runtime.files.workspace import current
from segue.runtime.tool.definition import define


@command(
    turn=Word("TURN", "the audit's id"),
    choices=Word("ID=WORD", "an entry, group or FIX, and a candidate", many=True),
    keep=Flag("WORD", "keep it as typed, everywhere, from now on", many=True),
    spelt=Flag("ID=WORD", "a spelling that is no candidate", many=True),
    accept_above=Flag("P", "take first candidates with p of P or more"),
    accept_rest=Flag(help="take the first candidate of every other entry"),
)
@define("local", reads_own_files=True, sha256=CODE)
def decide(
    turn: str,
    choices: dict[str, str] | None = None,
    accept_above: Probability | None = None,
    accept_rest: bool = False,
    keep: list[str] | None = None,
    spelt: dict[str, str] | None = None,
) -> Contract:
    """Settle the REVIEW entries of an audit or a check.

    `choices` maps the id of an entry or a group to a candidate, or that of a FIX to the word as
    typed, which takes it back. `spelt` does so for any other spelling. Words in `keep` stay as
    typed everywhere from now on. `accept_above` takes each other first candidate that is at least
    so probable, and `accept_rest` takes them all. Neither takes a change that is held back.
    """
    this = current()
    asked = request(choices or {}, spelt or {}, keep or [], 0.0 if accept_rest else accept_above)

    def load(output: Output) -> list[Checker]:
        loader = loading.every if output.command == "check" else loading.built_in
        return loader(this.project, output.options)

    checked, loaded = lineage.current(this, turn, asked, load)
    settled = decisions.settle(this, checked, loaded, asked, speller)
    stored = lineage.shortened(this, settled.output)
    return contracts.of_decide(this, settled._replace(output=stored))
