"""What a tool may ask of its turn: files, notes and the turn before. It gets it from `current()`.

Paths here are always the project's real ones, also in a replay. What the runtime keeps besides, and
how the turn is recorded, is in `turn.record`.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import Any, Final

from msgspec.structs import replace

from segue.contract import Contract, SegueError, ToRun, jsonable, stamped
from segue.ledger.records import Call, Code, Input, Turn, digest
from segue.ledger.store import WITHHELD, withheld_key
from segue.runtime.files import scanned
from segue.runtime.files.access import Disk, Hashes, Recording
from segue.runtime.files.in_place import InPlace
from segue.runtime.project import Project
from segue.runtime.system.paths import leads_into, relative
from segue.runtime.tool.secrets import LONG, Secrets

CURRENT: ContextVar["Workspace"] = ContextVar("workspace")
_HELD_LIMIT = 32 * 2**20
_SCANNED, _SUSPECTED = "scanned", "suspected"
"""Why a content is withheld: a scanner found a secret in it, or in its file's earlier bytes."""


def current() -> "Workspace":
    return CURRENT.get()


@contextmanager
def as_current(turn: "Workspace") -> Iterator[None]:
    token = CURRENT.set(turn)
    try:
        yield
    finally:
        CURRENT.reset(token)


class Workspace(ABC):
    """Others read its attributes, and change them only through its methods."""

    def __init__(self, project: Project, call: Call, tool: Code) -> None:
        self.project: Final = project
        self.ledger: Final = project.ledger
        self.id: Final = self.ledger.new_id()
        self.folder: Final = project.located(call.folder)
        self.access: Final = Recording(Disk(project), call.replay) if call.replay else Disk(project)
        self.call = call if call.run else replace(call, run=self.id)
        self.tool = tool
        self.args = call.args
        self.parents = [self.ledger.turn(id) for id in call.parents]
        self.unqueued = False
        self.is_suspended = False
        self.approval: str | None = None
        """The one that it has used up."""
        self.inputs: Final[dict[str, Input]] = {}
        self.outdates: Final[set[str]] = set()
        """Earlier turns whose open question this turn asks anew, or answers."""
        self.only_read: Final[set[str]] = set()
        """Those of `inputs` that its tool's `reads` name, and no argument does."""
        self.in_place: InPlace | None = None
        """The files that it has changed ahead of its record, once `changing_in_place` is asked."""
        self._secrets: dict[str, str] = {}
        self._found: dict[str, set[str]] = {}
        self._withheld: dict[str, bytes] = {}
        self._recalled: dict[str, Any] = {}
        self._noted: dict[str, Any] = {}
        self._held: dict[str, bytes] = {}
        self._held_size = 0
        self._held_limit: float = _HELD_LIMIT

    @property
    def parent(self) -> Turn | None:
        """The turn that this one continues from; after a join, the first of them."""
        return self.parents[0] if self.parents else None

    def stay_out_of_queue(self) -> None:
        """Have a `review` result leave no waiting item, unless a flow is waiting for it."""
        self.unqueued = True

    def suspend(self) -> None:
        """Say that the tool stopped to ask a question, and goes on under the same approval."""
        self.is_suspended = True

    def locate(self, path: str | Path) -> Path:
        """An argument's absolute path. Links stay in it, so that a moved one is a change."""
        whole = self.folder / path
        if ".." in whole.parts:
            kept = "" if whole.name == ".." else whole.name
            whole = Path(os.path.realpath(whole.parent if kept else whole), kept)
        if self.project.confined and not leads_into(whole, self.project.folder):
            raise SegueError(
                f"The path {path} leads outside the served folder.", "Give a path inside it."
            )
        if not self.project.in_roots(whole):
            roots = ", ".join(map(self.shown, self.project.roots or ())) or "none on this machine"
            raise SegueError(
                f"The path {path} leads outside the client's roots: {roots}.",
                "Give a path inside one of them.",
            )
        return whole

    def shown(self, path: Path) -> str:
        return relative(path, self.folder)

    def shown_stored(self, stored: str) -> str:
        return self.shown(self.project.located(stored))

    def read(self, path: Path, *, consulted: bool = False, is_folder: bool = False) -> bytes | None:
        """Record a file as an input and return its bytes; None if there is no such file."""
        stored = self.project.stored(path, is_folder)
        if stored in self.inputs:
            return self.content(self.inputs[stored].left)
        if self.in_place and path in self.in_place.now:
            content = self.in_place.original(path)
        else:
            content = self.access.read(path, is_folder)
        return self.take_in(stored, content, consulted)

    def take_in(self, stored: str, content: bytes | None, consulted: bool = False) -> bytes | None:
        """Record `content` as what the turn found at a path."""
        hash = self._hold_file(content, stored)
        self.inputs[stored] = Input(stored, hash, hash, consulted)
        return content

    def changing_in_place(self) -> InPlace:
        """Whatever is changed through it is, when the tool ends, as the turn's record says."""
        self.in_place = self.in_place or InPlace(self.project, self.id, self._announce)
        return self.in_place

    @abstractmethod
    def _announce(self) -> None:
        """Commit an intent that holds nothing of the files."""

    def is_folder(self, path: Path) -> bool:
        return self.access.is_folder(path)

    def write(self, contents: Mapping[Path, bytes | None]) -> dict[Path, OSError]:
        """Replace files that were `read`, and return the error of each that stayed as it was."""
        before = {path: self.inputs[self.project.stored(path)] for path in contents}
        for path, content in contents.items():
            self.leave(before[path].path, content)
        expected = {path: file.left for path, file in before.items()}
        try:
            errors = self._apply(contents, expected) if contents else {}
        except Overtaken:
            self.inputs.update({file.path: file for file in before.values()})
            raise
        self.inputs.update({before[path].path: before[path] for path in errors})
        return errors

    @abstractmethod
    def commit_intent(self) -> None:
        """Record what is about to happen, before a change that does not go through `write`."""

    @abstractmethod
    def _apply(
        self, contents: Mapping[Path, bytes | None], expected: Hashes
    ) -> dict[Path, OSError]:
        """Commit the intent, so that whatever a crash interrupts is on record, and then write."""

    def write_all(self, contents: Mapping[Path, bytes | None]) -> None:
        """`write`, for changes that belong together: none is tried unless all can be made."""
        expected = {path: self.inputs[self.project.stored(path)].left for path in contents}
        if self.in_place:
            expected = {path: self.in_place.hash_of(path, hash) for path, hash in expected.items()}
        errors = self.access.obstacles(expected)
        written = [] if errors else list(contents)
        errors = errors or self.write(contents)
        for path, problem in errors.items():
            raise SegueError(
                f"{self.shown(path)} cannot be written: {problem.strerror}.",
                "Put that right, then run the command again.",
                changed=[f"{self.shown(done)}: written" for done in written if done not in errors],
            )

    def leave(self, stored: str, content: bytes | None) -> None:
        """Record what the turn leaves at a path."""
        known = self.inputs.get(stored) or Input(stored, None, None)
        # Nothing here can tell whether the secret that a scanner found is gone from the new bytes.
        if content and self._noted.get(withheld_key(known.sha256 or "")) == _SCANNED:
            self.inputs[stored] = replace(known, left=self._withhold(content, _SCANNED))
        else:
            self.inputs[stored] = replace(known, left=self._hold_file(content, stored))

    def recall(self, key: str) -> Any:
        """A note that an earlier turn left; None if there is none."""
        if key in self._noted:
            return self._noted[key]
        if (value := self.access.note(key)) is not None:
            self._recalled[key] = value
        return value

    def observe(self, key: str, look: Callable[[], Any]) -> Any:
        """A JSON fact about the world, such as a folder's files. A replay sees it as it was."""
        self._recalled[key] = self.access.fact(key, look)
        return self._recalled[key]

    def remember(self, key: str, value: Any) -> None:
        """Leave a note, which takes effect when the turn is recorded. None removes it."""
        self._noted[key] = jsonable(value)

    def rest_on(self, earlier: Turn) -> None:
        """Make this turn a continuation of `earlier`."""
        self.parents = [earlier]
        self.call = replace(self.call, after=earlier.id, also_after=[], run=earlier.call.run)

    def set_args(self, args: dict[str, Any], given: dict[str, Any] | None = None) -> None:
        """Set the arguments that go on record, and those `given` if the call is taken again."""
        self.args = args
        if given is not None:
            self.call = replace(self.call, args=given)

    def hold(self, content: bytes | None) -> str | None:
        """Have `content` stored with the turn, and return its hash."""
        if content is None:
            return None
        if self._held_size > self._held_limit:
            self.store_contents()
        self._held[hash := digest(content)] = content
        self._held_size += len(content)
        return hash

    def content(self, hash: str | None) -> bytes | None:
        if hash is None:
            return None
        if hash in self._withheld:
            return self._withheld[hash]
        return self._held[hash] if hash in self._held else self.ledger.content(hash)

    def protect(self, variables: Iterable[str]) -> None:
        """Keep the values of these environment variables out of the turn's record."""
        self._secrets |= {name: value for name in variables if (value := os.environ.get(name))}

    @cached_property
    def _in_files(self) -> list[str] | None:
        """The variables whose values earlier turns found in files; None if no turn found any."""
        variables: list[str] | None = self.ledger.note(WITHHELD)
        self.protect(name for name in variables or () if len(os.environ.get(name, "")) >= LONG)
        return variables

    def _hold_file(self, content: bytes | None, stored: str = "") -> str | None:
        """`hold`, but a file with a secret in it is recorded by its hash alone."""
        if content is None or (self._in_files is None and not self._secrets):
            return self.hold(content)
        hash, found = digest(content), Secrets(self._secrets).found_in(content)
        why = self.ledger.note(withheld_key(hash))
        why = bool(found) if why in (None, _SUSPECTED) else why
        if scanners := self.scanners_of(stored):
            marks = {mark for own in scanners.values() for mark in own}
            values = scanned.found_again(content.decode(errors="replace"), marks)
            self._found.setdefault(stored, set()).update(values)
            why = why or (_SCANNED if any(len(value) >= LONG for value in values) else _SUSPECTED)
        return self._withhold(content, why, found) if why else self.hold(content)

    def scanners_of(self, stored: str) -> dict[str, list[str]]:
        """The marks of the secrets that each scanner last found in a file."""
        key = scanned.file_key(stored)
        if key in self._noted or self._in_files is None:
            return self._noted.get(key) or {}
        return self.ledger.note(key) or {}

    def secrets_in(self, path: Path) -> set[str]:
        """Those that earlier turns found in a file that was `read`, and that it still holds."""
        return self._found.get(self.project.stored(path), set())

    def known_marks(self) -> set[str]:
        """Those of the distinctive secrets that were found in any file."""
        return {*(self._noted.get(scanned.ALL_MARKS) or self.ledger.note(scanned.ALL_MARKS) or ())}

    def note_scan(self, path: Path, scanners: Mapping[str, list[str]]) -> None:
        """Replace `scanners_of` a file. With none, it is no longer suspected of a secret."""
        stored = self.project.stored(path)
        self._noted[scanned.file_key(stored)] = dict(scanners) or None
        marks = {mark for own in scanners.values() for mark in own}
        if long := {mark for mark in marks if int(mark.partition(":")[0]) >= scanned.DISTINCTIVE}:
            self._noted[scanned.ALL_MARKS] = sorted(long | self.known_marks())
        hash = self.inputs[stored].sha256 or ""
        if not scanners and self._noted.get(withheld_key(hash)) == _SUSPECTED:
            self._noted[withheld_key(hash)] = None
            self.hold(self._withheld.pop(hash))

    def is_withheld(self, path: Path) -> bool:
        file = self.inputs.get(stored := self.project.stored(path))
        return file.sha256 in self._withheld if file else bool(self.scanners_of(stored))

    def withhold(self, path: Path) -> None:
        """Record a file that was `read` by its hash alone, since a scanner found a secret in it."""
        self._withhold(self.read(path) or b"", _SCANNED)

    def hold_until_recorded(self) -> None:
        """Store no content early to save memory, so that any can still be withheld."""
        self._held_limit = float("inf")

    def _withhold(self, content: bytes, why: object, variables: Iterable[str] = ()) -> str:
        self._withheld[hash := digest(content)] = content
        self._held.pop(hash, None)
        self._noted[withheld_key(hash)] = why
        known = self._noted.get(WITHHELD, self._in_files or ())
        self._noted[WITHHELD] = sorted({*known, *variables})
        return hash

    def holds_secret(self, content: bytes) -> bool:
        return self._hold_file(content) in self._withheld

    def without_secrets(self, contract: Contract) -> Contract:
        """The contract as it may be recorded, and what keeping files out of the record costs."""
        costs = []
        for file in self.inputs.values() if self._withheld else ():
            shown = self.shown_stored(file.path)
            if file.sha256 in self._withheld:
                costs.append(
                    f"{shown} held a secret, so its bytes are not recorded, "
                    "and its part in this turn cannot be undone or replayed"
                )
            elif file.left in self._withheld:
                costs.append(
                    f"{shown} now holds a secret, so its new bytes are not recorded, "
                    "and a later turn on it cannot be undone or replayed"
                )
        if costs:
            contract = stamped(contract, unverified=contract.unverified + costs)
        values = dict(self._secrets)
        if self.tool.kind != "builtin":  # A check masks its own findings, whose offsets must hold.
            found = (value for own in self._found.values() for value in own if len(value) >= LONG)
            values |= {value: value for value in found}
        return Secrets(values).hide_in(contract)

    def store_contents(self) -> None:
        files = self.inputs.values()
        series = {hash: file.path for file in files for hash in (file.sha256, file.left) if hash}
        self.ledger.keep_contents(self._held, series, self.call.lease)
        self._held, self._held_size = {}, 0


class Overtaken(SegueError):
    """Another process took the item that this one meant to act on."""

    def __init__(self) -> None:
        super().__init__(
            "Another process acted on this item first, so nothing was done here.",
            ToRun("To see where it stands,", "queue"),
            result="blocked",
        )
