"""Commits one file to a git remote as the user's git would, but from a scratch repository."""

import os
import re
import stat
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from segue.contract import SegueError
from segue.runtime.files.workspace import current
from segue.runtime.system.git import GitError, ask, git, top_level
from segue.runtime.turn.execute import unknown_outcome
from segue.tools.publish import remote

MODULES = "tools/publish/push.py", "tools/publish/remote.py", "runtime/system/git.py"
"""The code that a tool which pushes must count as its own."""

_ATTEMPTS = 8
# How to connect, who commits and how content is stored; not how the user's repository is laid out.
_FOLLOWED = re.compile(
    r"(user|author|committer|commit|gpg|credential|http|ssh|protocol|filter|lfs)\."
    r"|core\.(sshcommand|askpass|gitproxy|autocrlf|eol|safecrlf)$|push\.gpgsign$"
)
_IDENTITY = {"user.name": "Segue", "user.email": "segue@localhost"}
_EXECUTABLE, _PLAIN = "100755", "100644"


@dataclass(frozen=True)
class Change:
    """The user's file `source` goes to the path `to`. `copy` holds its approved bytes."""

    source: Path
    copy: Path
    to: str
    message: str


class Pushed(NamedTuple):
    """`commit` is None if the file was there already."""

    commit: str | None
    branch: str
    changed: list[str]


@dataclass(frozen=True)
class _Scratch:
    """A bare repository. Commands run in the user's folder, as paths in settings start there."""

    folder: Path
    path: Path
    env: dict[str, str]

    def __call__(self, *args: str, input: bytes = b"") -> str:
        return os.fsdecode(git(self.folder, *args, input=input, env=self.env)).strip()


def push(url: str, branch: str, change: Change) -> Pushed:
    top = top_level(current().folder)
    with tempfile.TemporaryDirectory(prefix="segue-") as name:
        scratch = _create(top, Path(name, "sha1"))
        found = remote.branches(top, url, scratch.env)
        if branch == remote.DEFAULT_BRANCH:
            branch = remote.default_branch(top, url, found, scratch.env)
        if all(len(commit) == 40 for commit in found.commits.values()):
            try:
                return _commit_and_push(scratch, url, found, branch, change)
            except GitError as error:
                # An empty remote shows which hash it uses only by refusing the other.
                if "hash algorithm" not in str(error):
                    raise
        return _commit_and_push(_create(top, Path(name, "sha256")), url, found, branch, change)


def _create(top: Path, path: Path) -> _Scratch:
    """A scratch repository with the settings that hold in `top`. Its name is that of its hash."""
    git(top, "init", "--quiet", "--bare", f"--object-format={path.name}", str(path))
    # `_tree` uploads a Git LFS object itself, as LFS's own hook needs a remote with a name.
    env = {"GIT_DIR": str(path), "GIT_LFS_SKIP_PUSH": "1"}
    theirs, ours = _settings(top, {}), _settings(top, env)
    added = [(key, value) for key, value in _IDENTITY.items() if key not in dict(theirs)]
    for key, value in theirs:
        # A global setting is in force already, and a repeated header, say, would be sent twice.
        if (key, value) in ours and key not in dict(added):
            ours.remove((key, value))
        elif _FOLLOWED.match(key):
            added.append((key, value))
    for at, (key, value) in enumerate(added, int(os.environ.get("GIT_CONFIG_COUNT") or 0)):
        env |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value}
        env["GIT_CONFIG_COUNT"] = str(at + 1)
    return _Scratch(top, path, env)


def _settings(folder: Path, env: dict[str, str]) -> list[tuple[str, str]]:
    entries = os.fsdecode(git(folder, "config", "--list", "-z", env=env)).split("\0")[:-1]
    parts = (entry.partition("\n") for entry in entries)
    return [(key, value if has_value else "true") for key, has_value, value in parts]


