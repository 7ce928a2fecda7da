"""The project before a change: which files differ now, and what they held."""

import os
import time
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from segue.checks.changed import Ranges, base_commit, changed_lines, lines_between
from segue.checks.decoding import decode_any
from segue.checks.package_copies import Copies
from segue.checks.repository import SNAPSHOT, Repository
from segue.checks.staged import is_staged
from segue.runtime.project import Project
from segue.runtime.system.git import GitError

if TYPE_CHECKING:
    from segue.checks.checkout import Checkout


class Base(ExitStack):
    """Nothing is read until it is asked for. Leaving it removes its temporary files.

    A quick one looks only at the files that it is asked about, and so knows of no rename.
    """

    def __init__(self, project: Project, revision: str, is_quick: bool = False) -> None:
        super().__init__()
        self._project, self.revision, self.is_quick = project, revision, is_quick
        self._saved = revision.split(":")[1:] if revision.startswith(SNAPSHOT) else []
        """Of a snapshot: its tree, its commit, and the sides of a merge."""
        self._contents: dict[Path, bytes | None] = {}
        self.also_new: list[Path] = []
        """The files that git ignores, but that are a part of the change."""
        self._checkouts: dict[tuple[str, bool, Copies], Checkout] = {}
        """Shared with those `between`: a compiler keeps its results by the folder."""
        self._whole = self
        """Of a side, or a snapshot's commit: the base of the change itself."""
        self._installed_for: Base | None = self
        """The state whose packages and builds it has. None for today's."""

    @cached_property
    def repository(self) -> Repository:
        return Repository(self._project.root, self._project.home if self._saved else None)

    @cached_property
    def _scratch(self) -> Path:
        from tempfile import TemporaryDirectory  # It takes 5 ms, and most edits need none.

        folder = TemporaryDirectory(prefix="segue-", ignore_cleanup_errors=True)
        return Path(self.enter_context(folder)).resolve()

    @cached_property
    def now(self) -> str:
        """The tree of today's files."""
        self.repository.stores.append(self._scratch / "objects")
        return self.repository.snapshot()

    @cached_property
    def tree(self) -> str:
        repository = self.repository
        if self._saved:
            return self._saved[0]
        tree = commit = base_commit(repository.top, self.revision)
        _ = self.now  # From here on, new objects are temporary.
        for theirs in self._merging():
            tree = repository.merged(tree, commit, theirs)
        return self._with_untracked(tree)

    def _merging(self) -> list[str]:
        return self.repository.merging() if self.revision == "HEAD" else []

    def _with_untracked(self, tree: str) -> str:
        """They are no part of a commit that is being made."""
        if not is_staged():
            return tree
        untracked = self.repository.names("ls-files", "-zo", "--exclude-standard")
        return self.repository.patched(tree, tree, self.now, set(untracked))

    @cached_property
    def sides(self) -> list["Base"]:
        """Itself, or the states that a merge has joined in it, ours first.

        A finding that none of them had is the merge's own.
        """
        if merging := self._merging():
            trees = map(self._with_untracked, (self.repository.head, *merging))
            return [self._side(self.revision, tree) for tree in trees]
        if not self._saved[2:]:
            return [self]
        _, head, ours, *theirs = self._saved
        others = (self._side(SNAPSHOT + commit, commit) for commit in theirs)
        return [self._side(f"{SNAPSHOT}{ours}:{head}", ours), *others]

    def _side(self, revision: str, tree: str) -> "Base":
        side = self.enter_context(Base(self._project, revision, self.is_quick))
        side.repository, side.now, side.tree = self.repository, self.now, tree
        side.also_new, side._whole = self.also_new, self._whole
        return side

    def between(self, tree: str, now: str) -> "Base":
        """For a change between two trees."""
        other = self._side(SNAPSHOT + tree, tree)
        other.now, other._checkouts, other._installed_for = (
            now,
            self._checkouts,
            self._installed_for,
        )
        return other

    def today(self, tree: str) -> "Checkout":
        """A checkout of some tree that has today's packages and ignored files."""
        other = self.between(tree, tree)
        other._whole, other._installed_for = other, None
        return other.checkout

    def touched(self) -> list[Path]:
        """The files that have changed, and those that a merge has brought."""
        return [*self.changes | self.sides[0].changes]

    @cached_property
    def changes(self) -> dict[Path, Path]:
        """Each file that is edited, new or gone, with the path that it had."""
        top, names = self.repository.top, self.repository.changes(self.tree, self.now)
        return {top / new: top / old for new, old in names.items()}

    def had_another_mode(self, paths: list[Path]) -> bool:
        """Whether one of these few files has become executable, or has ceased to be."""
        top = self.repository.top
        names = [
            str(path.relative_to(top))
            for path in paths
            if path.is_relative_to(top) and path.exists()
        ]
        rows = self.repository.names("ls-tree", "-z", self.tree, "--", *names) if names else []
        files = (row for row in rows if row.startswith("100") and os.name == "posix")
        return any(
            row.startswith("100755") != bool((top / row.partition("\t")[2]).stat().st_mode & 0o100)
            for row in files
        )

    @cached_property
    def at_its_commit(self) -> "Base | None":
        """For a snapshot that has uncommitted work: the commit that it goes with."""
        commit = "".join(self._saved[1:2])
        if not commit or not self.repository.differing(commit, self.tree):
            return None
        base = self.enter_context(Base(self._project, SNAPSHOT + commit, self.is_quick))
        base._whole, base._installed_for = self._whole, self._installed_for
        return base

    def deleted(self) -> list[str]:
        return [str(path) for path in self.touched() if not os.path.lexists(path)]

    def lines(self) -> dict[str, Ranges | None]:
        """Those of `changed_lines`."""
        if self._saved or self.repository.merging():
            return lines_between(self.repository, self.tree, self.now)
        return changed_lines(self._project.root, self.revision)

    def earlier(self, path: Path) -> Path:
        real = Path(os.path.realpath(path))
        return real if self.is_quick else self.changes.get(real, real)

    def content(self, path: Path) -> bytes | None:
        """What was at a path."""
        if path not in self._contents:
            top = self.repository.top
            name = path.relative_to(top).as_posix() if path.is_relative_to(top) else None
            self._contents[path] = self.repository.content(self.tree, name) if name else None
        return self._contents[path]

    def text(self, path: Path) -> str:
        return decode_any(self.content(path) or b"")[0]

    def text_now(self, path: Path) -> str:
        """What a changed file holds today, under whatever name."""
        return "\n".join(text_on_disk(new) for new, old in self.changes.items() if old == path)

    def holding(self, lines: set[str], like: Path) -> list[Path]:
        """The files of the same kind that held one of these texts."""
        wanted = "".join(f"{line}\n" for line in lines).encode(errors="replace")
        with suppress(GitError):  # Its exit code says that there is none.
            words = (
                "--no-literal-pathspecs",
                "grep",
                "-lzFI",
                "-f-",
                self.tree,
                "--",
                f"*{like.suffix}",
            )
            rows = os.fsdecode(self.repository.git(*words, input=wanted)).split("\0")[:-1]
            return [self.repository.top / row.partition(":")[2] for row in rows]
        return []

    @property
    def copies(self) -> Copies:
        """Of its packages, if they have been replaced. A checker's run may do so at any time."""
        if self.is_quick or not (self._saved and self._installed_for):
            return Copies()
        from segue.checks.installs import copies_for

        return copies_for(self._installed_for)

    @property
    def checkout(self) -> "Checkout":
        return self.checkout_with(self.copies)

    def checkout_with(self, copies: Copies) -> "Checkout":
        from segue.checks.checkout import Checkout, Then

        is_of_prompt = bool(self._saved and self._installed_for)
        if (key := (self.tree, is_of_prompt, copies)) not in self._checkouts:
            then = Then(self._whole.began(), self.also_new, is_of_prompt, copies)
            scratch = self._scratch / str(len(self._checkouts))
            self._checkouts[key] = Checkout(
                self.repository, self.tree, scratch, not self._saved, then
            )
        return self._checkouts[key]

    def began(self) -> float:
        """When the first file changed. One that was only moved keeps its time of modification."""
        edits = [path.lstat().st_ctime for path in self.changes if os.path.lexists(path)]
        return min(edits, default=time.time())


def lines_since(project: Project, folder: Path, revision: str) -> dict[str, Ranges | None]:
    """`changed_lines`, also for a snapshot."""
    if not revision.startswith(SNAPSHOT):
        return changed_lines(folder, revision)
    with Base(project, revision) as base:
        return base.lines()


def text_on_disk(path: Path) -> str:
    return decode_any(path.read_bytes())[0] if path.is_file() else ""
