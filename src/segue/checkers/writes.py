"""Notices what a command writes to the files that its checker covers, and can put that back."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from segue.checks.checker import CheckerError, Job

_LARGEST = 8 * 2**20
"""Bytes. A larger file is watched only if it is among those to check."""


class Watch:
    """`covered` lists the checker's files, as they are when it is called."""

    def __init__(self, job: Job, covered: Callable[[], Iterable[Path]]) -> None:
        self._job, self._covered = job, covered
        self._in_place = job.turn.changing_in_place()
        self._before: dict[Path, bytes | None] = {}

    def _files(self) -> dict[Path, int]:
        """The size of each that exists."""
        sizes = {}
        for path in self._covered():
            with suppress(OSError), path.open("rb") as file:
                sizes[path] = file.seek(0, 2)
        return sizes

    @contextmanager
    def watching(self) -> Iterator[None]:
        """If the runs inside fail, their writes are put back."""
        known = self._files()
        watched = {path for path, size in known.items() if size <= _LARGEST}
        watched |= {file.path for file in self._job.files if file.path}
        self._in_place.save(sorted(watched))
        self._watched = watched
        try:
            try:
                yield
            finally:
                sizes = self._files()
                self._watched |= {it for it in sizes.keys() - known if sizes[it] <= _LARGEST}
                self.look(self._watched)
        except BaseException:
            self.put_back(self.written())
            raise

    def look(self, paths: Iterable[Path]) -> None:
        """Notice now what has been written to these files."""
        self._before = self._in_place.changes(sorted(paths)) | self._before

    def written(self) -> dict[Path, bytes | None]:
        """What each changed file holds; None if it was deleted."""
        now = self._in_place.now
        return {path: now[path] for path, old in self._before.items() if now[path] != old}

    def put_back(self, paths: Iterable[Path]) -> None:
        for path in list(paths):
            try:
                self._in_place.put_back(path, self._before.pop(path))
            except OSError as error:
                shown = self._job.turn.shown(path)
                raise CheckerError(
                    f"its change to {shown} cannot be put back: {error.strerror}"
                ) from None
