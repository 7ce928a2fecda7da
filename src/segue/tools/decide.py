"""`decide`: settle the REVIEW entries of an audit."""

from typing import Any

from segue.checkers import loading
from segue.checkers.accents.config import CODE
from segue.checkers.loading import speller
from segue.checks import contracts, decisions, lineage
from segue.checks.checker import Checker
from segue.checks.choices import kept_gravely, request
from segue.checks.finding import KEEP, Output, Probability
from segue.contract import Contract, SegueError
from segue.declaration import Flag, Word, command
from segue.runtime.files.workspace import current
from segue.runtime.tool.definition import define


def _grounds(args: dict[str, Any]) -> str:
    """Keeping a secret, or code that does not work, is a person's to approve."""
    choices = args.get("choices") or {}
    if KEEP not in map(str.lower, choices.values()):
        return ""
    asked = request(choices, args.get("spelt") or {}, args.get("keep") or [], None)
    grave = kept_gravely(lineage.standing(current(), args["turn"]).findings, asked)
    if grave and ({*map(str.lower, choices.values())} != {KEEP} or args.get("spelt")):
        cause = f"Keeping {grave[0].id} needs a person's approval."
        raise SegueError(cause, "Nothing was written. Decide the fixes first, and then keep it.")
    said = [f"{entry.path}:{entry.line} ({entry.checker}: {entry.reason[:200]})" for entry in grave]
    if said[20:]:
        said[20:] = [f"and {len(said) - 20} more"]
    return f"it would keep {'; '.join(said)}" if said else ""


@command(
    turn=Word("TURN", "the audit's id"),
    choices=Word("ID=WORD", "an entry, group or FIX, and a candidate", many=True),
    keep=Flag("WORD", "keep it as typed, everywhere, from now on", many=True),
    spelt=Flag("ID=WORD", "a spelling that is no candidate", many=True),
    accept_above=Flag("P", "take first candidates with p of P or more"),
    accept_rest=Flag(help="take the first candidate of every other entry"),
)
@define("local", reads_own_files=True, sha256=CODE, grounds=_grounds)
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
