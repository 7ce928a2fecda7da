"""The other files that a change to the named ones may break."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from segue.checks.checker import Change, Checker
from segue.checks.choose import Chooser
from segue.checks.finding import Source
from segue.checks.tree import unasked
from segue.checks.working_copy import WorkingCopy
from segue.contract import SegueError
from segue.runtime.files.workspace import Workspace

if TYPE_CHECKING:
    from segue.checks.old import Old


class Effects:
    """The change is that since the base of `old`, or else since the last commit."""

    def __init__(self, turn: Workspace, checkers: Sequence[Checker], old: "Old | None") -> None:
        self._turn, self._old = turn, old
        self._programs = {
            checker: look for checker in checkers if (look := checker.outside.affected)
        }

    def deleted_among(self, paths: Sequence[Path]) -> list[Path]:
        """The committed files that are gone from these paths. A mistyped name has none."""
        turn, named = self._turn, set(paths)
        if self._old:  # pre-commit names no deleted file, so all count.
            return [*map(Path, turn.observe("deleted", self._old.base.deleted))]
        if not self._programs or all(map(os.path.isfile, paths)):
            return []
        found = (turn.project.root / name for name in turn.observe("deleted", self._deleted))
        return [path for path in found if not named.isdisjoint((path, *path.parents))]

    def changed_among(self, paths: Sequence[Path], changed: Iterable[str]) -> list[Path]:
        """Also those that a walk leaves out, such as a link or a fixture in `node_modules`."""
        named, present = set(paths), map(Path, filter(os.path.lexists, changed))
        return [path for path in present if not named.isdisjoint((path, *path.parents))]

    def affected(
        self, met: list[Path], gone: list[Path], copies: list[WorkingCopy]
    ) -> list[WorkingCopy]:
        """Those that must be judged besides `copies`, though nobody asked to fix them."""
        turn, project, takers = self._turn, self._turn.project, defaultdict(list)

        @cache
        def change() -> tuple[list[Path], list[Path]]:
            """A new file may be an old one under another name, so it brings in the deleted ones."""
            new = self._added(met)
            also = (
                [project.root / name for name in self._deleted()] if new and not self._old else []
            )
            return [*dict.fromkeys([*gone, *also, *met])], new

        def look(checker: Checker) -> list[str]:
            is_upgraded = bool(self._old and self._old.is_upgraded(checker))
            whole = Change(*change(), is_upgraded, self._earlier_text)
            return [*map(project.stored, self._programs[checker](whole))]

        for checker in self._programs:
            for name in turn.observe(f"affected:{checker.name}", partial(look, checker)):
                takers[project.located(name)].append(checker)
                if self._old:
                    self._old.reconfigured.add(checker.name)
        return self.besides(copies, takers)

    def besides(
        self, copies: list[WorkingCopy], takers: Mapping[Path, list[Checker]]
    ) -> list[WorkingCopy]:
        """A copy of each of these files that has none yet."""
        paths = sorted(takers.keys() - {copy.now.file.path for copy in copies})
        found = (unasked(self._turn, path, [*dict.fromkeys(takers[path])]) for path in paths)
        return [copy for copy in found if copy]

    def following(self, link: Path, source: Source) -> list[Checker]:
        """The checkers whose programs follow a link that leads out of a named folder."""
        takers = [checker for checker in self._programs if checker.takes(source) is True]
        return takers if link.is_file() else []

    def note_broken_links(self, chooser: Chooser, changed: Sequence[Path]) -> None:
        """A program that finds its own files may fail on one, and no check can give it one."""
        turn, missing = self._turn, {path for path in changed if not path.exists()}

        def look() -> list[str]:
            links = (link for link, real in chooser.links().items() if missing & {link, real})
            sources = (chooser.source(link, turn.shown(link)) for link in links)
            return [own.path for own in sources if any(one.takes(own) for one in self._programs)]

        if self._old and missing and (names := turn.observe("broken links", look)):
            cause = "a checker may fail on links that now lead nowhere"
            self._old.doubts.append(f"{cause}: {', '.join(sorted(names)[:10])}")

    def has_any(self, path: Path) -> bool:
        """Whether a change to this file alone affects others, as a configuration's does."""

        def look() -> bool:
            change = Change([path], [], False, self._earlier_text)
            return any(any(affected(change)) for affected in self._programs.values())

        return bool(self._turn.observe(f"affects:{self._turn.project.stored(path)}", look))

    def _earlier_text(self, path: Path) -> str:
        from segue.runtime.system.git import git

        if self._old:
            return self._old.base.text(self._old.base.earlier(path))
        with suppress(SegueError):  # There is no git, or the commit lacks the file.
            return git(path.parent, "show", f"HEAD:./{path.name}").decode(errors="replace")
        return ""

    def _deleted(self) -> list[str]:
        from segue.checks.changed import deleted  # An audit needs no git.

        return deleted(self._turn.project.root)

    def _added(self, paths: list[Path]) -> list[Path]:
        from segue.checks.changed import added
        from segue.runtime.system.git import git

        if self._old:
            base = self._old.base.sides[0]
            return added(base.repository.git, base.tree, base.repository.top, paths)
        return added(partial(git, root := self._turn.project.root), "HEAD", root, paths)
