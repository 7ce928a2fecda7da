"""The commands and their flags. A usage error is a failed contract, like any other."""

import argparse
import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, NoReturn

import msgspec

from segue import declaration
from segue.cli.console import Console
from segue.contract import Contract, SegueError

Act = Callable[[argparse.Namespace, Console], Contract | int]
"""What a command does. One that has written its own output returns its exit code."""

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}

COMMANDS = {
    "audit": ("auditing", "fix the accents that are certain, and list those that are not"),
    "check": ("auditing", "audit, and run the project's linters, scanners and formatters"),
    "decide": ("auditing", "settle the REVIEW entries of an audit or a check"),
    "hook": ("hook", "audit the file that Claude Code just wrote, as its PostToolUse hook"),
    **{name: ("turns", command.summary) for name, command in declaration.COMMANDS.items()},
    "init": ("init", declaration.COMMANDS["init"].summary),
    "mcp": ("mcp", "serve the tools to an MCP host, over standard input and output"),
    "chat": ("chatting", "have a model call the tools, as their contracts allow"),
    "ui": ("ui", "serve the review page on this machine"),
}
"""Each command's module and summary. The module's function of the same name adds the command's
flags to a `Parser`, and returns its `Act`. A method of `Runtime` needs no row of its own."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SegueError(f"{self.prog}: {message}.", f"For its usage, run: {self.prog} --help")


def parse(words: list[str]) -> argparse.Namespace:
    """Only the named command's module is imported, and only its parser is built."""
    if any(
        "\ud800" <= letter <= "\udfff" for word in words if not word.isascii() for letter in word
    ):
        raise SegueError("An argument is not valid UTF-8.", "Rename the file, or retype the text.")
    name = next((word for word in words if word not in ("--json", "--full")), None)
    if name not in COMMANDS:
        _overview(words)
    module, summary = COMMANDS[name]
    parser = Parser(
        prog=f"segue {name}",
        description=f"{summary[0].upper()}{summary[1:]}.",
        allow_abbrev=False,
        add_help=False,
    )
    if "--help" not in words and "-h" not in words:
        # With no width given, argparse imports shutil and its compressors to ask the terminal.
        parser.formatter_class = partial(argparse.HelpFormatter, width=80)
    parser.add_argument("-h", "--help", action="help", help="show this help message and exit")
    parser.add_argument("--json", action="store_true", help="print the contract as JSON")
    parser.add_argument("--full", action="store_true", help="lift the bound on the output's size")
    define: Callable[[Parser], Act] = getattr(import_module(f"segue.cli.{module}"), name)
    parser.set_defaults(act=define(parser))
    words.remove(name)
    intermixed = len(words) > 1 and "--" not in words
    return parser.parse_intermixed_args(words) if intermixed else parser.parse_args(words)


def _overview(words: list[str]) -> NoReturn:
    from importlib.metadata import version

    parser = Parser(
        prog="segue",
        description="Tools that tell an AI agent its next safe move.",
        epilog="Exit codes: 0 continue, 10 something is pending, 2 failed.",
    )
    parser.add_argument("--version", action="version", version=f"segue {version('segue')}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (_, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_known_args(words)
    parser.error("the command must come first")


def json_object(text: str | bytes) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise argparse.ArgumentTypeError(
            f"""give a JSON object, as '{{"a": 1}}' ({error})"""
        ) from None


def duration(text: str) -> float:
    """Seconds."""
    if found := re.fullmatch(r"(\d+(?:\.\d+)?)([smhd])|0", text):
        return float(found[1]) * _UNITS[found[2]] if found[1] else 0.0
    raise argparse.ArgumentTypeError("give a duration such as 90s, 30m, 2h or 7d")


def page(text: str) -> int:
    if re.fullmatch(r"[1-9]\d{0,8}", text):
        return int(text)
    raise argparse.ArgumentTypeError("pages count from 1")


def pairs(texts: list[str], shape: str) -> dict[str, str]:
    """`NAME=VALUE` words as a dictionary."""
    found: dict[str, str] = {}
    for text in texts:
        name, _, value = text.partition("=")
        if not name or not value:
            raise SegueError(f"{text!r} is not of the form {shape}.", "Correct it, and try again.")
        if found.setdefault(name, value) != value:
            raise SegueError(f"{name} is given twice, with different values.", "Give it once.")
    return found


def _bounds(texts: list[str]) -> dict[str, float]:
    try:
        return {name: float(value) for name, value in pairs(texts, "NAME=NUMBER").items()}
    except ValueError:
        raise SegueError("A bound must be a number.", "Give one as: --max price=500") from None


def _files(texts: list[str]) -> dict[str, str]:
    split = (text.partition("=") for text in texts)
    return {path: source or path for path, _, source in split}


READERS: dict[str, Callable[[str], Any]] = {"JSON": json_object, "DURATION": duration, "PAGE": page}
"""How one value is read, by the shape that its flag declares. Any other shape is text."""

GATHERERS: dict[str, Callable[[list[str]], Any]] = {"NAME=NUMBER": _bounds, "PATH[=SOURCE]": _files}
"""How all the values of a repeated flag become one argument. Any other shape gives their list."""
