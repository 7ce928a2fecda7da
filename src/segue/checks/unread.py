"""What a check could not read, though it may have needed to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from segue.checks.checker import Checker, Skip
from segue.checks.finding import RULES, Source, Unread
from segue.contract import count

_SAMPLE = 2**20
"""Bytes. Only the start of a file of an unknown kind is looked at."""
_LOST = "bad-name", "binary"


def of_skipped(path: Path, source: Source, rule: str, checkers: Sequence[Checker]) -> str | None:
    """Why a skipped file or folder should be reported; None if nobody would miss it."""
    if rule == "unknown-kind":
        return suspicion(path, source, checkers)
    takers = [checker for checker in checkers if rule in _LOST and checker.takes(source) is True]
    if rule == "binary":
        if not any(checker.outside.scans for checker in takers):
            return None
        from mimetypes import guess_type

        is_media = (guess_type(path)[0] or "").startswith(("image", "audio", "video", "font"))
        return None if is_media else "It is binary, so no scanner got it."
    return RULES[rule] if takers or rule == "closed" else None


def suspicion(path: Path, source: Source, checkers: Sequence[Checker]) -> str | None:
    """Why a file that no checker takes seems to need one."""
    cause = doubt(path, source, checkers)
    kind = PurePath(source.path).suffix.lower()
    kind = f"{kind} files" if kind[1:].isalnum() else "this kind"
    return cause and f"Segue cannot read {kind}. {cause} Correct it by hand, or try --as=text."


def doubt(path: Path, source: Source, checkers: Sequence[Checker]) -> str | None:
    """What a checker suspects of a file, from its raw text."""
    answers = (checker.takes(source) for checker in checkers)
    tests = [skip.doubt for skip in answers if isinstance(skip, Skip) and skip.doubt]
    if not tests or not (text := _sample(path)):
        return None
    return next(filter(None, (test(text) for test in tests)), None)


def _sample(path: Path) -> str:
    """Nothing, for a binary file. Any 8-bit encoding will do, since the text is only looked at."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            head = file.read(4096)
            if head[:2] in (b"\xff\xfe", b"\xfe\xff"):
                return (head + file.read(_SAMPLE)).decode("utf-16", "replace")
            return "" if b"\0" in head else (head + file.read(_SAMPLE)).decode(errors="replace")
    except OSError:
        return ""


def facts(unread: Sequence[Unread]) -> Iterator[str]:
    """One for each cause, such as a kind of file."""
    by_cause = defaultdict(list)
    for gap in unread:
        by_cause[gap.cause].append(f"{gap.path}:{gap.line}" if gap.line else gap.path)
    for cause, names in by_cause.items():
        more = f" and {count(len(names) - 5, 'more file')}" if names[5:] else ""
        yield f"{', '.join(names[:5])}{more}: not read. {cause}"
