"""The protocol's forms: a served tool, a contract as its result, and an artifact as a resource."""

import re
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from mcp import MCPError, types

from segue import render
from segue.contract import WORK, Contract, SegueError, ToRun, advice_of, advised
from segue.mcp.catalog import Served
from segue.runtime.files.confinement import named_turn
from segue.runtime.project import Project

_OUTPUT = {"type": "object", "required": ["id", "result", "next", "reason"]}
"""The whole schema would be repeated for each tool, so it is a resource."""

_JSON = "application/json"
ARTIFACTS = types.ResourceTemplate(
    name="artifact",
    uri_template="segue://artifacts/{id}",
    description="A turn's whole record: its arguments, inputs, contract and full output.",
    mime_type=_JSON,
)
SCHEMA = types.Resource(
    name="contract.schema.json",
    uri="segue://contract.schema.json",
    description="The JSON Schema of every tool's result.",
    mime_type=_JSON,
)
_URI = re.compile(ARTIFACTS.uri_template.format(id="([a-z0-9]+)"))


def listed(name: str, served: Served) -> types.Tool:
    return types.Tool(
        name=name,
        description=served.description,
        input_schema=served.schema,
        output_schema=_OUTPUT,
        annotations=types.ToolAnnotations(
            read_only_hint=served.effect == "none",
            destructive_hint=served.effect != "none" and served.overwrites,
            idempotent_hint=served.effect == "none" or served.idempotent,
            open_world_hint=served.open_world,
        ),
    )


def without_work(contract: Contract) -> Contract:
    """For a client that is not served `work`: a repeat of the call does the same."""
    advice = [
        f"{part.lead} make the same call again."
        if isinstance(part, ToRun) and part.command == WORK
        else part
        for part in advice_of(contract)
    ]
    return advised(contract, *advice)


def result_of(contract: Contract, is_view: bool, full: bool, linked: bool) -> types.CallToolResult:
    """Some hosts show a model only the text and some only the structure, so each stands alone."""
    fields = contract.to_dict() if full else render.bounded(contract)
    if is_view:
        text = render.as_text(contract, full=full)
    else:
        cut = {name: fields[name] for name in fields.get("shortened", ()) if name != "data"}
        text = render.as_text(replace(contract, data={}, **cut), full=True)
        text += f"\ndata: {render.as_json(fields['data'])}" if fields["data"] else ""
    content: list[types.ContentBlock] = [types.TextContent(text=text)]
    left_out = ("text",) if linked else ("text", "resource_link")  # The summary has the text.
    content += [block for block in _blocks_in(contract.output) if block.type not in left_out]
    if contract.artifact and linked:
        file = Path(contract.artifact)  # For `show`, that of the turn which is shown.
        uri = ARTIFACTS.uri_template.format(id=file.stem)
        content.append(types.ResourceLink(uri=uri, name=file.name, mime_type=_JSON))
    return types.CallToolResult(
        content=content, structured_content=fields, is_error=contract.result == "failed"
    )


def relayed(contract: Contract, linked: bool) -> types.CallToolResult:
    """Another server's result, as long as its client would have got it."""
    error = contract.output.get("error", {})
    if error.get("code") == types.URL_ELICITATION_REQUIRED:  # The host acts on it, not the model.
        raise MCPError(**error)
    result = result_of(contract, False, True, linked)
    texts = [block for block in _blocks_in(contract.output) if block.type == "text"]
    # The text form trims a summary, and has no place for a mark such as "for the user alone".
    joined = "".join(block.text for block in result.content[:1] if block.type == "text")
    if any(block.annotations or block.text not in joined for block in texts):
        bare = result_of(replace(contract, summary=""), False, True, linked)
        result.content[:1] = [bare.content[0], *texts]
    return result


def _blocks_in(output: object) -> list[types.ContentBlock]:
    if not (isinstance(output, dict) and isinstance(output.get("content"), list)):
        return []
    try:
        return types.CallToolResult.model_validate({"content": output["content"]}).content
    except ValueError:
        return []


def is_own(uri: str) -> bool:
    return uri == SCHEMA.uri or uri.startswith("segue://artifacts/")


def read(project: Project, uri: str) -> types.ReadResourceResult:
    try:
        if uri == SCHEMA.uri:
            text = files("segue").joinpath(SCHEMA.name).read_text("utf-8")
        elif found := _URI.fullmatch(uri):
            # From the ledger, so that no id can lead to a file.
            text = project.ledger.content(named_turn(project, found[1]).artifact or "").decode()
        else:
            raise SegueError("There is no such resource.", f"Use: {ARTIFACTS.uri_template}")
    except SegueError as error:
        raise MCPError(types.INVALID_PARAMS, str(error), {"uri": uri}) from None
    contents = types.TextResourceContents(uri=uri, mime_type=_JSON, text=text)
    return types.ReadResourceResult(contents=[contents])
