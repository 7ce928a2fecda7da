"""Passes on the resources and prompts of the project's other servers. They are not gated."""

import logging
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from mcp import MCPError, types
from pydantic import BaseModel

from segue.contract import SegueError
from segue.runtime.project import Project
from segue.runtime.sources.connection import Listed, Refused, Send
from segue.runtime.sources.relay import Json
from segue.runtime.sources.servers import Server

M = TypeVar("M", bound=BaseModel)
_OF_SERVER = "segue://servers/"
"""With a server's name and a slash, it goes before an address that several servers have."""

_log = logging.getLogger(__name__)


def resources(project: Project) -> list[types.Resource]:
    return [*map(types.Resource.model_validate, _apart(project, "resources", "uri"))]


def templates(project: Project) -> list[types.ResourceTemplate]:
    listed = _apart(project, "resource_templates", "uriTemplate")
    return [*map(types.ResourceTemplate.model_validate, listed)]


def prompts(project: Project) -> list[types.Prompt]:
    return [
        types.Prompt.model_validate(entry | {"name": server.prefix + entry["name"]})
        for server, entry in _listed(_offering(project, "prompts"), "prompts")
    ]


def read(project: Project, uri: str) -> types.ReadResourceResult:
    servers, own = _holders(project, uri)
    for server in servers[:-1]:
        with suppress(MCPError):
            return _asked(
                server, lambda client: client.read_resource(own), types.ReadResourceResult
            )
    return _asked(servers[-1], lambda client: client.read_resource(own), types.ReadResourceResult)


def prompt(project: Project, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    server, name = _prompter(project, params.name)
    return _asked(
        server, lambda client: client.get_prompt(name, params.arguments), types.GetPromptResult
    )


def complete(params: types.CompleteRequestParams, project: Project) -> types.CompleteResult:
    ref, argument = params.ref, params.argument.model_dump()
    if isinstance(ref, types.PromptReference):
        server, name = _prompter(project, ref.name)
        ref = ref.model_copy(update={"name": name})
    elif ref.uri.startswith("segue://artifacts/"):
        server = None
    else:
        (server, *_), uri = _holders(project, ref.uri)
        ref = ref.model_copy(update={"uri": uri})
    if not (server and server.offers("completions")):
        return types.CompleteResult(completion=types.Completion(values=[]))
    known = params.context.arguments if params.context else None
    return _asked(
        server, lambda client: client.complete(ref, argument, known), types.CompleteResult
    )


def _offering(project: Project, capability: str) -> list[Server]:
    try:
        project.refresh()
    except (SegueError, OSError) as error:
        _log.warning("%s", error)  # Each call of a tool reports it.
    servers = project.toolbox.servers() if project.settings.servers else []
    return [
        server for server in servers if isinstance(server, Server) and server.offers(capability)
    ]


def _listed(servers: list[Server], kind: Listed) -> list[tuple[Server, Json]]:
    """One server's failure leaves the others' lists."""
    found = []
    for server in servers:
        try:
            found += [(server, entry) for entry in server.listed(kind)]
        except Refused as error:
            _log.warning("%s lists no %s: %s", server.name, kind, error)
    return found


def _apart(project: Project, kind: Listed, key: str) -> list[Json]:
    listed = _listed(_offering(project, "resources"), kind)
    uses = Counter(entry[key] for _, entry in listed)
    return [
        entry | {key: _address(server, entry[key])} if uses[entry[key]] > 1 else entry
        for server, entry in listed
    ]


def _address(server: Server, uri: str) -> str:
    return f"{_OF_SERVER}{server.name}/{uri}"


def _holders(project: Project, uri: str) -> tuple[list[Server], str]:
    """The one server that lists a resource, or else all that may have it; and its own address."""
    servers = _offering(project, "resources")
    if uri.startswith(_OF_SERVER):
        name, _, uri = uri.removeprefix(_OF_SERVER).partition("/")
        servers = [server for server in servers if server.name == name]
    if len(servers) > 1:
        listing = _having(servers, "resources", lambda entry: entry["uri"] == uri) or _having(
            servers,
            "resource_templates",
            lambda entry: uri.startswith(entry["uriTemplate"].partition("{")[0]),
        )
        if len(listing) > 1:
            forms = " or ".join(_address(server, uri) for server in listing)
            raise MCPError(types.INVALID_PARAMS, f"Several servers have that resource. Use {forms}")
        servers = listing or servers
    if not servers:
        raise MCPError(types.INVALID_PARAMS, "There is no such resource.", {"uri": uri})
    return servers, uri


def _having(servers: list[Server], kind: Listed, fits: Callable[[Json], bool]) -> list[Server]:
    return list(dict.fromkeys(server for server, entry in _listed(servers, kind) if fits(entry)))


def _prompter(project: Project, name: str) -> tuple[Server, str]:
    servers = [server for server in _offering(project, "prompts") if name.startswith(server.prefix)]
    if not servers:
        raise MCPError(types.INVALID_PARAMS, f"There is no prompt {name!r}.")
    server = max(servers, key=lambda server: len(server.prefix))
    return server, name.removeprefix(server.prefix)


def _asked(server: Server, send: Send, kind: type[M]) -> M:
    try:
        answer = server.ask(send)
    except Refused as error:
        raise MCPError(error.code, str(error), error.data) from None
    return kind.model_validate(answer)
