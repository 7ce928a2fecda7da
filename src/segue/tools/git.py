"""The git commands that tools need. A push is built in a scratch repository, never the user's."""

import os
import re
from pathlib import Path, PurePosixPath

from segue.contract import SegueError
from segue.runtime.git import GitError, git

_PUSH_ATTEMPTS = 8


def _text(folder: Path, *args: str, default: str | None = None) -> str:
    try:
        return os.fsdecode(git(folder, *args)).strip()
    except GitError:
        if default is None:
            raise
        return default


def destination(folder: Path, remote: str, branch: str, to: str) -> dict[str, str]:
    """Check where a file is to go, and spell it out: a remote's name can be repointed later."""
    if remote.startswith("-") or re.match(r"\w+::", remote) or not remote.isprintable():
        raise SegueError(f"{remote!r} is not a git remote.", "Give a remote's name, URL or path.")
    url = _text(folder, "remote", "get-url", "--push", remote, default="")
    base = (
        Path(_text(folder, "rev-parse", "--show-toplevel", default=str(folder))) if url else folder
    )
    url = url or _text(folder, "ls-remote", "--get-url", remote)
    if re.match(r"https?://[^/]*@|\w+://[^/]*:[^/]*@", url):
        raise SegueError(
            "The remote's URL holds credentials, which an approval would record.",
            "Take them out of the URL, and use a git credential helper or an SSH key.",
        )
    if not re.match(r"[^/]+:", url):
        url = str((base / url).resolve())
        if not Path(url).is_dir():
            raise SegueError(
                f"There is no remote {remote!r}.", "Give a remote's name, URL or path."
            )
    if not _text(folder, "check-ref-format", "--normalize", f"refs/heads/{branch}", default=""):
        raise SegueError(f"{branch!r} cannot name a branch.", "Give another branch.")
    inside = PurePosixPath(to)
    if inside.is_absolute() or not inside.name or {"..", ".git"} & {*to.lower().split("/")}:
        raise SegueError(f"{to!r} is no path within a repository.", "Give a relative one as `to`.")
    return {"remote": url, "branch": branch, "to": str(inside)}


def push_file(
    folder: Path, remote: str, branch: str, to: str, content: bytes, message: str
) -> str | None:
    """Commit one file on top of the remote's branch. Returns the commit; None if it was there."""
    import tempfile

    name = _text(folder, "config", "user.name", default="Segue")
    email = _text(folder, "config", "user.email", default="segue@localhost")
    with tempfile.TemporaryDirectory(prefix="segue-") as scratch:
        repository, ref = Path(scratch), f"refs/heads/{branch}"
        git(repository, "init", "--quiet", "--bare")
        git(repository, "config", "user.name", name)
        git(repository, "config", "user.email", email)
        blob = git(repository, "hash-object", "-w", "--stdin", input=content).decode().strip()
        for attempt in range(1, _PUSH_ATTEMPTS + 1):
            if (commit := _commit(repository, remote, ref, to, blob, message)) is None:
                return None
            try:
                git(repository, "push", "--quiet", remote, f"{commit}:{ref}")
                break
            except GitError as error:
                # Somebody else's push came first. Ours was refused whole, so it can be redone.
                overtaken = re.search("fetch first|non-fast-forward|lock ref", str(error))
                if not overtaken or attempt == _PUSH_ATTEMPTS:
                    raise
        return commit


def _commit(
    repository: Path, remote: str, ref: str, to: str, blob: str, message: str
) -> str | None:
    parent = None
    if ref in _text(repository, "ls-remote", remote, ref).split():
        git(repository, "fetch", "--quiet", "--depth=1", remote, ref)
        parent = _text(repository, "rev-parse", "FETCH_HEAD")
    git(repository, "read-tree", parent or "--empty")
    git(repository, "update-index", "--add", "--cacheinfo", "100644", blob, to)
    tree = _text(repository, "write-tree")
    if parent and tree == _text(repository, "rev-parse", f"{parent}^{{tree}}"):
        return None
    parents = ["-p", parent] if parent else []
    return git(repository, "commit-tree", tree, *parents, input=message.encode()).decode().strip()
