"""The commands that are a method of `Runtime`. Their flags are derived from its declarations."""

import inspect
import signal
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any

from segue.api import Runtime
from segue.cli.console import Console
from segue.cli.parser import GATHERERS, READERS, Act, Parser
from segue.contract import Contract
from segue.declaration import COMMANDS, Command, Flag, Word


def __getattr__(name: str) -> Callable[[Parser], Act]:
    """Each declared command has a function here, as `parser.COMMANDS` promises."""
    if name not in COMMANDS:
        raise AttributeError(name)
    return partial(_derive, COMMANDS[name])


def _derive(command: Command, parser: Parser) -> Act:
    add_parameters(command, parser)

    def act(options: Namespace, console: Console) -> Contract:
        arguments = arguments_of(command, options)
        console.reserve_output()
        with Runtime() as runtime:
            return command.method(runtime, **arguments)

    return act


def add_parameters(command: Command, parser: Parser) -> None:
    signature = inspect.signature(command.method).parameters
    for name, each in command.parameters.items():
        required = signature[name].default is inspect.Parameter.empty
        if isinstance(each, Word):
            count = None if required else "?"
            parser.add_argument(name, metavar=each.shape, nargs=count, help=each.help)
            continue
        spelling = each.spelling or f"--{name.replace('_', '-')}"
        add = partial(parser.add_argument, spelling, dest=name, help=each.help, default=None)
        if each.shape or each.choices:
            add(
                action="append" if each.many else "store",
                type=READERS.get(each.shape, str),
                choices=each.choices or None,
                metavar=each.shape or None,
                required=required,
            )
        else:
            add(action="store_true")


def arguments_of(command: Command, options: Namespace) -> dict[str, Any]:
    """Only those that were given, so that the method's own defaults hold."""
    arguments = {}
    for name, each in command.parameters.items():
        if (value := getattr(options, name)) is not None:
            repeated = isinstance(each, Flag) and each.many
            arguments[name] = GATHERERS.get(each.shape, list)(value) if repeated else value
    return arguments


def work(parser: Parser) -> Act:
    """A worker also reports each turn, and stops at a signal."""
    add_parameters(COMMANDS["work"], parser)

    def act(options: Namespace, console: Console) -> Contract:
        console.reserve_output()
        with Runtime() as runtime:

            def stop(number: int, frame: object) -> None:
                """The first signal lets the turn in hand finish; the second does not."""
                runtime.stop()
                signal.signal(number, signal.SIG_DFL)

            signal.signal(signal.SIGINT, stop)
            signal.signal(signal.SIGTERM, stop)
            arguments = arguments_of(COMMANDS["work"], options)
            return runtime.work(**arguments, on_turn=None if options.drain else console.tell)

    return act
