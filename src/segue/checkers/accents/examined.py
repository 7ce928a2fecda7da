"""Keeps what `examine` answered, by all that it was given. The guards always run anew."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from segue.accents import Policy
from segue.checkers.accents import config
from segue.checkers.accents.examine import Notes
from segue.checks.checker import Result
from segue.checks.file import File
from segue.checks.finding import Failure, Finding, Unread
from segue.ledger.records import digest
from segue.runtime.files.workspace import Workspace
from segue.runtime.system.cache import Cache

_WORTH_KEEPING = 20_000
"""The characters of all files together. Less is most often one file that was just edited."""
_LARGEST = 1_000_000
"""Characters. Encoding the findings of a longer file would raise the audit's peak memory."""


class _Entry(msgspec.Struct, array_like=True):
    """The fields of a `Result` that `examine` sets, in their order."""

    findings: list[Finding]
    failure: Failure | None
    counts: dict[str, int]
    complete: bool
    notes: Notes
    unread: list[Unread]


def results(
    turn: Workspace,
    files: Sequence[File],
    policy: Policy,
    examine_all: Callable[[Sequence[File]], Iterator[Result]],
) -> Iterator[Result]:
    """What `examine_all` gives for these files. It gets only those that have no kept result."""
    if sum(len(file.text) for file in files) < _WORTH_KEEPING or not (setting := _setting(policy)):
        yield from examine_all(files)
        return
    cache = Cache(turn.project.home)
    keepable = {file for file in files if _is_keepable(turn, file)}
    kept = [_recall(cache, setting, file) if file in keepable else None for file in files]
    new = [file for file, result in zip(files, kept, strict=True) if result is None]
    fresh = examine_all(new)
    for file, result in zip(files, kept, strict=True):
        if result is None:
            result = next(fresh)
            if file in keepable:
                _keep(cache, setting, file, result)
        yield result
    next(fresh, None)  # This ends a pool's processes.
    if new:
        cache.trim()


def _is_keepable(turn: Workspace, file: File) -> bool:
    """How a commit message is read depends on git's settings."""
    if not file.path or file.source.format == "commit" or len(file.text) > _LARGEST:
        return False
    return not turn.is_withheld(file.path)


def _recall(cache: Cache, setting: bytes, file: File) -> Result | None:
    """The first audit's result serves the next too, if it lists all that was left open."""
    first = _load(cache, _key(setting, file, frozenset()))
    if not file.still_open or (first and file.still_open <= first.notes.listed_anyway):
        return first
    return _load(cache, _key(setting, file, file.still_open))


def _load(cache: Cache, key: bytes) -> Result | None:
    if (value := cache.get(key)) is None:
        return None
    return Result(*msgspec.structs.astuple(msgspec.msgpack.decode(value, type=_Entry)))


def _keep(cache: Cache, setting: bytes, file: File, result: Result) -> None:
    still_open = frozenset() if file.still_open <= result.notes.listed_anyway else file.still_open
    with suppress(UnicodeError):  # A JSON string may spell half of a surrogate pair.
        value = msgspec.msgpack.encode(result[: len(_Entry.__struct_fields__)])
        cache.put(_key(setting, file, still_open), value)


def _key(setting: bytes, file: File, still_open: frozenset[str]) -> bytes:
    about = repr((str(file.path), file.source, file.review_all, sorted(still_open)))
    return setting + f"{about}\0{file.text}".encode(errors="surrogatepass")


def _setting(policy: Policy) -> bytes | None:
    """All that a result rests on besides its file. None if some of that cannot be read."""
    fields = [sorted(value) if isinstance(value, frozenset) else value for value in policy]
    dic = Path(policy.dictionary) if policy.dictionary else None
    try:
        words = (
            [digest(path.read_bytes()) for path in (dic, dic.with_suffix(".aff"))] if dic else []
        )
        # Installing or upgrading any library, such as a parser, changes the time of their folder.
        libraries = Path(msgspec.__file__).parents[1].stat().st_mtime_ns
    except OSError:
        return None
    whole = config.code_with_engine(), sys.version, libraries, fields, words
    return digest(ascii(whole).encode()).encode()
