"""Another MCP server, `[servers.NAME]`, as a source of tools. It starts on first use.

Its list is fetched anew for each request, and in the background: a call of one of its tools waits
for it, while a request that only lists everything soon goes on with the last list.
"""

import os
import re
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from pathlib import Path
from typing import TYPE_CHECKING, Any

from segue import extras
from segue.contract import Contract, SegueError
from segue.runtime.settings import ServerSettings
from segue.runtime.sources import served
from segue.runtime.tool import names, outcomes
from segue.runtime.tool.definition import TIMEOUT, Broken, Source, Tool
from segue.runtime.tool.secrets import Secrets

if TYPE_CHECKING:
    from segue.runtime.sources.connection import Address, Connection

FIRST_WAIT, LATER_WAIT, REST = 15.0, 2.0, 10.0
"""Seconds that a list of all tools waits for a server, and before it restarts one that failed."""

_REFERENCE = re.compile(r"\benv:([A-Za-z_]\w*)", re.ASCII)
_STARTED_BY = "SEGUE_STARTED_BY"
_Listing = Sequence[Tool] | str
"""A server's tools, or why it has none."""


class Server(Source):
    def __init__(self, name: str, entry: ServerSettings, root: Path) -> None:
        self._name, self._entry, self._root = name, entry, root
        self.prefix = f"{name}_"
        self._mutex = threading.RLock()
        self._connection: Connection | None = None
        self._secrets = Secrets()
        self._fetching: Future[_Listing] | None = None
        self._patience_ends = self._failed_at = 0.0
        self._last: _Listing | None = None
        self._listed: Sequence[dict[str, Any]] | str = ""
        self._originals: dict[str, str] = {}

    def open(self) -> None:
        with self._mutex:
            if not isinstance(self._last, str) or time.monotonic() > self._failed_at + REST:
                self._start_fetching()

    def list(self) -> Sequence[Tool]:
        with self._mutex:
            pending = self._fetching
            if pending is None or (pending.done() and isinstance(self._last, str)):
                pending = self._start_fetching()
        return _unless_broken(pending.result())

    def list_soon(self) -> Sequence[Tool]:
        if pending := self._fetching:
            wait([pending], max(0, self._patience_ends - time.monotonic()))
        return _unless_broken("it is still starting." if self._last is None else self._last)

    def call(self, tool: Tool, args: dict[str, Any]) -> Contract:
        from segue.runtime.sources.connection import Lost, Refused

        if (connection := self._connection) is None:
            raise SegueError(f"The server {self._name} has stopped, so nothing ran.", "Call again.")
        timeout = tool.timeout or self._entry.timeout or TIMEOUT
        try:
            result = connection.call(self._originals[tool.name], served.sent(args), timeout)
            contract = served.contract_of(tool, result)
        except TimeoutError:
            contract = outcomes.timed_out(tool, timeout, stopped=False)
        except Lost as error:
            why = self._with_last_words(str(error), connection)
            contract = outcomes.died(tool, f"The server of {tool.name} was lost in the call: {why}")
        except Refused as error:
            contract = outcomes.failed(tool, f"The server of {tool.name} gave an error: {error}")
        return self._secrets.hide_in(contract)

    def close(self) -> None:
        with self._mutex:
            connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _start_fetching(self) -> "Future[_Listing]":
        if self._fetching is None or self._fetching.done():
            patience = FIRST_WAIT if self._last is None else 0 if self._failed_at else LATER_WAIT
            self._patience_ends = time.monotonic() + patience
            self._fetching = Future()
            threading.Thread(target=self._fetch, args=[self._fetching], daemon=True).start()
        return self._fetching

    def _fetch(self, done: "Future[_Listing]") -> None:
        listed: Sequence[dict[str, Any]] | str
        try:
            listed = self._ask_for_tools()
            tools = served.tools_of(self._name, self._entry, listed, self)
            self._originals |= {tool.name: original for original, tool in tools.items()}
            self._last, self._failed_at = [*tools.values()], 0.0
        except Exception as error:
            listed = self._last = self._secrets.hide(str(error))
            self._failed_at = time.monotonic()
        if listed != self._listed:
            self._listed = listed
            self.changes += 1
        done.set_result(self._last)

    def _ask_for_tools(self) -> Sequence[dict[str, Any]]:
        address = self._address()
        from segue.runtime.sources.connection import Connection, Lost, Refused

        limit = self._entry.start_timeout
        while True:
            with self._mutex:
                is_new = self._connection is None
                connection = self._connection = self._connection or Connection(
                    address, self._changed
                )
            try:
                return connection.tools(limit)
            except TimeoutError:
                if is_new:  # Otherwise it may only be busy, with a call that must not be cut off.
                    self.close()
                why = f"it listed no tools within its start_timeout of {limit:g} seconds"
            except (Lost, Refused) as error:
                was_closed = self._connection is not connection
                self.close()
                if not is_new and not was_closed:
                    continue  # It died, or forgot the session, since the last request.
                why = str(error)
            raise Broken(self._with_last_words(why, connection))

    def _changed(self) -> None:
        self.changes += 1

    def _with_last_words(self, why: str, connection: "Connection") -> str:
        said = " ".join(self._secrets.hide(connection.last_words).split())[-300:]
        return f"{why.rstrip('.')}." + (f" It last wrote: {said}" if said else "")

    def _address(self) -> "Address":
        entry = self._entry
        if not names.VALID.fullmatch(self._name):
            raise Broken("a server's name takes ASCII letters, digits, _ and - only.")
        if bool(entry.command) == bool(entry.url):
            raise Broken("it needs either a `command` or a `url`.")
        # Each Segue that a server turns out to be would otherwise start the next, without end.
        starters = [*filter(None, os.environ.get(_STARTED_BY, "").split(os.pathsep))]
        if entry.command and str(self._root) in starters:
            raise Broken("this Segue is itself one of the project's servers, so it starts none.")

        def filled(text: str) -> str:
            return _REFERENCE.sub(lambda found: self._secret(found[1]), text)

        command, url = [*map(filled, entry.command or [])], filled(entry.url)
        env = {name: filled(value) for name, value in entry.env.items()}
        headers = {name: filled(value) for name, value in entry.headers.items()}
        extras.require("mcp")
        from segue.runtime.sources.connection import Address

        env[_STARTED_BY] = os.pathsep.join([*starters, str(self._root)])
        return Address(command, env, self._root, url, headers)

    def _secret(self, variable: str) -> str:
        if not (value := os.environ.get(variable)):
            raise Broken(f"it needs the environment variable {variable}, which is unset.")
        self._secrets = Secrets(self._secrets.values | {variable: value})
        return value


def _unless_broken(listing: _Listing) -> Sequence[Tool]:
    if isinstance(listing, str):
        raise Broken(listing)
    return listing
