"""A preset formatter's output: a FIX, unless the project does not keep the file in that format."""

import os
import re
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from segue.checkers import commands, rewrite
from segue.checkers.pieces import pieces
from segue.checkers.program import ended, text_of
from segue.checkers.runs import Runner
from segue.checks.checker import CheckerError, Job
from segue.checks.file import File
from segue.checks.finding import UNFORMATTED, Edit, Finding
from segue.checks.patch import edited, hunks
from segue.contract import SegueError
from segue.runtime.system.git import git

_MOST_EDITED = 300
_MOST_OUT_OF_FORMAT = 0.2
_FORMAT = "format", "The formatter lays it out otherwise."
_UNFORMATTED = (
    UNFORMATTED,
    "The formatter would change it. Its settings or its version have changed, or the project may "
    "not format this file: today it would change the earlier text too.",
)


def finding(runner: Runner, file: File, job: Job) -> Finding | None:
    """Raises ValueError if the formatter fails on the file."""
    assert file.path
    name, content = runner.program.name, file.text.encode(file.source.encoding, "replace")
    if (text := rewrite.text_of(name, file, _formatted(runner, file.path, content))) == file.text:
        if file.path not in job.off_disk:
            raise ValueError(f"{name} does not accept it, yet changes nothing in it; run it alone")
        return None
    # With no line to be known by, it stays kept whatever the file comes to hold.
    question = replace(
        file.finding(0, 0, "REVIEW", *_UNFORMATTED),
        checker=name,
        context="",
        candidates=file.rewritten(text, "REVIEW", _UNFORMATTED).candidates,
    )
    may_be_in_part = job.is_kept is not None and not job.is_kept(file, question)
    theirs = _to_leave(runner, file, text, job, may_be_in_part)
    if theirs is not None and (part := _but_for(theirs, runner, file, text)):
        return file.rewritten(part, "FIX", _FORMAT)
    return question


def _was_in_format(runner: Runner, path: Path, content: bytes, job: Job) -> bool:
    if not (earlier := (job.committed or _committed)(path)):
        return True
    try:
        return earlier != content and _formatted(runner, path, earlier) == earlier
    except ValueError:
        # A commit that does not parse says nothing of the format. A person's unfinished work stays.
        return earlier == (job.at_commit or _committed)(path)


def _to_leave(
    runner: Runner, file: File, whole: str, job: Job, may_be_in_part: bool
) -> set[str] | None:
    """The lines that were out of format before the change. None if the whole file is to stay.

    They are a person's uncommitted ones or, if it `may_be_in_part`, a few committed ones.
    """
    assert file.path
    path, encoding, theirs = file.path, file.source.encoding, set[str]()

    def unformatted(path: Path) -> set[str]:
        assert job.committed
        earlier = job.committed(path) or b""
        before = earlier.decode(encoding)
        after = _formatted(runner, path, earlier).decode(encoding)
        lines = {line for hunk in hunks(before, after) for line in _changed_by(hunk, before)}
        last = ((job.at_commit or _committed)(path) or b"").decode(encoding)
        return _out_of_order(lines - {""}, last, before, after)

    for source, lines in job.moved_in(file).items() if job.moved_in else ():
        with suppress(ValueError):  # The formatter cannot read that file.
            theirs |= lines & unformatted(source)
    if _was_in_format(runner, path, file.text.encode(encoding, "replace"), job):
        return theirs
    if not job.committed:
        return None
    with suppress(ValueError):
        earlier, last = job.committed(path) or b"", (job.at_commit or _committed)(path) or b""
        before, committed = earlier.decode(encoding), last.decode(encoding)
        right = last and _formatted(runner, path, last)
        if last == right and last != earlier:
            old = _edited(unformatted(path), before, file.text)
            uncommitted = {*before.splitlines()} - {*committed.splitlines()}
            return theirs | old | (_in_blocks_with(old, file.text, whole) & uncommitted)
        if may_be_in_part and before != file.text and _is_near(committed, right.decode(encoding)):
            old = _edited(unformatted(path), before, file.text)
            return theirs | old | _in_blocks_with(old, file.text, whole)
    return None


def _in_blocks_with(old: set[str], text: str, formatted: str) -> set[str]:
    """The lines that would change together with these, such as the other rows of a table."""
    blocks = (_changed_by(hunk, text) for hunk in hunks(text, formatted))
    return set[str]().union(*(own for own in blocks if not old.isdisjoint(own)))


def _is_near(text: str, formatted: str) -> bool:
    """Whether a file is in the formatter's style, but for a few lines."""
    changed = sum(len(_changed_by(hunk, text)) for hunk in hunks(text, formatted))
    return changed <= _MOST_OUT_OF_FORMAT * sum(map(bool, text.splitlines()))


def _out_of_order(lines: set[str], committed: str, before: str, after: str) -> set[str]:
    """`lines`, with the uncommitted ones that a committed one would pass, in its place.

    Of two lines that change places, a diff may name either.
    """
    old, new = ({line: n for n, line in enumerate(text.splitlines())} for text in (before, after))
    last, found = set(committed.splitlines()), set(lines)
    theirs = sorted((old.keys() & new.keys()) - last - {""})[:_MOST_EDITED]
    for line in lines & last & new.keys():
        if passed := {own for own in theirs if (old[own] < old[line]) != (new[own] < new[line])}:
            found = found - {line} | passed
    return found


