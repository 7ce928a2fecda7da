"""`submit`: share an agent's file through a git remote."""

from pathlib import Path
from typing import Any

from segue.contract import Contract, SegueError
from segue.runtime.sources import imports
from segue.runtime.tool import define
from segue.runtime.workspace import current
from segue.tools import git
from segue.tools.code import hash_of


def _prepare(args: dict[str, Any]) -> dict[str, Any]:
    turn = current()
    path = turn.locate(args["agent"])
    if not path.name.endswith("_agent.py") or turn.is_folder(path) or not turn.read(path):
        raise SegueError(
            f"{args['agent']} is not an agent's file.", "Name one, such as agents/NAME_agent.py."
        )
    try:
        _left_behind(path)
    except (SyntaxError, ValueError) as error:
        raise SegueError(f"{args['agent']} is broken: {error}.", "Correct it first.") from None
    to = args["to"] or f"agents/{path.name}"
    where = git.destination(turn.folder, args["remote"], args["branch"], to)
    return args | where | {"message": args["message"] or f"Add {where['to']}"}


def _left_behind(path: Path) -> list[Path]:
    """The project's modules that the agent imports."""
    turn = current()
    return list(imports.sources_of(path, turn.read(path) or b"", turn.project.root))[1:]


@define("external", prepare=_prepare, sha256=hash_of("tools/submit.py", "tools/git.py"))
def submit(
    agent: Path, remote: str, branch: str = "main", to: str = "", message: str = ""
) -> Contract:
    """Share an agent: commit its file, and push it to a git remote.

    `remote` is a remote's name, URL or path. `to` is the file's path there: by default, the same
    name under agents/. The commit holds this file alone.
    """
    turn = current()
    absent = _left_behind(turn.locate(turn.args["agent"]))
    commit = git.push_file(turn.folder, remote, branch, to, agent.read_bytes(), message)
    return Contract(
        result="success",
        next="continue",
        reason=f"Submitted {to}." if commit else f"{to} was already there with these bytes.",
        changed=[f"pushed commit {commit[:12]}: {to} on {branch} of {remote}"] if commit else [],
        unverified=[f"it imports {turn.shown(each)}, which was not submitted" for each in absent],
        data={"commit": commit},
    )
