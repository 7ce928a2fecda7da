"""`segue audit`, `segue check` and `segue decide`."""

import sys
from argparse import ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from segue.api import auditing
from segue.cli.console import Console
from segue.cli.parser import Act, Parser, json_object, pairs
from segue.contract import Contract, SegueError


def add_standing_choice(parser: Parser) -> None:
    help = "also take first candidates with p of P or more, unless they are held back"
    parser.add_argument("--accept-above", type=float, metavar="P", help=help)


def add_language(parser: Parser) -> None:
    help = "audit this language (such as pt-BR or fr) in place of the settings'; may be repeated"
    parser.add_argument("--language", dest="languages", action="append", metavar="TAG", help=help)


def _add_shared(parser: Parser) -> None:
    add = parser.add_argument
    add("--check", action="store_true", help="write nothing; exit 10 if anything is pending")
    add("--diff", action="store_true", help="as --check, and show the fixes as a diff")
    add("--changed", nargs="?", const="HEAD", metavar="REF", help="only lines changed since REF")
    add("--strict", action="store_true", help="exit 10 if a file that needs it cannot be read")
    add("--format", choices=["github", "sarif"], help="print the findings for a CI service")
    add_standing_choice(parser)
    add_language(parser)


def check(parser: Parser) -> Act:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files and folders")
    _add_shared(parser)

    def act(options: Namespace, console: Console) -> Contract:
        if not options.paths and not options.changed:
            parser.error("name a file or a folder")
        if options.format and (options.json or options.diff):
            parser.error("--format takes standard output, so it cannot go with --json or --diff")
        names = "check", "diff", "changed", "strict", "accept_above", "languages"
        args = {"paths": options.paths or ["."], **{it: getattr(options, it) for it in names}}
        console.reserve_output()
        contract = auditing.call("check", args, console.progress)
        return _formatted(contract, options.format, console) if options.format else contract

    return act


def audit(parser: Parser) -> Act:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files and folders; - filters standard input")
    add("--review", choices=["all"], help="also list the ambiguous words that were judged right")
    add("--as", dest="kind", metavar="FORMAT", help="the format of a file of an unknown kind")
    add("--encoding", help="the encoding of files that are not UTF-8 or BOM-marked UTF-16")
    add("--dictionary", metavar="FILE", help="a Hunspell .dic file, beside its .aff")
    _add_shared(parser)

    def act(options: Namespace, console: Console) -> Contract:
        if not options.paths and not options.changed:
            parser.error("name a file or a folder, or - for standard input")
        if options.format and (options.json or options.diff or "-" in options.paths):
            parser.error("--format takes standard output, so it cannot go with --json, --diff or -")
        args = {
            "check": options.check,
            "diff": options.diff,
            "accept_above": options.accept_above,
            "strict": options.strict,
            "languages": options.languages,
            "review_all": options.review == "all",
            "format": options.kind,
            "dictionary": options.dictionary,
        }
        if "-" in options.paths:
            if len(options.paths) > 1 or options.changed:
                parser.error("- cannot be combined with paths or --changed")
            return _filter(args, options.encoding, console)
        args |= {"encoding": options.encoding, "changed": options.changed}
        contract = auditing.call(
            "audit", {"paths": options.paths or ["."], **args}, console.progress
        )
        return _formatted(contract, options.format, console) if options.format else contract

    return act


def _formatted(contract: Contract, format: str, console: Console) -> Contract:
    """The findings go to standard output, and what is left of the contract to standard error."""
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
    content = sys.stdin.buffer.read(auditing.SIZE_LIMIT + 1)
    try:
        if len(content) > auditing.SIZE_LIMIT:
            raise ValueError("it is over the limit of 50 MB; split it")
        auditing.check_encoding(encoding or "utf-8")
        text, encoding = auditing.decode(content, encoding, args["format"] or "")
        contract = auditing.call("audit", {"text": text, **args}, console.progress)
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
    add = parser.add_argument
    add("turn", metavar="TURN", help="the audit's id")
    add("choices", nargs="*", metavar="ID=WORD", help="an entry, group or FIX, and a candidate")
    add("--keep", action="append", metavar="WORD", help="keep it as typed, everywhere, from now on")
    add("--spelt", action="append", metavar="ID=WORD", help="a spelling that is no candidate")
    add("--accept-above", type=float, metavar="P", help="take first candidates with p of P or more")
    add("--accept-rest", action="store_true", help="take the first candidate of every other entry")
    add(
        "--from",
        dest="file",
        type=_choices,
        default={},
        metavar="FILE",
        help='JSON: {"ID": "WORD"}',
    )

    def act(options: Namespace, console: Console) -> Contract:
        args = {
            "turn": options.turn,
            "choices": options.file | pairs(options.choices, "ID=WORD"),
            "accept_above": options.accept_above,
            "accept_rest": options.accept_rest,
            "keep": options.keep,
            "spelt": options.spelt and pairs(options.spelt, "ID=WORD"),
        }
        console.reserve_output()  # It may run a project's checkers.
        return auditing.call("decide", args, console.progress)

    return act


def _choices(name: str) -> dict[str, Any]:
    import json

    try:
        content = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
        return json_object(content.decode(json.detect_encoding(content)))
    except (OSError, UnicodeError) as error:
        raise ArgumentTypeError(f"{name} cannot be read: {error}") from None
