"""`segue audit`, `segue check` and `segue decide`."""

import sys
from argparse import ArgumentTypeError, Namespace
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from segue.checks.decoding import check_encoding, decode
from segue.cli import flags
from segue.cli.console import Console
from segue.cli.parser import Act, Parser
from segue.contract import Contract, SegueError
from segue.declaration import command_of
from segue.runtime.requests import call_builtin
from segue.runtime.system.disk import SIZE_LIMIT
from segue.tools import checking, open_project


def _over_files(tool: str, parser: Parser) -> Act:
    command = command_of(getattr(checking, tool))
    flags.declare(command, parser)
    help = "print the findings for a CI service"
    parser.add_argument("--format", dest="service", choices=["github", "sarif"], help=help)

    def act(options: Namespace, console: Console) -> Contract:
        if not options.paths and (options.changed or "").startswith("."):  # No revision does.
            options.paths, options.changed = [options.changed], "HEAD"
        args = flags.arguments(command, options)
        filters = tool == "audit" and "-" in options.paths
        if not options.paths and not options.changed:
            parser.error("name a file or a folder")
        if options.service and (options.json or options.diff or filters):
            parser.error("--format takes standard output, so it cannot go with --json, --diff or -")
        if filters:
            if args.pop("paths") != ["-"] or options.changed:
                parser.error("- cannot be combined with paths or --changed")
            return _filter(args, args.pop("encoding", None), console)
        contract = _call(tool, {"paths": ["."]} | args, console)
        return _formatted(contract, options.service, console) if options.service else contract

    return act


audit = partial(_over_files, "audit")
check = partial(_over_files, "check")


def _call(tool: str, args: dict[str, Any], console: Console) -> Contract:
    if tool != "audit":
        console.reserve_output()  # It may run the project's checkers, which may print.
    with closing(open_project(Path())) as project:
        project.progress = console.progress
        return call_builtin(project, tool, args)


def _formatted(contract: Contract, format: str, console: Console) -> Contract:
    """The findings go to standard output, and what is left of the contract to standard error."""
    # Imported here, which saves every other audit 20 ms.
    from segue.cli import github, sarif
    from segue.cli.problems import problems_of

    problems = problems_of(contract)
    text = sarif.render(problems) if format == "sarif" else github.render(problems)
    if format == "sarif" and (said := sarif.left_out(problems)):
        contract = replace(contract, unverified=[said, *contract.unverified])
    console.write(text.encode(errors="replace"))
    console.descriptor = 2
    return github.for_a_log(contract)


def _filter(args: dict[str, Any], encoding: str | None, console: Console) -> Contract:
    """The text goes to standard output, also on failure, so that a pipeline never loses it."""
    console.descriptor = 2
    content = sys.stdin.buffer.read(SIZE_LIMIT + 1)
    try:
        if len(content) > SIZE_LIMIT:
            raise ValueError("it is over the limit of 50 MB; split it")
        check_encoding(encoding or "utf-8")
        text, encoding = decode(content, encoding, args.get("format", ""))
        contract = _call("audit", {"text": text, **args}, console)
        data = dict(contract.data)
        content = data.pop("text", text).encode(encoding)
    except ValueError as error:
        raise SegueError(f"Standard input: {error}.", "It was passed on as it came.") from None
    finally:
        while content:
            console.write(content, 1)
            content = sys.stdin.buffer.read(2**20)
    return replace(contract, data=data)


def decide(parser: Parser) -> Act:
    from segue.tools import decide  # Imported here, which saves an audit 4 ms.

    command = command_of(decide.decide)
    flags.declare(command, parser)
    help = 'JSON: {"ID": "WORD"}'
    parser.add_argument("--from", dest="file", type=_choices, default={}, metavar="FILE", help=help)

    def act(options: Namespace, console: Console) -> Contract:
        args = flags.arguments(command, options)
        args["choices"] = options.file | args.get("choices", {})
        return _call("decide", args, console)

    return act


def _choices(name: str) -> dict[str, Any]:
    import json  # Imported here, which saves an audit 2 ms.

    try:
        content = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
        return flags.json_object(content.decode(json.detect_encoding(content)))
    except (OSError, UnicodeError) as error:
        raise ArgumentTypeError(f"{name} cannot be read: {error}") from None
