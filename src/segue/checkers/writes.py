"""Notices what a command writes to the files that its checker covers, and can put that back."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from segue.checks.checker import CheckerError, Job
from segue.checks.decoding import is_binary
from segue.runtime.system.disk import SIZE_LIMIT, read


class _InCheckout:
    """As `InPlace`, for files that no crash can harm, and that only the next checker will read."""

    def __init__(self) -> None:
        self._saved: dict[Path, bytes | None] = {}
        self.now: dict[Path, bytes | None] = {}

    def save(self, paths: Iterable[Path]) -> None:
        self._saved |= {path: read(path) for path in paths}

    def changes(self, paths: Collection[Path]) -> dict[Path, bytes | None]:
        self.now |= {path: read(path) for path in paths}
        return {path: self._saved.get(path) for path in paths}

    def put_back(self, path: Path, content: bytes | None) -> None:
        self.now[path] = content
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content)


class Watch:
    """`covered` lists the checker's files, as they are when it is called."""

    def __init__(self, job: Job, covered: Callable[[], Iterable[Path]]) -> None:
        self._job, self._covered = job, covered
        self._in_place = _InCheckout() if job.checkout else job.turn.changing_in_place()
        self._before: dict[Path, bytes | None] = {}

    def _texts(self, paths: Iterable[Path]) -> set[Path]:
        """Those that are text, and the job's. A link stands for its target."""
        given = {file.path for file in self._job.files if file.path}
        linked, found = {path.resolve() for path in given if path.is_symlink()}, set()
        for path in paths:
            with suppress(OSError):
                if path not in linked and path.stat().st_size <= SIZE_LIMIT and not is_binary(path):
                    found.add(path)
        return found | given

    @contextmanager
    def watching(self) -> Iterator[None]:
        """If the runs inside fail, their writes are put back."""
        known = set(self._covered())
        try:
            self._in_place.save(sorted(watched := self._texts(known)))
        except OSError as error:
            cause = f"{error.strerror}: {error.filename}"
            raise CheckerError(
                f"it did not run, as its files cannot be saved first ({cause})"
            ) from None
        try:
            try:
                yield
            finally:
                self.look(watched | self._texts(set(self._covered()) - known))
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

    def put_back_harm(self) -> None:
        written, may_stay = self.written().items(), self._job.may_stay
        self.put_back(path for path, new in written if not may_stay(path, self._before[path], new))

    def put_back(self, paths: Iterable[Path]) -> None:
        for path in list(paths):
            try:
                self._in_place.put_back(path, self._before.pop(path))
            except OSError as error:
                shown = self._job.turn.shown(path)
                raise CheckerError(
                    f"its change to {shown} cannot be put back: {error.strerror}"
                ) from None
