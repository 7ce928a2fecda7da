"""Any program that rewrites a file, run on a copy. Each hunk of its changes is a finding."""

from collections.abc import Iterator, Sequence

from segue.checkers import scratch
from segue.checkers.parsed import Parser, parser_for
from segue.checkers.program import Program
from segue.checks.checker import File, Result
from segue.checks.finding import Edit, Failure
from segue.checks.patch import edited, hunks

_MOST_PARSES = 200
"""For one file. Hunks that are still untried after so many are handed back."""


def check(program: Program, files: Sequence[File]) -> Iterator[Result]:
    with scratch.laid_out(program, files, writes=True) as copy:
        for batch, arguments in program.invocations(list(copy.files)):
            done = program.run(arguments, copy.folder)
            for name in batch:
                file, rewritten = copy.files[name], copy.folder / name
                try:
                    if done.returncode not in program.settings.exit_codes:
                        raise ValueError(program.failed(done, program.name))
                    yield _result(file, _text(program.name, file, rewritten.read_bytes()))
                except FileNotFoundError:
                    yield _failed(file, f"{program.name} deleted its copy of the file")
                except ValueError as error:
                    yield _failed(file, str(error))


def _failed(file: File, cause: str) -> Result:
    return Result(failure=Failure(cause, file.source.path))


def _text(name: str, file: File, content: bytes) -> str:
    try:
        text = content.decode()
    except UnicodeDecodeError:
        raise ValueError(f"{name} wrote a file that is not UTF-8") from None
    if file.text.strip("\ufeff \t\r\n") and not text.strip("\ufeff \t\r\n\0"):
        raise ValueError(f"{name} returned an empty file")
    return text


def _result(file: File, rewritten: str) -> Result:
    changes = hunks(file.text, rewritten)
    parser = parser_for(file) if changes else None
    harmless = _harmless(parser, file.text, changes) if parser else set()
    doubt = "which changes what the document says" if parser else "and we cannot parse this format"
    return Result(
        [
            file.finding(each.start, each.end, "FIX", "layout", "It changes only layout.", [each])
            if each in harmless
            else file.finding(
                each.start,
                each.end,
                "REVIEW",
                "rewrite",
                f"It rewrites these lines, {doubt}.",
                [each],
            )
            for each in changes
        ]
    )


def _harmless(parse: Parser, text: str, changes: list[Edit]) -> set[Edit]:
    """Hunks that together leave the parsed document the same. A group that does not is halved."""
    if (before := parse(text)) is None:
        return set()
    accepted, pending = list[Edit](), [changes]
    for _ in range(_MOST_PARSES):
        if not pending:
            break
        group = pending.pop()
        if parse(edited(text, accepted + group)) == before:
            accepted += group
        elif half := len(group) // 2:
            pending += group[half:], group[:half]
    return set(accepted)
