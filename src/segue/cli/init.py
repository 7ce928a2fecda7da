"""`segue init`. At a terminal it shows the edits and asks; elsewhere it writes, and shows them."""

import os
import sys
from argparse import Namespace
from dataclasses import replace

from segue.api import COMMANDS, Runtime
from segue.cli import flags
from segue.cli.console import Console
from segue.cli.parser import Act, Parser
from segue.contract import Contract


def init(parser: Parser) -> Act:
    flags.declare(COMMANDS["init"], parser)
    parser.add_argument("--yes", "-y", action="store_true", help="write without asking")

    def act(options: Namespace, console: Console) -> Contract:
        given = flags.arguments(COMMANDS["init"], options)
        asks = os.isatty(0) and os.isatty(1) and not (options.yes or options.check or console.json)
        with Runtime() as runtime:
            if not asks or not (planned := runtime.init(**given, check=True)).data.get("files"):
                return runtime.init(**given)
            console.show(replace(planned, instruction=""))
            console.write(b"\nWrite these? [y/N] ")
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                return replace(planned, reason="Nothing was written.", summary="", unverified=[])
            return replace(runtime.init(**given), summary="")

    return act
