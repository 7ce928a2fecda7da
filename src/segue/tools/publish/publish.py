"""`publish`: commit an audited file to a git remote."""

from pathlib import Path
from typing import Any

from segue.contract import Contract, SegueError, succeeded
from segue.runtime.files.workspace import current
from segue.runtime.tool.definition import define
from segue.runtime.tool.hashes import hash_of
from segue.tools.publish.push import MODULES, Change, push
from segue.tools.publish.remote import DEFAULT_BRANCH, destination


def _prepare(args: dict[str, Any]) -> dict[str, Any]:
    turn = current()
    path = turn.locate(args["path"])
    if turn.is_folder(path) or turn.read(path) is None:
        raise SegueError(f"{args['path']} is not a file.", "Name the file to publish.")
    inside = path.is_relative_to(turn.project.root)
    to = args.get("to") or (path.relative_to(turn.project.root).as_posix() if inside else path.name)
    where = destination(turn.folder, args["remote"], args["branch"], to)
    return args | where | {"message": args.get("message") or f"Publish {where['to']}"}


@define(
    "external",
    prepare=_prepare,
    requires=("audit",),
    sha256=hash_of("tools/publish/publish.py", *MODULES),
)
def publish(
    path: Path, remote: str, branch: str = DEFAULT_BRANCH, to: str = "", message: str = ""
) -> Contract:
    """Commit a file that has a clean audit, and push it to a git remote.

    `remote` is a remote's name, URL or path. HEAD is its default branch. `to` is the file's path
    there: by default, its path in the project. The local repository is not touched.
    """
    turn = current()
    change = Change(turn.locate(turn.args["path"]), path, to, message)
    commit, branch, changed = push(remote, branch, change)
    return succeeded(
        f"Published {to}." if commit else f"{to} was already published with these bytes.",
        changed=changed,
        data={"commit": commit, "branch": branch},
    )
