"""`publish`: commit an audited file to a git remote."""

import shlex
from pathlib import Path
from typing import Any

from segue.checks import memory, report
from segue.contract import Contract, SegueError
from segue.runtime.tool import define
from segue.runtime.turn.record import bookkeeping
from segue.runtime.workspace import current
from segue.tools.accents import checker, config
from segue.tools.code import hash_of
from segue.tools.push import MODULES, Change, push
from segue.tools.remote import DEFAULT_BRANCH, destination


def _prepare(args: dict[str, Any]) -> dict[str, Any]:
    turn = current()
    path = turn.locate(args["path"])
    if turn.is_folder(path) or (content := turn.read(path)) is None:
        raise SegueError(f"{args['path']} is not a file.", "Name the file to publish.")
    auditor = checker.load(turn.project, {})
    # A replay knows only the audits of its own day, and no audit could ever be added to those.
    views = [turn] if turn.access.live else [turn, bookkeeping(turn.project, "publish", {})]
    if not any(memory.is_clean(view, auditor, path, content) for view in views):
        if config.chooser(turn.project).excludes(path):
            remedy = "The settings exclude it from audits: take it out of `exclude`, then run"
        else:
            remedy = "Run"
        source = config.chooser(turn.project).source(path, "")
        flags = [] if auditor.takes(source) is True else [f"--as={source.format or 'text'}"]
        again = report.command_line("audit", [turn.shown(path)], *flags)
        if replay := turn.call.replay:
            repeat = shlex.join(["segue", "replay", replay.of, "--file", turn.shown(path)])
            again += f". Once it is clean, run: {repeat}"
        raise SegueError(
            f"{args['path']} has no fresh, clean audit of these exact bytes.",
            f"Nothing was published. {remedy}: {again}",
            result="blocked",
        )
    inside = path.is_relative_to(turn.project.root)
    to = args.get("to") or (path.relative_to(turn.project.root).as_posix() if inside else path.name)
    where = destination(turn.folder, args["remote"], args["branch"], to)
    return args | where | {"message": args.get("message") or f"Publish {where['to']}"}


@define("external", prepare=_prepare, sha256=hash_of("tools/publish.py", *MODULES))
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
    return Contract(
        result="success",
        next="continue",
        reason=f"Published {to}." if commit else f"{to} was already published with these bytes.",
        changed=changed,
        data={"commit": commit, "branch": branch},
    )
