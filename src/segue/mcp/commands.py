"""The commands that an agent gets beside the tools, under their names on the command line.

They are those that `Runtime` declares for agents. The two here take the place of its methods,
which would let an agent do a person's part, or run other people's work.
"""

from collections.abc import Callable
from typing import Any

from segue.api import COMMANDS as DECLARED
from segue.api import Runtime
from segue.contract import Contract, SegueError


def answer(runtime: Runtime, turn: str, args: dict[str, Any]) -> Contract:
    """Supply the arguments that a turn asked for with `next: ask`. Then call `work`."""
    if (shown := runtime.show(turn)).result == "failed":
        raise SegueError(shown.reason, shown.instruction)
    asked = shown.data["contract"]
    # The command line's `answer` also takes a person's word on a review, or on an effect's outcome.
    if asked["decision"] not in (None, "input"):
        raise SegueError(f"Turn {turn} does not ask for arguments.", asked["instruction"])
    return runtime.answer(turn, args)


def work(runtime: Runtime, turn: str) -> Contract:
    """Go on with a turn's run, once a person has approved it, or after an answer or a `retry`.

    Call this where an instruction says `segue work --drain`. It approves nothing: a turn that
    still waits is returned as it is.
    """
    return runtime.resume(turn)


_OWN: dict[str, Callable[..., Contract]] = {"answer": answer, "work": work}
COMMANDS = [_OWN.get(name, command.function) for name, command in DECLARED.items() if command.agent]
