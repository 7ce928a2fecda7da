"""Any program that rewrites files. What it wrote is put back, and each hunk of it is a finding."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from segue.checkers import layout, pieces
from segue.checkers.program import Done, ended
from segue.checkers.program import text_of as printed
from segue.checkers.runs import Runner
from segue.checkers.writes import Watch
from segue.checks.checker import CheckerError, Job, Result
from segue.checks.decoding import decode_any
from segue.checks.file import File
from segue.checks.finding import LAYOUT, REWRITE, Failure
from segue.checks.patch import hunks

_MOST_FAILURES = 20
"""Files on which it fails, one after another, before it is taken to be broken itself."""


def check(runners: Mapping[Runner, list[Path]], watch: Watch, job: Job) -> Iterator[Result]:
    if job.off_disk and job.mode != "preview":
        raise off_disk(job)
    failed: dict[Path, Done] = {}
    with watch.watching():
        for runner, paths in runners.items():
            batches = runner.batches([path for path in paths if path not in job.off_disk])
            failed |= _rewrite(runner, watch, [*batches])
    written, name = watch.written(), next(iter(runners)).program.name
    watch.put_back(written)
    for file in job.files:
        try:
            if file.path in failed:
                raise ValueError(f"{name} {_cause(failed[file.path], file)}")
            text = text_of(name, file, written[file.path]) if file.path in written else file.text
        except ValueError as error:
            yield Result(failure=Failure(str(error), file.source.path))
        else:
            yield _result(file, text, job)


def off_disk(job: Job) -> CheckerError:
    shown = job.turn.shown(min(job.off_disk))
    return CheckerError(f"it reads the disk, where a replay cannot put its version of {shown}")


def _rewrite(runner: Runner, watch: Watch, batches: list[list[Path]]) -> dict[Path, Done]:
    """Returns the files on which it fails. To tell which those are, a failed batch is halved."""
    failed, in_a_row, passing = {}, 0, runner.program.settings.exit_codes
    while batches:
        done = runner.start(runner.words, batch := batches.pop())
        if done.returncode not in passing:
            watch.look(batch)
            if watch.written().keys() & batch:  # pre-commit's fixers fail when they edit.
                done = runner.start(runner.words, batch)
        if done.returncode in passing:
            in_a_row = 0
        elif half := len(batch) // 2:
            watch.look(batch)
            watch.put_back(watch.written().keys() & batch)
            batches += batch[:half], batch[half:]
        else:
            failed[batch[0]], in_a_row = done, in_a_row + 1
            if in_a_row == _MOST_FAILURES:
                raise CheckerError(f"it {runner.ended(done)}")
    return failed


def _cause(done: Done, file: File) -> str:
    return ended(done, unquoted(printed(done.stderr or done.stdout), file.text))


def unquoted(said: str, text: str) -> str:
    """An error without the lines of the file that it quotes, any of which may hold a secret."""
    lines = {line.strip() for line in text.splitlines() if len(line.strip()) > 7}
    kept = []
    for line in (line.removeprefix("[error] ") for line in said.splitlines()[:20]):
        starts = (at + 1 for at, letter in enumerate(f" {line[:300]}", -1) if letter in " \t|")
        kept.append(next((line[:at] for at in starts if line[at:].strip() in lines), line))
    return "\n".join(line for line in kept if any(map(str.isalpha, line)))


def decoded(name: str, file: File, content: bytes | None) -> str:
    """What a program made of a file. Raises ValueError if that is no text."""
    if content is None:
        raise ValueError(f"{name} deleted {file.source.path}")
    try:
        return content.decode(encoding := file.source.encoding)
    except UnicodeDecodeError:
        raise ValueError(f"{name} wrote a file that is not {encoding.upper()}") from None


def text_of(name: str, file: File, content: bytes | None) -> str:
    """`decoded`, for a formatter, which cannot have meant to leave nothing."""
    text = decoded(name, file, content)
    if file.text.strip("\ufeff \t\r\n") and not text.strip("\ufeff \t\r\n\0"):
        raise ValueError(f"{name} returned an empty file")
    return text


def _result(file: File, rewritten: str, job: Job) -> Result:
    found = hunks(file.text, rewritten)
    before = job.committed(file.path) if found and file.path and job.committed else None
    earlier = set(decode_any(before or b"")[0].splitlines())
    changes = dict(part for hunk in found for part in pieces.apart(hunk, file.text, earlier))
    parser = layout.parser_for(file) if changes else None
    harmless = layout.harmless(parser, file.text, [*changes]) if parser else set()
    if parser and any(changes.values()):  # The old ones are not applied, so the rest do without.
        own = [hunk for hunk in changes if not changes[hunk]]
        harmless = harmless.difference(own) | layout.harmless(parser, file.text, own)
    doubt = "in more than spacing" if parser else "and we cannot parse this format"
    reason = f"It rewrites these lines, {doubt}."
    return Result(
        [
            file.finding(hunk.start, hunk.end, "FIX", LAYOUT, "It changes only layout.", [hunk])
            if hunk in harmless
            else file.finding(hunk.start, hunk.end, "REVIEW", REWRITE, reason, [hunk])
            for hunk in changes
        ]
    )
