"""One conversation with an agent: the project as the agent found it, and what is its own work."""

import math
import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from segue.checks import builds, installed
from segue.checks.earlier import CACHE
from segue.checks.listing import ignored_among
from segue.checks.repository import KEPT_FOR, SNAPSHOT, Repository
from segue.hook import history, stashes
from segue.hook.state import State, save_in, state_in
from segue.ledger.records import digest
from segue.runtime.project import Project
from segue.runtime.system import disk
from segue.runtime.system.git import GitError

_MOST_COMMITS = 50
_MOST_TURNS = 20


class Session:
    """One that only `watches` saves a worktree in which the agent has not been."""

    def __init__(self, project: Project, id: str, watches: bool = False) -> None:
        if not watches:  # Opening it makes the state folder, which a project outside git needs.
            _ = project.ledger
        self.repository = Repository(project.root, project.home)
        self._file = _file_of(self.repository, id)
        self._root, self.state = "" if watches else str(project.root), state_in(self._file)

    def reload(self) -> None:
        self.state = state_in(self._file)

    def save(self) -> None:
        self.state.root, self.state.top = self._root, str(self.repository.top)
        save_in(self._file, self.state)

    @property
    def shared_file(self) -> Path:
        """For what must outlast a worktree."""
        return self.repository.stores[1].with_name("sessions") / f"{self._file.name}.shared"

    def in_all_worktrees(self) -> list[State]:
        return self._states_of(self._file.name)

    def in_this_turn(self) -> set[str]:
        """The projects, in any worktree, that it has been in since a prompt with no stop yet."""
        states = self.in_all_worktrees()
        began = min((state.began for state in states if state.is_in_turn), default=math.inf)
        return {state.root for state in states if state.began >= began} - {""}

    def elsewhere(self) -> set[str]:
        """The projects in other worktrees that this conversation has been in, or has written in."""
        return self._visited_by(self._file.name) - {self._root, self.state.root}

    def _visited_by(self, session: str) -> set[str]:
        return {state.root for state in self._states_of(session)} - {""}

    def _states_of(self, session: str) -> list[State]:
        """In all worktrees."""
        common, name = self.repository.stores[0].parent, f"segue/sessions/{session}"
        return [*map(state_in, (*common.glob(name), *common.glob(f"worktrees/*/{name}")))]

    def names(self, paths: Iterable[Path]) -> set[str]:
        top, real = self.repository.top, (Path(os.path.realpath(path)) for path in paths)
        return {path.relative_to(top).as_posix() for path in real if path.is_relative_to(top)}

    def begin_turn(self) -> None:
        state = self.state
        with suppress(GitError):  # Its earlier tree may have been removed.
            if state.is_in_turn:
                found = self.revision(at_stop=True).split(":")[1]
                changed = self.repository.differing(found, self.repository.snapshot())
                state.in_doubt |= changed
                if gone := self.taken_back().names - stashes.in_new(self.repository, state.stashed):
                    state.lost.append(stashes.Stash(state.tree, gone, state.head))
                state.lost += stashes.dropped(self.repository, state.stashed)
        self.begin()
        state.is_in_turn, state.in_doubt = True, state.in_doubt - state.unsettled.keys()

    def begin(self) -> None:
        """Take the files as they are for the person's, but for the agent's that are unsettled."""
        repository, state = self.repository, self.state
        self._remove_old()
        now = tree = repository.snapshot()
        # One that was edited since may hold the person's work too, and that must not be fixed.
        state.unsettled = {
            name: hash for name, hash in state.unsettled.items() if self._hash(name) == hash
        }
        if state.unsettled:
            with suppress(GitError):  # Its earlier tree may have been removed.
                earlier = repository.tree_of(repository.head)
                earlier = self._followed(self._merged()[0]) if state.tree else earlier
                tree = repository.patched(now, now, earlier, state.unsettled)
        state.tree, state.head, state.began = tree, repository.head, time.time()
        state.latest = history.dated_since(repository, state.began)
        state.worktrees, state.ignored = [*repository.worktrees()], repository.ignored()
        builds.save(repository, state.ignored)
        installed.save(repository, state.ignored)
        state.moves, state.merging = len(history.reflog(repository)), repository.merging()
        state.stashed = stashes.recent(repository, state.stashed)
        state.staged = stashes.only_staged(repository, now)

    def note_writes(self, files: Iterable[Path]) -> None:
        names = self.names(files)
        self.state.written |= dict.fromkeys(names, time.time())
        self.hold(names)
        if not self.has_begun():  # The host has no hook for a prompt.
            self.begin()

    def has_begun(self) -> bool:
        """In a new worktree, it begins now from where the prompt came."""
        if self.state.tree:
            return True
        homes = [state for state in self.in_all_worktrees() if state.root and state.head]
        home = max(homes, key=lambda state: state.began, default=None)
        if home and str(self.repository.top) not in home.worktrees:
            self._begin_from(home)
        return bool(self.state.tree)

    def _begin_from(self, home: State) -> None:
        """In a worktree that is newer than the prompt, and may be given the person's work."""
        repository, state = self.repository, self.state
        log = history.reflog(repository)
        state.tree = state.head = log[-1].commit if log else repository.head
        state.moves, state.began, state.latest = 1, home.began, home.latest
        state.worktrees = [*repository.worktrees()]
        names = repository.differing(home.head, home.tree)
        state.stashed = home.stashed
        state.aside = [*home.aside, stashes.Stash(home.tree, names, home.head)]

    def hold(self, names: Iterable[str]) -> None:
        """Have these files remain the agent's, if a prompt comes before they are settled."""
        self.state.unsettled |= {name: self._hash(name) for name in names}

    def _hash(self, name: str) -> str:
        with suppress(OSError):
            return disk.fingerprint(self.repository.top / name) or ""
        return ""

    def note_commits(self) -> None:
        """Those that it left on another branch are checked when they come back."""
        repository, state = self.repository, self.state
        if new := self._made(history.reflog(repository)):
            theirs = repository.differing(repository.tree_of(state.head), state.tree)
            state.commits |= {
                commit: (state.tree, theirs & history.files_of(repository, commit))
                for commit in new
            }
        recent = list(state.commits.items())[-_MOST_COMMITS:]
        state.commits = {
            commit: taken
            for commit, taken in recent
            if not history.is_within(repository, commit, repository.head)
        }

    def let_go(self) -> None:
        repository, state = self.repository, self.state
        self.note_commits()
        state.stashed = stashes.recent(repository, state.stashed, state.tree)
        state.aside = stashes.with_gone(repository, state.aside, state.tree, state.head)
        state.unsettled, state.told, state.refusals = {}, {}, 0
        state.is_in_turn, state.in_doubt, state.heard, state.lost = False, set(), set(), []
        found = state.tree
        self.begin()
        if state.tree != found:
            state.turns = [*state.turns, (found, state.tree)][-_MOST_TURNS:]

    def revision(self, at_stop: bool = False) -> str:
        """What to compare with. At the stop, another agent keeps the files that it wrote."""
        repository, state, (merged, sides) = self.repository, self.state, self._merged()
        tree = self._followed(merged, at_stop)
        if not at_stop:
            return f"{SNAPSHOT}{tree}:{state.head}"
        others = map(state_in, self._file.parent.glob("*"))
        theirs = {
            name for other in others for name, at in other.written.items() if at > state.began
        }
        now = repository.snapshot()
        theirs |= set(filter(self._was_hidden, repository.differing(tree, now)))
        tree = repository.patched(tree, tree, now, theirs - state.unsettled.keys())
        sides[:1] = (repository.patched(ours, merged, tree) for ours in sides[:1])
        return SNAPSHOT + ":".join([tree, state.head, *sides])

    def unseen(self) -> list[Path]:
        """The files that the agent wrote and git ignores, so no snapshot has them.

        A shell's write shows only where the file or its folder is new.
        """
        top, state = self.repository.top, self.state
        names = [name for name, at in state.written.items() if at > state.began]
        ignored = ignored_among(top, names, with_tracked=False) if names else []
        new = sorted({*self.repository.ignored()} - {*state.ignored})
        files = [*(top / name for name in ignored), *builds.sources_in(top, new)]
        return [*filter(Path.is_file, dict.fromkeys(files))]

    def taken_back(self) -> stashes.Stash:
        """The person's work that has left the files since the prompt."""
        tree, head = self.state.tree, self.state.head
        return stashes.Stash(tree, self._lost(tree, head), head)

    def lost_otherwise(self) -> Iterator[stashes.Stash]:
        """What has left the index, a stash, or the files in an interrupted turn, for good."""
        if staged := self.state.staged:
            yield stashes.unstaged(self.repository, staged, self.state.stashed)
        for work in (*self.state.lost, *stashes.dropped(self.repository, self.state.stashed)):
            with suppress(GitError):  # Its tree may have been removed.
                gone = self._lost(work.tree, work.base)
                yield work._replace(names=work.names.intersection(gone))

    def _lost(self, found: str, head: str) -> set[str]:
        from segue.hook import lost  # The hook after an edit has no need of it.

        return lost.among(self.repository, found, head, self.state)

    def in_doubt(self) -> list[Path]:
        return [self.repository.top / name for name in sorted(self.state.in_doubt)]

    def unvisited(self) -> list[str]:
        """The worktrees that are newer than the prompt, and in which no hook has run."""
        new = self.repository.worktrees().keys() - self.state.worktrees
        known = {*self.elsewhere(), *self._visited_by("*")} if new else set()
        return sorted(top for top in new if not any(Path(own).is_relative_to(top) for own in known))

    def left_behind(self) -> list[str]:
        """The branches, checked out nowhere, whose commits of this turn are not in the files."""
        repository, state = self.repository, self.state
        log = history.reflog(repository)
        if not (made := history.made(log, state.moves) - {repository.head}):
            return []
        form = "--format=%(objectname) %(refname:short) %(worktreepath)"
        listed = os.fsdecode(repository.git("branch", "--no-merged=HEAD", form))
        now = repository.snapshot()
        return [
            name
            for tip, name in re.findall(r"(?m)^(\w+) (\S+) $", listed)
            if tip in made and history.files_of(repository, tip) & repository.differing(tip, now)
        ]

    def _was_hidden(self, name: str) -> bool:
        """Whether a file is new only because git no longer ignores it."""
        ways = {name, *(f"{folder}/" for folder in PurePosixPath(name).parents)}
        with suppress(OSError):
            is_untouched = (self.repository.top / name).stat().st_ctime < self.state.began
            return is_untouched and not ways.isdisjoint(self.state.ignored)
        return False

    def _made(self, log: list[history.Move]) -> set[str]:
        """The agent's commits: made here, or where it wrote, or in a new worktree of no agent's."""
        repository, state = self.repository, self.state
        # The main checkout, whose `.git` is a folder, stays the person's.
        own = {root for root in self.elsewhere() if Path(root, ".git").is_file()}
        theirs = {*state.worktrees, *self._visited_by("*")} - own
        others = [commit for top, commit in repository.worktrees().items() if top in theirs]
        dated = history.dated_since(repository, state.began, *others) - state.latest
        return history.made(log, state.moves) | dated

    def _merged(self) -> tuple[str, list[str]]:
        """Those of `history.with_commits`, after a switch, a pull or a merge."""
        repository, state = self.repository, self.state
        is_merging = repository.merging() not in ([], state.merging)
        if is_merging or repository.head not in (state.head, ""):
            log = history.reflog(repository)
            if (moves := log[: max(0, len(log) - state.moves)]) or is_merging:
                own = state.commits.keys() | self._made(log)
                return history.with_commits(repository, state.tree, state.head, own, moves)
        return state.tree, []

    def _followed(self, tree: str, at_stop: bool = False) -> str:
        """`tree`, with the person's work that the agent's commits and stashes have brought back."""
        repository, state = self.repository, self.state
        if repository.head not in (state.head, ""):
            for commit, (theirs, names) in state.commits.items():
                if names and history.is_within(repository, commit, repository.head):
                    tree = repository.patched(tree, tree, theirs, names)
        tree = stashes.without_new(repository, tree, state.stashed, state.tree, state.head)
        known, only = [*state.stashed.values(), *state.aside], {*state.unsettled}
        if known and at_stop:
            only = repository.differing(tree, repository.snapshot())
        return stashes.with_applied(repository, tree, known, only)

    def _remove_old(self) -> None:
        shutil.rmtree(self.repository.own / CACHE, ignore_errors=True)
        limit = time.time() - KEPT_FOR
        for path in (*self._file.parent.glob("*"), *self.repository.stores[1].rglob("*")):
            with suppress(OSError):
                if path.is_file() and path.stat().st_mtime < limit:
                    path.unlink()


def note_visit(top: Path, id: str) -> None:
    """To a worktree that is no project, and so has no session."""
    save_in(_file_of(Repository(top), id), State(root=str(top), began=time.time()))


def _file_of(repository: Repository, id: str) -> Path:
    return repository.own / "sessions" / digest(id.encode(errors="replace"))[:32]
