"""A preset formatter's output: a FIX, unless the project does not keep the file in that format."""

import os
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from segue.checkers import commands, rewrite
from segue.checkers.program import ended, text_of
from segue.checkers.runs import Runner
from segue.checks.checker import Job
from segue.checks.file import File
from segue.checks.finding import UNFORMATTED, Finding
from segue.contract import SegueError
from segue.runtime.system.git import git

_FORMAT = "format", "The formatter lays it out otherwise."
_UNFORMATTED = (
    UNFORMATTED,
    "The formatter would change its earlier version too, so the project may not format it, "
    "or its settings have changed.",
)


def finding(runner: Runner, file: File, job: Job) -> Finding | None:
    """Raises ValueError if the formatter fails on the file."""
    assert file.path
    name, content = runner.program.name, file.text.encode(file.source.encoding, "replace")
    if (text := rewrite.text_of(name, file, _formatted(runner, file.path, content))) == file.text:
        if file.path not in job.off_disk:
            raise ValueError(f"{name} does not accept it, yet changes nothing in it; run it alone")
        return None
    if _was_in_format(runner, file.path, content, job):
        return file.rewritten(text, "FIX", _FORMAT)
    question = file.rewritten(text, "REVIEW", _UNFORMATTED)
    # With no line to be known by, it stays kept whatever the file comes to hold.
    start = file.finding(0, 0, "REVIEW", *_UNFORMATTED)
    return replace(start, context="", candidates=question.candidates)


def _was_in_format(runner: Runner, path: Path, content: bytes, job: Job) -> bool:
    if not (earlier := (job.committed or _committed)(path)):
        return True
    try:
        return earlier != content and _formatted(runner, path, earlier) == earlier
    except ValueError:
        # A commit that does not parse says nothing of the format. A person's unfinished work stays.
        return earlier == _committed(path)


def _formatted(runner: Runner, path: Path, content: bytes) -> bytes:
    words = commands.formatting(runner.preset, runner.words)
    bom = BOM_UTF8 if runner.preset.hides_bom and content.startswith(BOM_UTF8) else b""
    if (done := runner.start(words, [path], content.removeprefix(bom))).returncode:
        said = rewrite.unquoted(text_of(done.stderr), content.decode(errors="replace"))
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