def _commit_and_push(
    scratch: _Scratch, url: str, found: remote.Branches, branch: str, change: Change
) -> Pushed:
    attempt = 1
    while True:
        start = branch if branch in found.commits else found.default
        if start:
            scratch("fetch", "--quiet", "--depth=1", "--no-tags", url, f"refs/heads/{start}")
        parent = start and scratch("rev-parse", "FETCH_HEAD")
        tree = _tree(scratch, url, parent, change)
        if start == branch and tree == scratch("rev-parse", f"{parent}^{{tree}}"):
            return Pushed(None, branch, [])
        signs = ask(scratch.folder, "config", "--type=bool", "commit.gpgSign") == "true"
        options = [*(["-p", parent] if parent else []), *(["-S"] if signs else [])]
        commit = scratch("commit-tree", tree, *options, input=change.message.encode())
        try:
            scratch("push", "--quiet", url, f"{commit}:refs/heads/{branch}")
        except GitError as error:
            found = _after_failed_push(scratch, url, branch, commit, error)
            if found.commits.get(branch) != commit:
                # If somebody else's push came first, ours was refused whole, and can be redone.
                overtaken = re.search("fetch first|non-fast-forward|lock ref", str(error))
                if not overtaken or (attempt := attempt + 1) > _ATTEMPTS:
                    raise
                continue
        fact = f"pushed commit {commit[:12]}: {change.to} on {branch} of {url}"
        forked = f", a new branch from {start}" if start not in (None, branch) else ""
        return Pushed(commit, branch, [fact + forked])


def _after_failed_push(
    scratch: _Scratch, url: str, branch: str, commit: str, error: GitError
) -> remote.Branches:
    """The connection may have broken after the remote took the commit, so ask the remote."""
    try:
        return remote.branches(scratch.folder, url, scratch.env)
    except GitError:
        turn = current()
        cause = f"{error.contract.reason} The commit {commit[:12]} may be on {branch} of {url}."
        error.contract = unknown_outcome(turn.id, turn.tool.name, cause, "failed")
        raise error from None


def _tree(scratch: _Scratch, url: str, parent: str | None, change: Change) -> str:
    """The parent's tree, with the file as `git add` would store it."""
    scratch("read-tree", parent or "--empty")
    was = scratch("--literal-pathspecs", "ls-tree", parent, "--", change.to)[:6] if parent else ""
    if was not in ("", _PLAIN, _EXECUTABLE):
        raise SegueError(
            f"On the remote, {change.to} is a folder, a link or a submodule.", "Give another `to`."
        )
    attributes = _apply_attributes(scratch, change)
    content = change.copy.read_bytes()
    blob = scratch("hash-object", "-w", "--stdin", f"--path={change.to}", input=content)
    if attributes.get("filter") == "lfs":
        for oid in re.findall(r"(?m)^oid sha256:(\w+)$", scratch("cat-file", "blob", blob)):
            address = Path(url).as_uri() if Path(url).is_absolute() else url
            scratch("lfs", "push", "--object-id", address, oid)
    has_modes = ask(scratch.folder, "config", "--type=bool", "core.fileMode") != "false"
    executable = has_modes and change.copy.stat().st_mode & stat.S_IXUSR
    mode = _EXECUTABLE if executable else was or _PLAIN
    scratch("update-index", "--add", "--cacheinfo", mode, blob, change.to)
    return scratch("write-tree")


def _apply_attributes(scratch: _Scratch, change: Change) -> dict[str, str]:
    """Put in force the file's local attributes and, over those, the remote branch's."""
    file = scratch.path / "info" / "attributes"
    file.unlink(missing_ok=True)
    attributes: dict[str, str] = {}
    for listed in (
        ask(scratch.folder, "check-attr", "--all", "-z", "--", str(change.source)),
        scratch("check-attr", "--all", "-z", "--cached", "--", change.to),
    ):
        fields = listed.split("\0")
        attributes |= dict(zip(fields[1::3], fields[2::3], strict=True))
    words = (
        {"set": name, "unset": f"-{name}"}.get(value, f"{name}={value}")
        for name, value in attributes.items()
    )
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(os.fsencode(f"* {' '.join(words)}\n"))
    return attributes
