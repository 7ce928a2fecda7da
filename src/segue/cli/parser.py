"""The commands and their flags. A usage error is a failed contract, like any other."""

import argparse
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import NoReturn

from segue.cli.console import Console
from segue.contract import Contract, SegueError

Act = Callable[[argparse.Namespace, Console], Contract | int]
"""What a command does. One that has written its own output returns its exit code."""

_MODULES = {
    "audit": "checking",
    "check": "checking",
    "decide": "checking",
    "hook": "hook",
    "work": "declared",
    "init": "init",
    "mcp": "mcp",
    "chat": "chat",
    "ui": "ui",
}
"""The commands that do more than call a method of `Runtime`. Each is a function of its name in its
module, which describes it to a `Parser` and returns its `Act`."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SegueError(f"{self.prog}: {message}.", f"For its usage, run: {self.prog} --help")


def parse(words: list[str]) -> argparse.Namespace:
    """Only the named command's module is imported, and only its parser is built."""
    try:
        "".join(words).encode()
    except UnicodeEncodeError:
        remedy = "Rename the file, or retype the text."
        raise SegueError("An argument is not valid UTF-8.", remedy) from None
    name = next((word for word in words if word not in ("--json", "--full")), "")
    parser = Parser(prog=f"segue {name}", allow_abbrev=False, add_help=False)
    if "--help" not in words and "-h" not in words:
        # With no width given, argparse imports shutil to ask the terminal, which takes 3 ms.
        parser.formatter_class = partial(argparse.HelpFormatter, width=80)
    parser.add_argument("-h", "--help", action="help", help="show this help message and exit")
    parser.add_argument("--json", action="store_true", help="print the contract as JSON")
    parser.add_argument("--full", action="store_true", help="lift the bound on the output's size")
    if (act := define(name, parser)) is None:
        _overview(words)
    parser.set_defaults(act=act)
    words.remove(name)
    intermixed = len(words) > 1 and "--" not in words
    return parser.parse_intermixed_args(words) if intermixed else parser.parse_args(words)


def define(name: str, parser: Parser) -> Act | None:
    """Describe a command and its flags to `parser`. None if there is no such command."""
    module = import_module(f"segue.cli.{_MODULES.get(name, 'declared')}")
    describe = getattr(module, name) if name in _MODULES else partial(module.derive, name)
    act: Act | None = describe(parser)
    return act


def names() -> list[str]:
    from segue.api import COMMANDS  # Imported here, which saves an audit 5 ms.

    return list(_MODULES | COMMANDS)


def _overview(words: list[str]) -> NoReturn:
    from importlib.metadata import version  # Imported here, which saves each command 18 ms.

    parser = Parser(
        prog="segue",
        description="Tools that tell an AI agent its next safe move.",
        epilog="Exit codes: 0 continue, 10 something is pending, 2 failed.",
    )
    parser.add_argument("--version", action="version", version=f"segue {version('segue')}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in names():
        define(name, own := Parser())
        commands.add_parser(name, help=own.description)
    parser.parse_known_args(words)
    parser.error("the command must come first")
