"""The command line: parse, call the runtime, print the contract, exit with its code."""

import os
import sys
from collections.abc import Sequence

from segue.cli.console import Console
from segue.cli.parser import parse
from segue.contract import Contract, SegueError
from segue.runtime.requests import identified


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    flags = words[: words.index("--")] if "--" in words else words
    console = Console(json="--json" in flags, full="--full" in flags)
    name = next((word for word in words if word.isalpha() and word.isascii()), "segue")
    try:
        options = parse(words)
        outcome: Contract | int = options.act(options, console)
        if isinstance(outcome, int):
            return outcome
    except SegueError as error:
        outcome = error.contract
    except KeyboardInterrupt as interrupt:
        plain = SegueError("Interrupted.", "To see what was done, run: segue log")
        effect = interrupt.__cause__
        outcome = (effect if isinstance(effect, SegueError) else plain).contract
    except Exception as error:
        if os.environ.get("SEGUE_DEBUG"):
            raise
        outcome = SegueError(
            f"Segue itself failed: {error!a}.",
            "Run it again with SEGUE_DEBUG=1 set, and report what that prints.",
        ).contract
    console.show(identified(outcome, name))
    return outcome.exit_code
