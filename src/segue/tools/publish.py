"""`publish`: commit an audited file to a git remote."""

from pathlib import Path
from typing import Any

from segue.checks import memory, report
from segue.contract import Contract, SegueError
from segue.prose import format_of
from segue.runtime.tool import define
from segue.runtime.workspace import current
from segue.tools import git
from segue.tools.accents import checker, config
from segue.tools.code import hash_of


def _prepare(args: dict[str, Any]) -> dict[str, Any]:
    turn = current()
    path = turn.locate(args["path"])
    if turn.is_folder(path) or (content := turn.read(path)) is None:
        raise SegueError(f"{args['path']} is not a file.", "Name the file to publish.")
    if not memory.is_clean(turn, checker.load(turn.project, {}), path, content):
        if config.chooser(turn.project).excludes(path):
            remedy = "The settings exclude it from audits: take it out of `exclude`, then run"
        else:
            remedy = "Run"
        flags = [] if format_of(path) else ["--as=text"]
        again = report.command_line("audit", [turn.shown(path)], *flags)
        raise SegueError(
            f"{args['path']} has no fresh, clean audit of these exact bytes.",
            f"Nothing was published. {remedy}: {again}",
            result="blocked",
        )
    inside = path.is_relative_to(turn.project.root)
    to = args.get("to") or (path.relative_to(turn.project.root).as_posix() if inside else path.name)
    where = git.destination(turn.folder, args["remote"], args["branch"], to)
    return args | where | {"message": args.get("message") or f"Publish {where['to']}"}


@define("external", prepare=_prepare, sha256=hash_of("tools/publish.py", "tools/git.py"))
def publish(
    path: Path, remote: str, branch: str = "main", to: str = "", message: str = ""
) -> Contract:
    """Commit a file that has a clean audit, and push it to a git remote.

    `remote` is a remote's name, URL or path. `to` is the file's path there: by default, its path in
    the project. The commit holds this file alone, and the local repository is not touched.
    """
    commit = git.push_file(current().folder, remote, branch, to, path.read_bytes(), message)
    where = f"{to} on {branch} of {remote}"
    return Contract(
        result="success",
        next="continue",
        reason=f"Published {to}." if commit else f"{to} was already published with these bytes.",
        changed=[f"pushed commit {commit[:12]}: {where}"] if commit else [],
        data={"commit": commit},
    )
