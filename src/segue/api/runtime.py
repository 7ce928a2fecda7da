"""`Runtime`: every command of the command line as a method that returns its contract."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self

from segue.contract import Contract, Effect, SegueError
from segue.ledger import artifacts
from segue.ledger.store import fresh_id
from segue.runtime.project import Project
from segue.runtime.queue import dispatch
from segue.runtime.queue.recovery import recover
from segue.runtime.tool import tool_of
from segue.tools import BUILTINS, FLOWS

P = ParamSpec("P")
Args = Mapping[str, Any] | None


def _request(
    method: "Callable[Concatenate[Runtime, P], Contract]",
) -> "Callable[Concatenate[Runtime, P], Contract]":
    """Start from the present settings, agents and queue; end in a contract, come what may."""
    name = method.__name__

    @wraps(method)
    def request(self: "Runtime", /, *args: P.args, **kwargs: P.kwargs) -> Contract:
        if any(isinstance(each, Contract) for each in (*args, *kwargs.values())):
            raise TypeError(f"{name} takes a turn's id, not its contract: give `contract.id`.")
        try:
            self._project.reopen_if_removed()
            self._project.refresh()
            if name != "verify":
                recover(self._project)
            contract = method(self, *args, **kwargs)
            if self._project.database_url and contract.id and contract.artifact:
                artifacts.fetch(self._project.ledger, contract.id)
        except SegueError as error:
            contract = error.contract
        except OSError as error:
            cause = f"{error.filename or 'A file'} cannot be used: {error.strerror or error}."
            contract = SegueError(cause, "Put that right, then run the command again.").contract
        if contract.id:
            return contract
        called = args[0] if name == "call" and args else name
        return replace(contract, id=fresh_id(), tool=str(called))

    return request


class Runtime:
    """Segue as seen from `folder`: its settings, its ledger, its agents, and these `tools`.

    Given arguments of the annotated types, no method raises: its contract says what went wrong.
    With `confined`, a path argument that leads outside `folder` is refused.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str] = ".",
        *,
        tools: Iterable[Callable[..., Any]] = (),
        confined: bool = False,
    ) -> None:
        given = []
        for function in tools:
            if (found := tool_of(function)) is None:
                raise TypeError(f"{function!r} is not a tool: decorate it with @tool(effect=...).")
            given.append(found)
        self._project = Project(Path(folder), BUILTINS, FLOWS, given, confined)
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._project.close()

    @_request
    def call(
        self, tool: str, args: Args = None, *, after: str | None = None, enqueue: bool = False
    ) -> Contract:
        """Take one turn of a tool, continuing from the turn `after`, or leave it to a worker."""
        call = dispatch.new_call(self._project, tool, args or {}, after)
        return (dispatch.enqueue if enqueue else dispatch.proceed)(self._project, call)

    @_request
    def run(self, flow: str, args: Args = None, *, enqueue: bool = False) -> Contract:
        """Take a flow's steps for as long as their contracts allow, or leave it to a worker."""
        call = dispatch.new_run(self._project, flow, args or {})
        return (dispatch.enqueue if enqueue else dispatch.proceed)(self._project, call)

    @_request
    def work(
        self, *, drain: bool = False, on_turn: Callable[[Contract], object] | None = None
    ) -> Contract:
        """Take queued turns until `stop` or, with `drain`, until nothing can run."""
        from segue.runtime.queue import worker

        taken: list[Contract] = []

        def observe(contract: Contract) -> None:
            if drain:
                taken.append(replace(contract, output=None, data={}, summary=""))
            if on_turn:
                on_turn(contract)

        try:
            worker.work(self._project, drain, observe, self._stopping)
        finally:
            self._stopping.clear()
        return worker.report(self._project, taken)

    def stop(self) -> None:
        """Have `work` return once the turn in hand is recorded."""
        self._stopping.set()

    @_request
    def approve(
        self,
        turn: str,
        *,
        by: str | None = None,
        expires: float | None = None,
        max: Mapping[str, float] | None = None,
    ) -> Contract:
        """Approve one execution, for `expires` seconds. `max` bounds numeric arguments."""
        from segue.runtime.queue import settle

        return settle.approve(self._project, turn, by, expires, max or {})

    @_request
    def deny(self, turn: str, *, by: str | None = None, reason: str = "") -> Contract:
        """Close a queued item, and revoke its approval if it has an unused one."""
        from segue.runtime.queue import settle

        return settle.deny(self._project, turn, by, reason)

    @_request
    def answer(self, turn: str, args: Mapping[str, Any]) -> Contract:
        """Supply what a waiting turn asked for."""
        from segue.runtime.queue import settle

        return settle.answer(self._project, turn, dispatch.dereferenced(self._project, args))

    @_request
    def declare(self, tool: str, effect: Effect) -> Contract:
        """Write into the settings the effect of a tool that declares none."""
        from segue.runtime import effects

        return effects.declare(self._project, tool, effect)

    @_request
    def undo(self, turn: str) -> Contract:
        """Restore the bytes that a turn changed, unless a file has changed since."""
        from segue.runtime.history.undo import undo

        return undo(self._project, turn)

    @_request
    def replay(
        self,
        turn: str,
        args: Args = None,
        *,
        files: Mapping[str, str] | None = None,
        agent: str | None = None,
    ) -> Contract:
        """Take a turn again on its recorded inputs, with `args` merged over its arguments.

        `files` maps a path of the turn to the file of today that takes its place. `agent` is a
        tool to offer to a model turn, or to run in place of any other turn's.
        """
        from segue.runtime.history.replay import replay

        merged = dispatch.dereferenced(self._project, args or {})
        return replay(self._project, turn, merged, files or {}, agent)

    @_request
    def compare(self, a: str, b: str) -> Contract:
        """Show two turns side by side."""
        from segue.runtime.history.compare import compare

        return compare(self._project, a, b)

    @_request
    def pick(self, turn: str) -> Contract:
        """Adopt one version of a replayed turn; what rested on the others becomes stale."""
        from segue.runtime.history.pick import pick

        return pick(self._project, turn)

    @_request
    def prune(self, *, older_than: float = 30 * 86400) -> Contract:
        """Remove the artifacts and file contents of closed runs older than so many seconds."""
        from segue.runtime.history.prune import prune

        return prune(self._project, older_than)

    @_request
    def move(self) -> Contract:
        """Move the embedded ledger, whole, into the database at `SEGUE_DATABASE_URL`."""
        from segue.ledger.move import move

        return move(self._project.ledger)

    @_request
    def queue(self, *, page: int = 1) -> Contract:
        """List what waits, what is ready and what is running."""
        from segue.runtime import views

        return views.queue(self._project, page)

    @_request
    def log(self, *, run: str | None = None, page: int = 1) -> Contract:
        """List turns, newest first: all of them, or those in the run of the turn `run`."""
        from segue.runtime import views

        return views.log(self._project, run, page)

    @_request
    def show(self, turn: str, *, files: bool = False) -> Contract:
        """Show one turn, and why it is stale. With `files`, its inputs as they were recorded."""
        from segue.runtime import views

        return views.show(self._project, turn, files)

    @_request
    def tools(self, name: str | None = None) -> Contract:
        """List the tools and flows, and what failed to load; or describe one tool."""
        from segue.runtime import views

        return views.tools(self._project, name)

    @_request
    def verify(self) -> Contract:
        """Check that no record, content or artifact was edited, removed or reordered."""
        from segue.runtime import views

        return views.verify(self._project)


def project_of(runtime: Runtime) -> Project:
    """For Segue's own fronts, which show more of the ledger than a contract holds."""
    return runtime._project
