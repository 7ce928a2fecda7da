"""What another MCP server lists and returns, as Segue's tools and contracts.

All of it is an outsider's word. A hint lifts no gate, and a result is only ever data: it can set no
scope, and name no next step.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from textwrap import shorten
from typing import Any

import msgspec

from segue.contract import Contract, SegueError, ToRun, succeeded
from segue.ledger.records import digest
from segue.runtime.settings import ServerSettings
from segue.runtime.tool import names, outcomes
from segue.runtime.tool.definition import REQUIRED, Parameter, Source, Tool
from segue.runtime.values import quoted

Json = dict[str, Any]

_OPEN_KEYS = ("patternProperties", "allOf", "anyOf", "oneOf", "$ref")


def tools_of(
    server: str, entry: ServerSettings, listed: Sequence[Json], source: Source, connection: str
) -> dict[str, Tool]:
    """Each listed tool, by the name that the server knows it by."""
    full = {tool["name"]: f"{server}_{tool['name']}" for tool in listed}
    uses = Counter(map(names.safe, full.values()))
    tools = {}
    for tool in listed:
        original = tool["name"]
        name = names.safe(full[original])
        if len(name) > names.LONGEST or (name != full[original] and uses[name] > 1):
            name = f"{name[: names.LONGEST - 7]}_{digest(original.encode())[:6]}"
        tools[original] = replace(_tool(name, entry, tool, source), connection=connection)
    return tools


def _tool(name: str, entry: ServerSettings, listed: Json, source: Source) -> Tool:
    schema = listed["inputSchema"]
    properties = schema.get("properties") or {}
    # Some servers mark as required what they have a default for.
    optional = {
        key for key, own in properties.items() if isinstance(own, dict) and "default" in own
    }
    required = [key for key in schema.get("required") or [] if key not in optional]
    # The address counts too: an approval for a test server is none for the real one.
    covered = [listed.get(key) for key in ("name", "description", "inputSchema", "outputSchema")]
    covered += [entry.command, entry.url, entry.env, entry.headers]
    return Tool(
        name=name,
        description=listed.get("description") or listed.get("title") or "",
        parameters={
            key: Parameter(
                Any,
                REQUIRED if key in required else None,
                schema=shown if isinstance(shown := properties.get(key), dict) else {},
            )
            for key in [*properties, *required]
        },
        declared=None,
        suggested="none" if (listed.get("annotations") or {}).get("readOnlyHint") else None,
        sha256=digest(msgspec.json.encode(covered, order="sorted")),
        kind="server",
        source=source,
        # Most servers ignore an unknown argument, such as a `dry_run` that an approver relied on.
        takes_any=schema.get("additionalProperties", False) is not False
        or "properties" not in schema
        or any(key in schema for key in _OPEN_KEYS),
        schema_extras={key: schema[key] for key in ("$defs", "definitions") if key in schema},
        prepare=_checker(name, schema | {"required": required}),
        in_place=True,
    )


def _checker(name: str, schema: Json) -> Callable[[Json], Json]:
    """Checks arguments by the server's schema before the gate, so that no approval is wasted."""

    def check(args: Json) -> Json:
        from jsonschema import Draft202012Validator, validators
        from referencing import Registry

        kind = validators.validator_for(schema, Draft202012Validator)
        try:
            # With an empty registry, a `$ref` to a URL is never fetched.
            errors = list(kind(schema, registry=Registry()).iter_errors(args))
        except Exception:
            return args  # The schema itself is at fault, so the server is left to judge.
        for error in errors:
            if not (isinstance(error.instance, str) and error.instance.startswith("env:")):
                where = ".".join(map(str, error.absolute_path))
                what = f"argument {where} of {name} is" if where else f"arguments of {name} are"
                raise SegueError(
                    f"The {what} wrong: {error.message[:300]}.",
                    ToRun("To see what it takes,", f"tools {name}"),
                )
        return args

    return check


def sent(value: Any) -> Any:
    """Arguments as JSON. A path is made absolute, since a server has a folder of its own."""
    if isinstance(value, dict):
        return {key: sent(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [sent(inner) for inner in value]
    return str(value.absolute()) if isinstance(value, Path) else value


def contract_of(tool: Tool, result: Json) -> Contract:
    blocks, structured = result.get("content") or [], result.get("structuredContent")
    text = "\n".join(map(_as_text, blocks))
    if result.get("isError"):
        said = shorten(text, 300, placeholder="…")  # At a space, so never within a secret.
        reason = f"{tool.name} failed: {quoted(said)}." if said else f"{tool.name} failed."
        contract = outcomes.with_doubt(tool, Contract(result="failed", next="stop", reason=reason))
    else:
        doubt = f"what {tool.name} changed: Segue only relays its server's word"
        contract = succeeded(f"{tool.name} finished.", unverified=[doubt])
    if not isinstance(structured, dict):
        structured = {} if structured is None else {"value": structured}
    kept = {
        key: result[key] for key in ("content", "structuredContent", "isError") if key in result
    }
    return replace(contract, summary=text, data=structured, output=kept)


def _as_text(block: Json) -> str:
    inner = block.get("resource", block)
    if isinstance(inner.get("text"), str):
        return str(inner["text"])
    if block.get("type") == "resource_link":
        return f"[link: {block.get('uri')}]"
    return f"[{block.get('type')}, {inner.get('mimeType', 'of no stated type')}: see the artifact]"
