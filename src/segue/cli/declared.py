"""The commands that are a method of `Runtime`."""

import signal
from argparse import Namespace

from segue.api import COMMANDS, Runtime
from segue.cli import flags
from segue.cli.console import Console
from segue.cli.parser import Act, Parser
from segue.contract import Contract


def derive(name: str, parser: Parser) -> Act | None:
    if (command := COMMANDS.get(name)) is None:
        return None
    flags.declare(command, parser)

    def act(options: Namespace, console: Console) -> Contract:
        arguments = flags.arguments(command, options)
        console.reserve_output()
        with Runtime() as runtime:
            return command.function(runtime, **arguments)

    return act


def work(parser: Parser) -> Act:
    """A worker also reports each turn, and stops at a signal."""
    flags.declare(COMMANDS["work"], parser)

    def act(options: Namespace, console: Console) -> Contract:
        console.reserve_output()
        with Runtime() as runtime:

            def stop(number: int, frame: object) -> None:
                """The first signal lets the turn in hand finish; the second does not."""
                runtime.stop()
                signal.signal(number, signal.SIG_DFL)

            signal.signal(signal.SIGINT, stop)
            signal.signal(signal.SIGTERM, stop)
            arguments = flags.arguments(COMMANDS["work"], options)
            return runtime.work(**arguments, on_turn=None if options.drain else console.tell)

    return act
