"""`Runtime`: each command, as a method that returns its contract, declared for every front."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any, Concatenate, ParamSpec, Self, get_args

from msgspec import Meta

from segue.contract import Contract, Effect
from segue.declaration import Flag, Word, command, command_of
from segue.runtime import declaring, views
from segue.runtime.history import compare, move, pick, prune, replay, undo
from segue.runtime.queue import dispatch, notices, settle, waiting, worker
from segue.runtime.requests import answered, call_builtin, identified
from segue.runtime.system import loops
from segue.runtime.system.asynchronous import awaitable
from segue.runtime.tool.definition import tool_of
from segue.tools import open_project

P = ParamSpec("P")
Args = Mapping[str, Any] | None
Page = Annotated[int, Meta(ge=1, le=10**9)]

_TURN = Word("TURN", "a turn's id")
_ARGS = Flag("JSON", "the arguments")
_ENQUEUE = Flag(help="leave it to a worker")
_BY = Flag("NAME", "who decides (default: the login name)")
_CALLER = Flag("NAME", "whose call it is, for approvals and denials", for_agents=False)
_AGAIN = Flag(help="ask anew for a call that was denied", for_agents=False)
_PAGE = Flag("PAGE")


def _request(
    method: "Callable[Concatenate[Runtime, P], Contract]",
) -> "Callable[Concatenate[Runtime, P], Contract]":
    """Make a method a request, which always ends in a contract."""
    name = method.__name__

    @wraps(method)
    def request(self: "Runtime", /, *args: P.args, **kwargs: P.kwargs) -> Contract:
        if any(isinstance(given, Contract) for given in (*args, *kwargs.values())):
            raise TypeError(f"{name} takes a turn's id, not its contract: give `contract.id`.")
        reads_only = name in COMMANDS and COMMANDS[name].agent == "none"
        act = partial(method, self, *args, **kwargs)
        contract = answered(self.project, act, reads_only, repair=name != "verify")
        return identified(contract, str(args[0]) if name == "call" and args else name)

    return request


class Runtime:
    """Segue as seen from `folder`: its settings, its ledger, its agents, and these `tools`.

    Given arguments of the annotated types, no method raises: its contract says what went wrong.
    Each has an asynchronous twin, such as `acall`.
    With `confined`, a path argument that leads outside `folder` is refused. `caller` says whose
    calls these are, unless a call names another: an approval or a denial is for that caller alone.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str] = ".",
        *,
        tools: Iterable[Callable[..., Any]] = (),
        confined: bool = False,
        caller: str | None = None,
    ) -> None:
        self.caller = caller
        given = []
        for function in tools:
            if (found := tool_of(function)) is None:
                raise TypeError(f"{function!r} is not a tool: decorate it with @tool(effect=...).")
            given.append(found)
        self.project = open_project(Path(folder), given, confined)
        """For the fronts, which read through it. It is no part of the public API."""
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    def close(self) -> None:
        self.project.close()

    @command(
        tool=Word("TOOL"),
        args=_ARGS,
        after=Flag("TURN", "continue from this turn's contract", many=True),
        enqueue=_ENQUEUE,
        caller=_CALLER,
        again=_AGAIN,
    )
    @_request
    def call(
        self,
        tool: str,
        args: Args = None,
        *,
        after: str | Sequence[str] | None = None,
        enqueue: bool = False,
        caller: str | None = None,
        again: bool = False,
    ) -> Contract:
        """Take one turn of any tool."""
        call = dispatch.new_call(self.project, tool, args or {}, after)
        call = dispatch.made_by(call, caller or self.caller, again)
        return (dispatch.enqueue if enqueue else dispatch.proceed)(self.project, call)

    @command(flow=Word("FLOW"), args=_ARGS, enqueue=_ENQUEUE, caller=_CALLER, again=_AGAIN)
    @_request
    def run(
        self,
        flow: str,
        args: Args = None,
        *,
        enqueue: bool = False,
        caller: str | None = None,
        again: bool = False,
    ) -> Contract:
        """Take a flow's steps, or a tool and those it names, as far as their contracts allow."""
        call = dispatch.new_run(self.project, flow, args or {})
        call = dispatch.made_by(call, caller or self.caller, again)
        return (dispatch.enqueue if enqueue else dispatch.proceed)(self.project, call)

    @command(for_agents="external", drain=Flag(help="end when nothing can run"))
    @_request
    def work(
        self, *, drain: bool = False, on_turn: Callable[[Contract], object] | None = None
    ) -> Contract:
        """Take queued turns.

        It goes on until `stop` or, with `drain`, until nothing can run.
        """
        taken: list[Contract] = []

        def observe(contract: Contract) -> None:
            if drain:
                taken.append(replace(contract, output=None, data={}, summary=""))
            if on_turn:
                on_turn(contract)

        try:
            with loops.on_cancel(self.stop), notices.watching(self.project):
                worker.work(self.project, drain, observe, self._stopping)
        finally:
            self._stopping.clear()
        return worker.report(self.project, taken)

    @_request
    def resume(self, turn: str) -> Contract:
        """Do a worker's job for the run of one turn. One that still waits is returned as it is."""
        return dispatch.resume(self.project, turn)

    @_request
    def decision(self, turn: str, *, timeout: float | None = None) -> Contract:
        """Wait until a request is settled, and say how. A denial is `blocked` and `stop`.

        After `timeout` seconds, the request itself is returned.
        """
        return waiting.decision(self.project, turn, timeout)

    def stop(self) -> None:
        """Have `work` return once the turn in hand is recorded."""
        self._stopping.set()

    @command(
        turn=_TURN,
        by=_BY,
        expires=Flag("DURATION", "such as 30m or 2h"),
        max=Flag("NAME=NUMBER", "cover any value of this argument up to NUMBER", many=True),
        args=Flag("JSON", "approve the call with these arguments changed"),
    )
    @_request
    def approve(
        self,
        turn: str,
        *,
        by: str | None = None,
        expires: float | None = None,
        max: Mapping[str, float] | None = None,
        args: Args = None,
    ) -> Contract:
        """Approve one execution of a waiting call.

        The approval lasts `expires` seconds. `max` bounds numeric arguments, a nested one by a
        name such as `order.price`. `args` corrects arguments, and the caller is told what ran.
        """
        changes = dispatch.dereferenced(self.project, args or {})
        return settle.approve(self.project, turn, by, expires, max or {}, changes)

    @command(turn=_TURN, by=_BY, reason=Flag("REASON", "why: whoever repeats the call is told"))
    @_request
    def deny(self, turn: str, *, by: str | None = None, reason: str = "") -> Contract:
        """Close a waiting item, or revoke its approval."""
        return settle.deny(self.project, turn, by, reason)

    @command(for_agents="local", turn=_TURN, args=Flag("JSON", "what was missing"))
    @_request
    def answer(self, turn: str, args: Mapping[str, Any]) -> Contract:
        """Supply what a waiting turn asked for."""
        return settle.answer(self.project, turn, dispatch.dereferenced(self.project, args))

    @command(
        hosts=Flag("NAME", "set up this host, not those that are found", "--host", many=True),
        languages=Flag("TAG", "also audit this language, such as es", "--language", many=True),
        check=Flag(help="show what it would write, and write nothing"),
        checks=Flag(help="have the hooks and pre-commit run the project's checkers too"),
        warm=Flag(help="have Claude Code call the hook in the MCP server, which is quicker"),
    )
    @_request
    def init(
        self,
        *,
        hosts: Iterable[str] = (),
        languages: Iterable[str] = (),
        check: bool = False,
        checks: bool = False,
        warm: bool = False,
    ) -> Contract:
        """Set this repository up: settings, checkers, agent hosts and pre-commit."""
        from segue import init

        done = init.init(self.project, list(hosts), list(languages), check, checks, warm)
        if check:
            return done
        everything = {"paths": [self.project.shown(self.project.root)], "check": True}
        return init.with_forecast(
            self.project, done, call_builtin(self.project, "audit", everything, self.caller)
        )

    @command(
        tool=Word("TOOL", many=True),
        effect=Flag(choices=get_args(Effect)),
        read_only=Flag(help="list the tools that their servers mark so, and the command for them"),
    )
    @_request
    def declare(
        self, tool: str | Sequence[str] = (), effect: Effect | None = None, read_only: bool = False
    ) -> Contract:
        """Set the effect of tools that declare none."""
        names = [tool] if isinstance(tool, str) else list(tool)
        return declaring.declare(self.project, names, effect, read_only)

    @command(turn=_TURN)
    @_request
    def undo(self, turn: str) -> Contract:
        """Restore the bytes that a turn changed, unless a file has changed since."""
        return undo.undo(self.project, turn)

    @command(
        for_agents="local",
        turn=_TURN,
        args=Flag("JSON", "merged over the recorded arguments"),
        files=Flag(
            "PATH[=SOURCE]", "use today's PATH, or SOURCE in its place", "--file", many=True
        ),
        note=Flag("TEXT", "a note to the model", for_agents=False),
        agent=Flag("TOOL", "offer this tool to a model turn; else run it instead"),
    )
    @_request
    def replay(
        self,
        turn: str,
        args: Args = None,
        *,
        files: Mapping[str, str] | None = None,
        note: str = "",
        agent: str | None = None,
    ) -> Contract:
        """Take a turn again, on its inputs as recorded.

        `files` maps a path of the turn to the file of today that takes its place. The original
        stays, and a person picks between versions. An external effect waits for a new approval.
        """
        merged = dispatch.dereferenced(self.project, args or {}) | ({"note": note} if note else {})
        return replay.replay(self.project, turn, merged, files or {}, agent)

    @command(for_agents="none", a=Word("A"), b=Word("B"))
    @_request
    def compare(self, a: str, b: str) -> Contract:
        """Show two turns side by side, with a diff of their arguments, results and files."""
        return compare.compare(self.project, a, b)

    @command(turn=_TURN, even_if_failed=Flag(help="adopt it although it did not finish"))
    @_request
    def pick(self, turn: str, *, even_if_failed: bool = False) -> Contract:
        """Adopt one version of a replayed turn; what rested on the others becomes stale."""
        return pick.pick(self.project, turn, even_if_failed)

    @command(older_than=Flag("DURATION", "default: 30d"))
    @_request
    def prune(self, *, older_than: float = 30 * 86400) -> Contract:
        """Remove old artifacts and file contents.

        They are those of closed runs, older than so many seconds.
        """
        return prune.prune(self.project, older_than)

    @command()
    @_request
    def move(self) -> Contract:
        """Move the embedded ledger to the database at SEGUE_DATABASE_URL."""
        return move.move(self.project)

    @command(for_agents="none", page=_PAGE)
    @_request
    def queue(self, *, page: Page = 1) -> Contract:
        """List what waits, what is ready and what is running."""
        return views.queue(self.project, page)

    @command(for_agents="none", run=Flag("TURN", "only the run of this turn"), page=_PAGE)
    @_request
    def log(self, *, run: str | None = None, page: Page = 1) -> Contract:
        """List turns, newest first."""
        return views.log(self.project, run, page)

    @command(for_agents="none", turn=_TURN, files=Flag(help="add its files, as recorded"))
    @_request
    def show(self, turn: str, *, files: bool = False) -> Contract:
        """Show one turn: its contract, whether it still waits, and why it is stale."""
        return views.show(self.project, turn, files)

    @command(for_agents="none", name=Word("TOOL"))
    @_request
    def tools(self, name: str | None = None) -> Contract:
        """List the tools and flows, and what failed to load; or describe one tool."""
        return views.tools(self.project, name)

    @command()
    @_request
    def verify(self) -> Contract:
        """Check that no record, content or artifact was edited, removed or reordered."""
        return views.verify(self.project)

    aclose = awaitable(close)
    acall = awaitable(call)
    arun = awaitable(run)
    awork = awaitable(work)
    aresume = awaitable(resume)
    adecision = awaitable(decision)
    aapprove = awaitable(approve)
    adeny = awaitable(deny)
    aanswer = awaitable(answer)
    ainit = awaitable(init)
    adeclare = awaitable(declare)
    aundo = awaitable(undo)
    areplay = awaitable(replay)
    acompare = awaitable(compare)
    apick = awaitable(pick)
    aprune = awaitable(prune)
    amove = awaitable(move)
    aqueue = awaitable(queue)
    alog = awaitable(log)
    ashow = awaitable(show)
    atools = awaitable(tools)
    averify = awaitable(verify)


COMMANDS = {
    name: command_of(method)
    for name, method in vars(Runtime).items()
    if hasattr(method, "command") and method.__name__ == name
}
"""The methods that are commands. An asynchronous twin has its method's name, so it is left out."""
