"""The commands that an agent gets beside the tools. Their docstrings are what it reads.

Each has the name that it has on the command line, so that a contract's instruction can be followed.
What needs a person is absent. That includes `undo`, which could take back a `declare`, and `pick`,
which could put a replay in the place of a review.
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Annotated, Any

from msgspec import Meta

from segue.api import Runtime, project_of
from segue.contract import Contract, SegueError
from segue.runtime.confinement import named_turn
from segue.runtime.queue import dispatch
from segue.runtime.queue.recovery import recover
from segue.runtime.tool import define

RUNTIME: ContextVar[Runtime] = ContextVar("runtime")

FOR_PEOPLE = frozenset({"approve", "deny", "declare", "pick", "undo", "prune"})

Turn = Annotated[str, Meta(description="A turn's id, from a contract.")]
Page = Annotated[int, Meta(ge=1, le=10**9)]


@define("none")
def queue(page: Page = 1) -> Contract:
    """List what waits for a decision, what is ready to run, and what is running."""
    return RUNTIME.get().queue(page=page)


@define("none")
def log(run: Turn | None = None, page: Page = 1) -> Contract:
    """List turns, newest first: all of them, or those in the run of the turn `run`."""
    return RUNTIME.get().log(run=run, page=page)


@define("none")
def show(turn: Turn, files: bool = False) -> Contract:
    """Show one turn: its contract, whether it still waits, and why it is stale.

    With `full`, this gives the rest of a result that was shortened. `files` adds the turn's files,
    as they were recorded.
    """
    return RUNTIME.get().show(turn, files=files)


@define("none")
def compare(a: Turn, b: Turn) -> Contract:
    """Show two turns side by side, with a diff of their arguments, results and files."""
    return RUNTIME.get().compare(a, b)


@define("none")
def tools(name: str | None = None) -> Contract:
    """List the tools and flows, and why an agent's file did not load; or describe one tool."""
    return RUNTIME.get().tools(name)


@define("local")
def replay(
    turn: Turn,
    args: dict[str, Any] | None = None,
    files: dict[str, str] | None = None,
    agent: str | None = None,
) -> Contract:
    """Take a turn again, on copies of its files as they were recorded. The original stays.

    `args` is merged over the recorded arguments. `files` maps a path of the turn to the file of
    today that takes its place. `agent` is a tool to offer to a model turn, or to run in place of
    any other turn's. An external effect waits for a new approval. A person picks between versions.
    """
    return RUNTIME.get().replay(turn, args, files=files, agent=agent)


@define("local")
def answer(turn: Turn, args: dict[str, Any]) -> Contract:
    """Supply the arguments that a turn asked for with `next: ask`. Then call `work`."""
    runtime = RUNTIME.get()
    asked = named_turn(project_of(runtime), turn).contract
    # The command line's `answer` also takes a person's word on a review, or on an effect's outcome.
    if asked.decision not in (None, "input"):
        raise SegueError(f"Turn {turn} does not ask for arguments.", asked.instruction)
    return runtime.answer(turn, args)


@define("external")
def work(turn: Turn) -> Contract:
    """Go on with a turn's run, once a person has approved it, or after an answer or a `retry`.

    Call this where an instruction says `segue work --drain`. It approves nothing: a turn that
    still waits is returned as it is.
    """
    project = project_of(RUNTIME.get())
    project.refresh()
    recover(project)
    return dispatch.resume(project, turn)


COMMANDS: list[Callable[..., Contract]] = [answer, work, queue, log, show, replay, compare, tools]