def _edited(lines: set[str], before: str, now: str) -> set[str]:
    """These lines, and what they have become by a small edit, such as a rename."""
    from difflib import get_close_matches

    def tokens(line: str) -> list[str]:
        return re.findall(r"\w+|\s+|\W", line[:200])

    has = set(now.splitlines())
    gone = [*map(tokens, sorted(lines - has)[:_MOST_EDITED])]
    new = sorted(has - set(before.splitlines()))[:_MOST_EDITED]
    return lines | {line for line in new if get_close_matches(tokens(line), gone, 1, 0.7)}


def _but_for(theirs: set[str], runner: Runner, file: File, whole: str) -> str | None:
    """The file in format but for these lines, if that changes it.

    The formatter must make `whole` of it too, which shows that it means the same.
    """
    if not theirs:
        return whole

    def formatted(text: str) -> str:
        assert file.path
        encoding = file.source.encoding
        return _formatted(runner, file.path, text.encode(encoding)).decode(encoding)

    def own(edits: Iterable[Edit]) -> Callable[[str], str]:
        free = [edit for edit in edits if theirs.isdisjoint(_changed_by(edit, file.text))]
        return partial(edited, edits=free)

    blocks = [*hunks(file.text, whole)]
    # Half of a move would double a line; and a line's absence may change the empty ones around it.
    attempts: list[tuple[Callable[[str], str], str]] = [
        (own(part for hunk in blocks for part in pieces(hunk, file.text)), r".*\w.*"),
        (partial(_around, theirs, formatted), ".*\n"),
    ]
    if _words_of(file.text) != _words_of(whole):
        attempts.reverse()
    for attempt, lines in (*attempts, (own(blocks), r".*\w.*")):
        with suppress(ValueError):
            texts = file.text, (part := attempt(file.text)), whole
            old, new, goal = (Counter(re.findall(f"(?m)^{lines}", text)) for text in texts)
            if part != file.text and old & goal <= new <= old | goal and formatted(part) == whole:
                return part
    return None


def _words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _around(theirs: set[str], formatted: Callable[[str], str], text: str) -> str:
    """For a formatter that moves lines: the rest is formatted alone, and these are put back."""
    rest, taken, size = list[str](), defaultdict[int, str](str), 0
    for line in text.splitlines(keepends=True):
        if line.rstrip("\r\n") in theirs:
            taken[size] += line
        else:
            rest.append(line)
            size += len(line)
    every = hunks(alone := "".join(rest), formatted(alone))
    own = [
        piece
        for hunk in every
        for piece in pieces(hunk, alone)
        if (alone[piece.start : piece.end] + piece.text).strip()
        or taken.keys().isdisjoint((piece.start, piece.end))  # Empty lines beside theirs stay.
    ]
    if any(hunk.start < at < hunk.end for hunk in own for at in taken):
        return text
    return edited(alone, [*own, *(Edit(at, at, lines) for at, lines in taken.items())])


def _changed_by(hunk: Edit, text: str) -> list[str]:
    """Its lines; or the one that follows, if it only adds or removes empty ones."""
    own = [line for line in text[hunk.start : hunk.end].splitlines() if line.strip()]
    return own or text[hunk.end : hunk.end + 1000].splitlines()[:1]


def _formatted(runner: Runner, path: Path, content: bytes) -> bytes:
    words = commands.formatting(runner.preset.varied("if_file", path.name), runner.words)
    bom = BOM_UTF8 if runner.preset.hides_bom and content.startswith(BOM_UTF8) else b""
    if (done := runner.start(words, [path], content.removeprefix(bom))).returncode:
        if (other := runner.preset.varied("if_output", text_of(done.stderr))) != runner.preset:
            runner.preset = other
            return _formatted(runner, path, content)
        said = rewrite.unquoted(text_of(done.stderr), content.decode(errors="replace"))
        empty = runner.start(words, [path], b"")
        if (empty.returncode, empty.stderr) == (done.returncode, done.stderr):
            raise CheckerError(f"it cannot format any text, and {ended(done, said)}")
        raise ValueError(f"{runner.program.name} {ended(done, said)}")
    return bom + done.stdout


def _committed(path: Path) -> bytes | None:
    """The file as a checkout of HEAD would write it, also if git has renamed it since."""
    with suppress(SegueError):
        return git(path.parent, "cat-file", "--filters", f"HEAD:./{path.name}")
    with suppress(SegueError):
        prefix = git(path.parent, "rev-parse", "--show-prefix").rstrip(b"\n")
        flags = "--cached", "--name-status", "--find-renames", "--diff-filter=R", "--no-relative"
        rows = git(path.parent, "diff", *flags, "-z").split(b"\0")
        if old := dict(zip(rows[2::3], rows[1::3], strict=False)).get(
            prefix + os.fsencode(path.name)
        ):
            return git(path.parent, "cat-file", "--filters", f"HEAD:{os.fsdecode(old)}")
    return None
