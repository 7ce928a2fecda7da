"""Another MCP server, `[servers.NAME]`, as a source of tools. It starts on first use.

Its list is fetched anew for each request, and in the background: a call of one of its tools waits
for it, while a request that only lists everything soon goes on with the last list.
"""

import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from segue import extras
from segue.contract import Contract, SegueError, succeeded
from segue.runtime.settings import ServerSettings
from segue.runtime.sources import served
from segue.runtime.sources.relay import Json, Traits
from segue.runtime.tool import names, outcomes
from segue.runtime.tool.definition import TIMEOUT, Broken, Source, Tool
from segue.runtime.tool.secrets import Secrets

if TYPE_CHECKING:
    from segue.runtime.sources.connection import Address, Connection, Listed, Send

FIRST_WAIT, LATER_WAIT, REST = 15.0, 2.0, 10.0
"""Seconds that a list of all tools waits for a server, and before it restarts one that failed."""

_REFERENCE = re.compile(r"\benv:([A-Za-z_]\w*)", re.ASCII)
_STARTED_BY = "SEGUE_STARTED_BY"
_Listing = Sequence[Tool] | str
"""A server's tools, or why it has none."""


class Server(Source):
    def __init__(self, name: str, entry: ServerSettings, root: Path, client: Traits | None) -> None:
        self.name, self._entry, self._root, self._client = name, entry, root, client or Traits()
        self.prefix = f"{name}_"
        self._mutex = threading.RLock()
        self._connection: Connection | None = None
        self._secrets = Secrets()
        self._fetching: Future[_Listing] | None = None
        self._patience_ends = self._failed_at = 0.0
        self._last: _Listing | None = None
        self._listed: Sequence[Json] | str = ""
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
        from segue.runtime.sources.connection import Lost, Refused, Unauthorized

        if (connection := self._connection) is None or connection.id != tool.connection:
            raise SegueError(f"The server {self.name} has stopped, so nothing ran.", "Call again.")
        timeout = tool.timeout or self._entry.timeout or TIMEOUT
        try:
            result = connection.call(self._originals[tool.name], served.sent(args), timeout)
            contract = served.contract_of(tool, result)
        except TimeoutError:
            contract = outcomes.timed_out(tool, timeout, stopped=False)
        except Unauthorized:
            raise SegueError(f"{tool.name} did not run: {self._how_to_sign_in()}") from None
        except Lost as error:
            why = self._with_last_words(str(error), connection)
            contract = outcomes.died(tool, f"The call of {tool.name} got no answer: {why}")
        except Refused as error:
            contract = outcomes.failed(tool, f"The server of {tool.name} gave an error: {error}")
            told = {"code": error.code, "message": str(error), "data": error.data}
            contract = replace(contract, data={"error": told}, output={"error": told})
        return self._secrets.hide_in(contract)

    def used_connections(self) -> Sequence[str]:
        connection = self._connection
        return [connection.id] if connection and connection.is_used else []

    def offers(self, capability: str) -> bool:
        """False also while it is starting, or broken."""
        return bool((connection := self._connection) and connection.offers(capability))

    def listed(self, kind: "Listed") -> Sequence[Json]:
        found: Sequence[Json] = self._relayed(
            lambda connection: connection.listed(kind, self._entry.start_timeout)
        )
        return found

    def ask(self, send: "Send") -> Json:
        """A request that is no call of a tool, and so neither gated nor recorded."""
        timeout = self._entry.timeout or TIMEOUT
        answer: Json = self._relayed(lambda connection: connection.ask(send, timeout))
        return answer

    def _relayed(self, request: "Callable[[Connection], Any]") -> Any:
        """Raises `Refused`, whatever went wrong."""
        from segue.runtime.sources.connection import Lost, Refused, Unauthorized

        try:
            if (connection := self._connection) is None:
                raise Lost("it has stopped")
            return self._hidden(request(connection))
        except Unauthorized:
            raise Refused(self._how_to_sign_in()) from None
        except (Lost, TimeoutError) as error:
            why = self._secrets.hide(str(error)) or "it took too long"
            raise Refused(f"The server {self.name} gave no answer: {why}.") from None
        except Refused as error:
            raise Refused(self._hidden(str(error)), error.code, self._hidden(error.data)) from None

    def _hidden(self, value: Any) -> Any:
        return self._secrets.hide_in(succeeded("It answered.", data={"it": value})).data["it"]

    def _how_to_sign_in(self) -> str:
        if self._entry.headers:
            return f"it answered 401 Unauthorized. Correct `headers` in [servers.{self.name}]."
        return (
            f"it answered 401 Unauthorized. In [servers.{self.name}], set "
            'headers = { Authorization = "Bearer env:TOKEN" }, with your token in that variable.'
        )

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
        listed: Sequence[Json] | str
        try:
            listed, connection = self._ask_for_tools()
            tools = served.tools_of(self.name, self._entry, listed, self, connection)
            self._originals |= {tool.name: original for original, tool in tools.items()}
            self._last, self._failed_at = [*tools.values()], 0.0
        except Exception as error:
            listed = self._last = self._secrets.hide(str(error))
            self._failed_at = time.monotonic()
        if listed != self._listed:
            self._listed = listed
            self.changes += 1
        done.set_result(self._last)

    def _ask_for_tools(self) -> tuple[Sequence[Json], str]:
        """With the id of the connection."""
        address = self._address()
        from segue.runtime.sources.connection import Connection, Lost, Refused, Unauthorized

        limit, client = self._entry.start_timeout, self._client
        while True:
            with self._mutex:
                is_new = self._connection is None
                connection = self._connection = self._connection or Connection(
                    address, self._changed, client
                )
            try:
                return connection.listed("tools", limit), connection.id
            except TimeoutError:
                if is_new:  # Otherwise it may only be busy, with a call that must not be cut off.
                    self.close()
                why = f"it listed no tools within its start_timeout of {limit:g} seconds"
            except Unauthorized:
                self.close()
                why = self._how_to_sign_in()
            except (Lost, Refused) as error:
                was_closed = self._connection is not connection
                self.close()
                if not is_new and not was_closed:
                    continue  # It died, or forgot the session, since the last request.
                if client.has_sessions and not was_closed:
                    client = replace(client, has_sessions=False)
                    continue  # It may speak only the newer versions.
                why = str(error)
            raise Broken(self._with_last_words(why, connection))

    def _changed(self) -> None:
        self.changes += 1

    def _with_last_words(self, why: str, connection: "Connection") -> str:
        said = " ".join(self._secrets.hide(connection.last_words).split())[-300:]
        return f"{why.rstrip('.')}." + (f" It last wrote: {said}" if said else "")

    def _address(self) -> "Address":
        entry = self._entry
        if not names.VALID.fullmatch(self.name):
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
