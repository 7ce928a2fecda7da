"""`segue hook`: for an agent host to run. It checks the files that were written.

The host takes any exit code but 0 for a fault of the hook, so whatever happens, this exits 0.
"""

import json
import os
import sys
from argparse import Namespace
from typing import NoReturn

from segue.cli import flags
from segue.cli.console import Console
from segue.cli.parser import Act, Parser
from segue.declaration import command_of
from segue.hook.reply import reply
from segue.tools.checking import check


def hook(parser: Parser) -> Act:
    flags.declare(command_of(check), parser, only=["changed", "accept_above", "languages"])
    parser.add_argument("--checks", action="store_true", help="also run the project's checkers")
    help = "the seconds within which they must end"
    parser.add_argument("--limit", type=float, metavar="SECONDS", help=help)
    parser.description = "Audit the files that an agent just wrote, as its host's hook."
    parser.epilog = "It reads the event on standard input. docs/integrations.md has the settings."

    def misused(message: str) -> NoReturn:
        # The usual 2 would be the host's code for "blocked"; it shows a 1 to the user and goes on.
        parser.exit(1, f"segue hook: {message}.\n")

    parser.error = misused  # type: ignore[method-assign]

    def act(options: Namespace, console: Console) -> int:
        if os.isatty(0):
            misused("it is for an agent host to run; to audit a file, run: segue audit PATH")
        args = flags.arguments(command_of(check), options)
        if options.checks:
            console.reserve_output()
        try:
            event = json.loads(sys.stdin.buffer.read())
            if output := reply(event, args, options.checks, limit=options.limit):
                console.write(f"{output}\n".encode())
        except (ValueError, RecursionError) as error:
            console.write(f"segue hook: this is no PostToolUse event: {error!a}\n".encode(), 2)
        return 0

    return act
