"""How a command is declared: once, on its method of `Runtime`.

The command line and the MCP server are derived from `COMMANDS`. The method's signature gives the
types and defaults, and its docstring the help: the first line for `segue --help`, and all of it
for an agent.
"""

from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct

from segue.contract import Contract, Effect

M = TypeVar("M", bound=Callable[..., Contract])


class Word(Struct, frozen=True):
    """A parameter that is given by position on the command line."""

    shape: str
    help: str = ""


class Flag(Struct, frozen=True):
    """A parameter that is given as `--its-name`, or as `spelling`.

    `shape` stands for the value in the help, and chooses how `cli/parser.py` reads it. A flag with
    neither a shape nor choices takes no value. With `many`, it can be repeated, and gives a list.
    """

    shape: str = ""
    help: str = ""
    spelling: str = ""
    choices: tuple[str, ...] = ()
    many: bool = False
    for_agents: bool = True


class Command(Struct, frozen=True):
    """`agent` is the effect with which an agent is offered it; None if an agent may not call it."""

    method: Callable[..., Contract]
    parameters: dict[str, Word | Flag]
    agent: Effect | None

    @property
    def summary(self) -> str:
        line = (self.method.__doc__ or "").partition("\n")[0].rstrip(".")
        return line[:1].lower() + line[1:]


COMMANDS: dict[str, Command] = {}


def command(for_agents: Effect | None = None, **parameters: Word | Flag) -> Callable[[M], M]:
    def declare(method: M) -> M:
        COMMANDS[method.__name__] = Command(method, parameters, for_agents)
        return method

    return declare
