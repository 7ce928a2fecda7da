"""`check`: the auditor and every checker that the project names, in one contract."""

from pathlib import Path

from msgspec.structs import replace

from segue.checkers import loading
from segue.checkers.accents import config
from segue.checkers.accents.checker import CODE
from segue.checks import contracts
from segue.checks.choose import Chooser
from segue.checks.finding import Probability
from segue.checks.sweep import Options, Sweep
from segue.contract import Contract, SegueError
from segue.runtime.files.workspace import current
from segue.runtime.project import Project
from segue.runtime.tool.definition import define


def _version(project: Project) -> str:
    """A check is stale once any of its checkers is another."""
    try:
        return " ".join(each.code for each in loading.every(project, {}))
    except SegueError:
        return ""  # The check itself says what is wrong with the settings.


@define("local", reads_own_files=True, sha256=CODE, version=_version)
def check(
    paths: list[Path] | None = None,
    path: Path | None = None,
    check: bool = False,
    diff: bool = False,
    changed: str | None = None,
    strict: bool = False,
    accept_above: Probability | None = None,
    languages: list[str] | None = None,
) -> Contract:
    """Run the project's linters, scanners and formatters, and the accent audit, on files.

    What is certain is fixed; settle the rest with `decide`. The arguments are those of `audit`.
    """
    turn = current()
    if not (named := [*(paths or []), *([path] if path else [])]):
        raise SegueError(
            "check needs: path.", result="blocked", next="ask", data={"missing": ["path"]}
        )
    options = {"changed": changed} if changed else {}
    options |= {"strict": ""} if strict else {}
    options |= {} if accept_above is None else {"accept-above": str(accept_above)}
    options |= config.language_option(languages)
    least = config.load(turn.project).accept_above if accept_above is None else accept_above
    loaded = loading.every(turn.project, options)
    how = Options(not (check or diff), diff, changed=changed, accept_above=least)
    sweep = Sweep(turn, loaded, how)
    output = sweep.over_files(Chooser(turn.project), [*map(turn.locate, named)])
    output = replace(output, paths=[*map(str, named)], options=options, command="check")
    return contracts.of_check(turn.id, output, loaded, sweep.counts)
