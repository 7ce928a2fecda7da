"""Runs the tools of an agent's file in a process of their own, so that a time limit holds.

A thread cannot be stopped inside a regular expression, or any other call into C. A process can.
`Child` is Segue's end, and `serve` the other. They exchange pickles over standard input and output.
"""

import faulthandler
import io
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from importlib import import_module
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

from segue.contract import Contract, SegueError
from segue.runtime.sources import loading
from segue.runtime.system import processes
from segue.runtime.tool import outcomes
from segue.runtime.tool.definition import Tool

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_SLACK = 30.0
"""Seconds past a limit after which a child ends itself, in case Segue is no longer there to."""


class Child:
    """A process that has loaded one version of a file, and takes one call at a time."""

    def __init__(self, path: Path, sources: dict[Path, bytes], root: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._replies: SimpleQueue[Any] = SimpleQueue()
        # Its end is watched apart from its output, which a process that it forked may hold open.
        for watch in (self._read, self._wait):
            threading.Thread(target=watch, daemon=True).start()
        try:
            problem = self._ask((path, sources, root), loading.TIMEOUT)
        except Empty:
            problem = "it took too long"
        if problem != "":
            self.close()
            raise SegueError(
                f"{path.name} did not load in a process of its own, so nothing ran: "
                f"{(problem or 'the process ended').rstrip('.')}.",
                "A tool with a `timeout` runs in one. Correct the file, then make the call again.",
            )

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    def call(self, tool: Tool, args: dict[str, Any], timeout: float) -> Contract:
        pickled = io.BytesIO()
        _ByName(pickled).dump(args)
        folder, environment = Path.cwd(), dict(os.environ)
        request = tool.name, tool.declared, pickled.getvalue(), folder, environment, timeout
        try:
            contract: Contract | None = self._ask(request, timeout)
        except Empty:
            return outcomes.timed_out(tool, timeout)
        if contract:
            return contract
        self.close()
        ended = f"ended with status {self._process.returncode} before it returned a result"
        return outcomes.died(tool, f"The process of {tool.name} {ended}.")

    def close(self) -> None:
        processes.kill_tree(self._process)
        self._close_input()

    def dismiss(self) -> None:
        """Let an idle child exit as a program does, so that it flushes its files."""
        self._close_input()
        with suppress(Empty):
            self._replies.get(self.is_alive, timeout=2)
        if self.is_alive:
            self.close()

    def _ask(self, request: object, timeout: float) -> Any:
        """The reply; None if the process ended. Raises `Empty`, having killed it, if it is late."""
        assert self._process.stdin
        try:
            with suppress(OSError):
                pickle.dump(request, self._process.stdin)
                self._process.stdin.flush()
            return self._replies.get(timeout=timeout)
        except BaseException:
            self.close()
            raise

    def _close_input(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as replies, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._replies.put(pickle.load(replies))

    def _wait(self) -> None:
        self._process.wait()
        self._replies.put(None)


class _ByName(pickle.Pickler):
    """Pickles a class by its name, even if loading another file has imported its module anew."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type):
            known = getattr(sys.modules.get(value.__module__), value.__qualname__, None)
            if known is not value and value.__name__.isidentifier():
                return _named, (value.__module__, value.__qualname__)
        return NotImplemented


def _named(module: str, name: str) -> Any:
    return reduce(getattr, name.split("."), import_module(module))


def serve() -> None:
    # The tool gets no input, and what it prints goes to standard error.
    incoming, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: SimpleQueue[Any] = SimpleQueue()
    busy = threading.Event()
    threading.Thread(target=_listen, args=(incoming, requests, busy), daemon=True).start()

    def reply(value: object) -> None:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        busy.clear()
        pickle.dump(value, replies)
        replies.flush()

    path, sources, root = requests.get()
    try:
        marked = loading.load(path, sources, root)[0]
    except BaseException as error:
        return reply(loading.explain(error, path))
    reply("")
    tools = {mark.name: mark for mark in marked if isinstance(mark, Tool)}
    while request := requests.get():
        name, effect, args, folder, environment, timeout = request
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        faulthandler.dump_traceback_later(timeout + _SLACK, exit=True, file=2)
        tool = replace(tools[name], declared=effect)
        contract = outcomes.run(tool, pickle.loads(args), threading.TIMEOUT_MAX)
        faulthandler.cancel_dump_traceback_later()
        os.chdir(root)  # The call's folder may be a temporary one, about to be removed.
        reply(contract)
    return None


def _listen(incoming: IO[bytes], requests: SimpleQueue[Any], busy: threading.Event) -> None:
    """Pass requests on. If Segue dies during one, so does the tool, as it would in a thread."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            request = pickle.load(incoming)
            busy.set()
            requests.put(request)
    if busy.is_set():
        processes.kill_own_tree()
    requests.put(None)
