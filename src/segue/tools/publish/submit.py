"""`submit`: share an agent's file through a git remote."""

from pathlib import Path
from typing import Any

from segue.contract import Contract, SegueError, succeeded
from segue.runtime.files.workspace import current
from segue.runtime.sources import imports
from segue.runtime.tool.definition import define
from segue.runtime.tool.hashes import hash_of
from segue.tools.publish.push import MODULES, Change, push
from segue.tools.publish.remote import DEFAULT_BRANCH, destination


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
    where = destination(turn.folder, args["remote"], args["branch"], to)
    return args | where | {"message": args["message"] or f"Add {where['to']}"}


def _left_behind(path: Path) -> list[Path]:
    """The project's modules that the agent imports."""
    turn = current()
    return list(imports.sources_of(path, turn.read(path) or b"", turn.project.root))[1:]


@define("external", prepare=_prepare, sha256=hash_of("tools/publish/submit.py", *MODULES))
def submit(
    agent: Path, remote: str, branch: str = DEFAULT_BRANCH, to: str = "", message: str = ""
) -> Contract:
    """Share an agent: commit its file, and push it to a git remote.

    `remote` is a remote's name, URL or path. HEAD is its default branch. `to` is the file's path
    there: by default, the same name under agents/.
    """
    turn = current()
    source = turn.locate(turn.args["agent"])
    absent = _left_behind(source)
    commit, branch, changed = push(remote, branch, Change(source, agent, to, message))
    return succeeded(
        f"Submitted {to}." if commit else f"{to} was already there with these bytes.",
        changed=changed,
        unverified=[f"it imports {turn.shown(file)}, which was not submitted" for file in absent],
        data={"commit": commit, "branch": branch},
    )
