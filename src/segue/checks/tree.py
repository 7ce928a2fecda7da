"""Keeps the project's real files in step with the working copies, for checkers that read them."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from segue.checks.checker import Checker, CheckerError
from segue.checks.decoding import decode_any, is_binary
from segue.checks.file import File
from segue.checks.finding import Failure, Source
from segue.checks.working_copy import MOST_PASSES, Version, WorkingCopy
from segue.ledger.records import digest
from segue.runtime.files.workspace import Workspace
from segue.runtime.system import disk


class Tree:
    """For one run of one checker. The copy of any other file that it needs joins `copies`."""

    def __init__(self, turn: Workspace, copies: list[WorkingCopy]) -> None:
        self._turn, self._copies = turn, copies

    @cached_property
    def _by_path(self) -> dict[Path, WorkingCopy]:
        return {path: copy for copy in self._copies if (path := copy.now.file.path)}

    def off_disk(self) -> set[Path]:
        """The files whose copy is not what the disk holds."""
        turn, found = self._turn, set()
        for path, copy in self._by_path.items():
            recorded = self._recorded(path) if turn.access.live else disk.fingerprint(path)
            there = turn.in_place.hash_of(path, recorded) if turn.in_place else recorded
            if there != digest(_content(copy.now.file, "replace")):
                found.add(path)
        return found

    def lay_out(self, failures: list[Failure]) -> set[Path]:
        """Write each copy that is `off_disk`. Returns those that still are."""
        if not (paths := sorted(self.off_disk())):
            return set()
        in_place = self._turn.changing_in_place()
        with suppress(OSError):  # All at once saves time. If that fails, `put` tells on which file.
            in_place.save(paths)
        for path in paths:
            copy = self._by_path[path]
            try:
                in_place.put(path, _content(copy.now.file), self._recorded(path))
            except (OSError, UnicodeError) as error:
                cause = getattr(error, "strerror", None) or str(error)
                failures.append(Failure(cause, copy.now.file.source.path, writing=True))
                copy.is_writable = False
                del copy.versions[1:]  # Its fixes stay pending.
        return self.off_disk()

    def take_writes(self, checker: str) -> None:
        """Let stand what a checker's command has written, as changes of this turn."""
        turn = self._turn
        for path, content in turn.in_place.now.items() if turn.in_place else ():
            copy = self._by_path.get(path)
            if copy is None:
                turn.read(path)
                turn.leave(turn.project.stored(path), content)
            elif content is not None and copy.is_writable:
                text = content.decode(copy.now.file.source.encoding, "replace")
                if text != copy.now.file.text:
                    if len(copy.versions) > MOST_PASSES:
                        raise CheckerError(f"it writes {turn.shown(path)} anew on every run")
                    copy.adopt(text, checker)

    def file_at(self, path: Path) -> File | None:
        if path not in self._by_path:
            if (copy := unasked(self._turn, path, [])) is None:
                return None
            self._by_path[path] = copy
            self._copies.append(copy)
        return self._by_path[path].now.file

    def copy_at(self, path: Path) -> WorkingCopy:
        return self._by_path[path]

    def _recorded(self, path: Path) -> str | None:
        return self._turn.inputs[self._turn.project.stored(path)].left


def unasked(turn: Workspace, path: Path, checkers: list[Checker]) -> WorkingCopy | None:
    """The copy of a file that was not named. None if it is no text."""
    try:
        content = None if is_binary(path) else turn.read(path)
    except OSError:
        return None
    if content is None:
        return None
    text, encoding = decode_any(content)
    source = Source(turn.shown(path), "", turn.project.stored(path), encoding)
    version = Version(File(text, source, path), {})
    return WorkingCopy([version], checkers, secrets={*turn.secrets_in(path)}, is_asked=False)


def _content(file: File, errors: str = "strict") -> bytes:
    return file.text.encode(file.source.encoding, errors)
