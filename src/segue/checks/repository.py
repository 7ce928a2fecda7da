"""A project's files as git trees. The user's index, objects and references are never written."""

import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping, Set
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path

from segue.checks.decoding import is_binary
from segue.contract import SegueError
from segue.runtime.system.disk import SIZE_LIMIT
from segue.runtime.system.git import GitError, ask, git

SNAPSHOT = "snapshot:"
"""Before a tree's id, in a revision that names what `Repository.snapshot` saved.

The commit that it goes with may follow, and then the sides of a merge, each after a colon.
"""
KEPT_FOR = 7 * 86400
"""Seconds, of all that is saved at a prompt."""

_PLAIN = "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false", "-c", "core.safecrlf=false"
_LARGEST_DATA = 2**20
"""Bytes of a new binary file that tests may read. A larger one is taken for a build's output."""
_LEFT_BY_TOOLS = r"(^|/)\.|cache_*/|\.(py[cod]|o|a|so|dylib|dll|exe|class|test)$"
_STAND_IN = "git"
"""The folder, in the state folder, that serves as the repository of a project that has none."""


class Repository:
    """That around `root`. `own` is Segue's folder in it, and `head` is empty before any commit."""

    def __init__(self, root: Path, home: Path | None = None) -> None:
        """With `home`, the state folder, a project outside git gets a repository there."""
        self._env = {"GIT_LITERAL_PATHSPECS": "1"}
        question = "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir"
        answer = ask(root, *question, "HEAD") or ask(root, *question)
        # To a repository that ignores it, such as one of a home folder, a project never changes.
        is_inside = answer and Path(answer.partition("\n")[0]) != root
        if answer and not (
            home and is_inside and ask(root.parent, "check-ignore", "--", root.name)
        ):
            top, folder, common, self.head = [*answer.split("\n"), ""][:4]
        elif home:
            top, folder, common, self.head = str(root), *[str(_stand_in(home))] * 2, ""
            self._env |= {"GIT_DIR": folder, "GIT_WORK_TREE": top}
        else:
            raise SegueError(
                "--changed needs a git repository, and this folder is in none.",
                "Run it inside one, or leave --changed out.",
            )
        self.top, self._index, self.own = Path(top), Path(folder, "index"), Path(folder, "segue")
        self.stores = [root / common / "objects", root / common / "segue/objects"]
        """The folders of its objects, which all its worktrees share. New ones go to the last."""

    def git(self, *words: str, input: bytes = b"", index: Path | None = None) -> bytes:
        *others, last = (str(store) for store in self.stores if store.is_dir())
        env = self._env | {"GIT_OBJECT_DIRECTORY": last}
        env |= {"GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(others)}
        env |= {"GIT_INDEX_FILE": str(index)} if index else {}
        return git(self.top, *_PLAIN, *words, input=input, env=env)

    def word(self, *words: str, index: Path | None = None) -> str:
        return self.git(*words, index=index).decode().strip()

    def names(self, *words: str, index: Path | None = None) -> list[str]:
        """The output of a command that was given `-z`."""
        return os.fsdecode(self.git(*words, index=index)).split("\0")[:-1]

    def tree_of(self, commit: str) -> str:
        """With no commit, the empty tree."""
        return commit or self.word("hash-object", "-t", "tree", "--stdin")

    def content(self, tree: str, name: str) -> bytes | None:
        """As a checkout would write it."""
        with suppress(GitError):
            return self.git("cat-file", "--filters", f"{tree}:{name}")
        return None

    def snapshot(self) -> str:
        """The tree of the files as they are, but for ignored ones and the binary ones of tools."""
        with self._scratch_file() as index:
            if self._index.exists():
                shutil.copy2(self._index, index)  # Git trusts its entries by the file's own time.
            listed = self.names("ls-files", "-ztmo", *self._exclusions, index=index)
            names = dict.fromkeys(row[2:] for row in listed if self._is_wanted(row))
            flags = "--add", "--remove", "--replace", "-z", "--stdin"
            self.git("update-index", *flags, input=_joined(names), index=index)
            return self.word("write-tree", index=index)

    def staged(self) -> str:
        """The tree of the index. The commit's, while the index has a conflict."""
        with self._scratch_file() as index, suppress(OSError, GitError):
            shutil.copy2(self._index, index)
            return self.word("write-tree", index=index)
        return self.tree_of(self.head)

    @cached_property
    def _exclusions(self) -> list[str]:
        """Installed packages count as ignored, whether or not git is told so."""
        new = self.names("ls-files", "-zo", "--directory", "--exclude-standard")
        environments = (name for name in new if (self.top / name / "pyvenv.cfg").exists())
        return [
            "--exclude-standard",
            "--exclude=node_modules",
            *(f"--exclude=/{name}" for name in environments),
        ]

    def ignored(self) -> list[str]:
        """A folder that is ignored as a whole is one name, which ends in a slash.

        So is one of installed packages, even if git tracks a file in it.
        """

        @cache
        def packages_around(folder: str) -> str:
            if not folder:
                return ""
            if outer := packages_around(folder.rpartition("/")[0]):
                return outer
            is_one = folder.rpartition("/")[2] == "node_modules"
            return f"{folder}/" if is_one or (self.top / folder / "pyvenv.cfg").exists() else ""

        names = self.names("ls-files", "-zoi", "--directory", *self._exclusions)
        whole = (packages_around(name.rstrip("/").rpartition("/")[0]) or name for name in names)
        return [*dict.fromkeys(whole)]

    def _is_wanted(self, row: str) -> bool:
        path, is_new = self.top / row[2:], row[0] == "?"
        try:
            if path.is_symlink() or not path.is_file():
                is_submodule = not is_new and (path / ".git").exists()
                return is_submodule or not (row.endswith("/") or path.is_dir())
            size = path.stat().st_size
            is_data = size <= _LARGEST_DATA and not re.search(_LEFT_BY_TOOLS, row[2:])
            return size <= SIZE_LIMIT and (not is_binary(path) or not is_new or is_data)
        except OSError:
            return False

    def worktrees(self) -> dict[str, str]:
        """Its other checkouts, each with its commit."""
        if not (self.stores[0].parent / "worktrees").exists():
            return {}
        listed = os.fsdecode(self.git("worktree", "list", "--porcelain"))
        found = dict(re.findall(r"(?m)^worktree (.*)\nHEAD (?!0+$)(\w+)$", listed))
        return {top: commit for top, commit in found.items() if Path(top) != self.top}

    @cached_property
    def inner_worktrees(self) -> list[Path]:
        return [top for top in map(Path, self.worktrees()) if top.is_relative_to(self.top)]

    def has_stashes(self) -> bool:
        """False only if that is plain without running git."""
        common = self.stores[0].parent
        return (common / "logs/refs/stash").exists() or (common / "reftable").exists()

    def differing(self, old: str, new: str) -> set[str]:
        return set(self.names("diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new))

    def changes(self, old: str, new: str) -> dict[str, str]:
        """Each file that differs, with the name that it had. Another may have taken that name."""
        flags = "-r", "-z", "--name-status", "--find-renames", "--break-rewrites"
        rows, found = iter(self.names("diff-tree", *flags, old, new)), dict[str, str]()
        for status in rows:
            name = next(rows)
            found.setdefault(name, name)
            if status[0] in "RC":
                found[next(rows)] = name
        return found

    def patched(self, tree: str, old: str, new: str, only: Collection[str] | None = None) -> str:
        """`tree`, with each file that differs between `old` and `new` as `new` has it."""
        rows = self.names("diff-tree", "-r", "-z", "--no-renames", old, new)
        entries = [
            f"{row.split()[1]} {row.split()[3]}\t{name}"
            for row, name in zip(rows[::2], rows[1::2], strict=True)
            if only is None or name in only
        ]
        return self._with_entries(tree, entries)

    def _with_entries(self, tree: str, entries: list[str]) -> str:
        if not entries:
            return tree
        with self._scratch_file() as index:
            self.git("read-tree", tree, index=index)
            flags = "--replace", "-z", "--index-info"
            self.git("update-index", *flags, input=_joined(entries), index=index)
            return self.word("write-tree", index=index)

    def merging(self) -> list[str]:
        """The commit of a merge that is not yet committed, if there is one."""
        file = self._index.with_name("MERGE_HEAD")
        return file.read_text("ascii").split()[:1] if file.exists() else []

    def merged(self, tree: str, ours: str, theirs: str) -> str:
        """`tree`, which goes with the commit `ours`, and what `theirs` has that `ours` lacks."""
        try:
            since = self.word("merge-base", ours, theirs)
        except GitError:  # They have no common history.
            since = self.tree_of("")
        return self.with_change(tree, since, theirs, self.differing(since, theirs))

    def with_change(self, tree: str, old: str, new: str, names: Set[str]) -> str:
        """`tree`, with these files changed as from `old` to `new`. A conflict keeps both sides."""
        self.stores[-1].mkdir(parents=True, exist_ok=True)
        texts = {}
        for name in names & self.differing(old, tree):
            sides = [self.content(side, name) for side in (tree, old, new)]
            if None not in sides[::2] and (union := self.merged_text(sides, "--union")) is not None:
                texts[name] = union
        return self.with_texts(self.patched(tree, old, new, names), texts)

    def with_texts(self, tree: str, texts: Mapping[str, bytes]) -> str:
        """`tree`, with other contents in some of its files."""
        entries = []
        for name, text in texts.items():
            mode = self.names("ls-tree", "-z", tree, "--", name)[0].split()[0]
            blob = self.git("hash-object", "-w", "--stdin", f"--path={name}", input=text)
            entries.append(f"{mode} {blob.decode().strip()}\t{name}")
        return self._with_entries(tree, entries)

    def merged_text(self, sides: list[bytes | None], *flags: str) -> bytes | None:
        """Of ours, the common one and theirs. None if they are binary."""
        if any(b"\0" in side for side in sides if side):
            return None
        with ExitStack() as stack:
            files = [stack.enter_context(self._scratch_file()) for _ in sides]
            for file, content in zip(files, sides, strict=True):
                file.write_bytes(content or b"")
            with suppress(GitError):  # Its exit code counts the conflicts.
                self.git("merge-file", *flags, *map(str, files))
            return files[0].read_bytes()

    @contextmanager
    def _scratch_file(self) -> Iterator[Path]:
        self.stores[-1].mkdir(parents=True, exist_ok=True)
        file = self.stores[-1] / f"scratch-{os.urandom(8).hex()}"
        try:
            yield file
        finally:
            file.unlink(missing_ok=True)


def _stand_in(home: Path) -> Path:
    if not (folder := home / _STAND_IN).is_dir():
        git(home, "init", "--quiet", "--bare", "--template=", _STAND_IN)
    return folder


def _joined(rows: Collection[str]) -> bytes:
    return os.fsencode("".join(f"{row}\0" for row in rows))
