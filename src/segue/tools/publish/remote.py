"""Where `publish` and `submit` send a file: a git remote, one of its branches, and a path there."""

import re
import tempfile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from segue.contract import SegueError
from segue.runtime.system.git import ask, git, top_level

DEFAULT_BRANCH = "HEAD"
"""Stands for the remote's default branch. git lets no branch have this name."""

_CREDENTIALS = re.compile(
    r"\w+://[^/]*:[^/]*@"
    # A user's name is no secret, but some hosts take a token in its place.
    r"|https?://(gh[a-z]_[^/]*|github_pat_[^/]*|glpat-[^/]*|[\w-]{32,})@"
)


class Branches(NamedTuple):
    """A remote's branches, each with its commit. `default` is None if it has none that exists."""

    commits: dict[str, str]
    default: str | None


def destination(folder: Path, remote: str, branch: str, to: str) -> dict[str, str]:
    """Check where a file is to go, and spell it out: a remote's name can be repointed later.

    This runs before the approval, so it contacts no host.
    """
    if remote.startswith("-") or re.match(r"\w+::", remote) or not remote.isprintable():
        raise SegueError(f"{remote!r} is not a git remote.", "Give a remote's name, URL or path.")
    url = ask(folder, "remote", "get-url", "--push", remote)
    base = top_level(folder) if url else folder
    url = url or ask(folder, "ls-remote", "--get-url", remote)
    if _CREDENTIALS.match(url):
        raise SegueError(
            "The remote's URL holds credentials, which an approval would record.",
            "Take them out of the URL, and use a git credential helper or an SSH key.",
        )
    branch = branch or DEFAULT_BRANCH
    if Path(url).drive or not re.match(r"[^/]+:", url):
        url = str((base / url).resolve())
        if not Path(url).is_dir():
            raise SegueError(
                f"There is no remote {remote!r}.", "Give a remote's name, URL or path."
            )
        if branch == DEFAULT_BRANCH:
            branch = default_branch(folder, url, branches(folder, url))
    if not ask(folder, "check-ref-format", "--normalize", f"refs/heads/{branch}"):
        raise SegueError(f"{branch!r} cannot name a branch.", "Give another branch.")
    inside = PurePosixPath(to)
    if inside.is_absolute() or not inside.name or {"..", ".git"} & {*to.lower().split("/")}:
        raise SegueError(f"{to!r} is no path within a repository.", "Give a relative one as `to`.")
    return {"remote": url, "branch": branch, "to": str(inside)}


def branches(folder: Path, url: str, env: dict[str, str] | None = None) -> Branches:
    listed = git(folder, "ls-remote", "--symref", url, "HEAD", "refs/heads/*", env=env)
    text = listed.decode(errors="surrogateescape")
    commits = {name: commit for commit, name in re.findall(r"(?m)^(\w+)\trefs/heads/(.+)$", text)}
    named = re.findall(r"(?m)^ref: refs/heads/(.+)\tHEAD$", text)
    # HEAD may name a branch that was never pushed. A sole branch is then plainly the one in use.
    candidates = [name for name in named if name in commits] or list(commits)
    return Branches(commits, candidates[0] if len(candidates) == 1 else None)


def default_branch(
    folder: Path, url: str, found: Branches, env: dict[str, str] | None = None
) -> str:
    if found.default:
        return found.default
    if found.commits:
        raise SegueError(
            f"{url} has no default branch; it has: {', '.join(list(found.commits)[:10])}.",
            "Name one as `branch`.",
        )
    # Only a clone learns which branch an empty remote's HEAD names.
    with tempfile.TemporaryDirectory(prefix="segue-") as clone:
        options = "--quiet", "--bare", "--no-local", "--template="
        git(folder, "-c", "init.defaultBranch=main", "clone", *options, url, clone, env=env)
        named = ask(folder, f"--git-dir={clone}", "symbolic-ref", "--short", "HEAD")
    # `master` is also what `git init` writes when nobody chose, and scripts expect `main` there.
    is_chosen = named != "master" or ask(folder, "rev-parse", "--verify", "refs/heads/master")
    return named if is_chosen else "main"
