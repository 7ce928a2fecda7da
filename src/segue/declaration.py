"""How a command is declared: once, on its method of `Runtime` or on its built-in tool.

The command line and the MCP server are derived from that. The function's signature gives the types
and defaults, and its docstring the help: the first line for `segue --help`, and all of it for an
agent.
"""

from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct

from segue.contract import Contract, Effect

F = TypeVar("F", bound=Callable[..., Contract])


class Word(Struct, frozen=True):
    """A parameter that the command line gives by position. With `many`, it gives a list."""

    shape: str
    help: str = ""
    many: bool = False


class Flag(Struct, frozen=True):
    """A parameter that is given as `--its-name`, or as `spelling`.

    `shape` stands for the value in the help, and chooses how `cli/flags.py` reads it. A flag with
    neither a shape nor choices takes no value. With `many`, it can be repeated, and gives a list.
    With `alone`, that is its value if none follows it.
    """

    shape: str = ""
    help: str = ""
    spelling: str = ""
    choices: tuple[str, ...] = ()
    many: bool = False
    alone: str = ""
    for_agents: bool = True


class Command(Struct, frozen=True):
    """`agent` is the effect with which an agent is offered it; None if an agent may not call it."""

    function: Callable[..., Contract]
    parameters: dict[str, Word | Flag]
    agent: Effect | None

    @property
    def summary(self) -> str:
        return (self.function.__doc__ or "").partition("\n")[0]


def command(for_agents: Effect | None = None, **parameters: Word | Flag) -> Callable[[F], F]:
    def declare(function: F) -> F:
        vars(function)["command"] = Command(function, parameters, for_agents)
        return function

    return declare


def command_of(function: object) -> Command:
    declared: Command = vars(function)["command"]
    return declared
