"""A contract as the fronts show it: bounded JSON, or short text."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import msgspec

from segue.contract import Contract

LIMIT = 7900
"""Characters. An agent pays for each one, and hosts cut longer output without saying where."""

_SHARE = 1000
_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)"
_COMMAND = re.compile(r"\bsegue ([a-z]+)")
_RUN = re.compile(r"run: segue ([a-z]+)(.*)")
_COLOURS = {"success": "32", "partial": "33", "blocked": "33", "failed": "31"}


def as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def bounded(contract: Contract, with_data: bool = True, rest: str = "") -> dict[str, Any]:
    """The contract's JSON form within `LIMIT`. `shortened` names the fields that were cut.

    `rest` says how to get those, to a reader who has no command line.
    """
    whole = contract.to_dict()
    if not with_data:
        whole["data"] = {}
    if len(as_json(whole)) <= LIMIT:
        return whole
    fields = whole | {"summary": "", "data": {}, "shortened": list(whole)}
    for name in ("reason", "instruction"):
        fields[name] = _cut(whole[name], _SHARE, "…")
    for name in ("changed", "unverified"):
        fields[name] = _first(whole[name], _SHARE)
    if len(as_json(whole["scope"])) > _SHARE:
        allows = [{"tool": each["tool"], "args": {}} for each in whole["scope"]["allows"][:10]]
        fields["scope"] = {"allows": allows, "denies": whole["scope"]["denies"][:10]}
    if len(as_json(whole["then"])) > _SHARE:
        fields["then"] = []
    own = contract.artifact and contract.id in contract.artifact
    rest = rest or (f"run: segue show {contract.id} --full" if own else "add --full to the command")
    note = f"\n… This is shortened. For all of it, {rest}"
    room = LIMIT - len(as_json(fields)) - len(note)
    fields["data"] = _smallest(whole["data"], max(room // 2, room - len(as_json(whole["summary"]))))
    fields["summary"] = _cut(whole["summary"], room - len(as_json(fields["data"])), "") + note
    fields["shortened"] = [name for name in whole if fields[name] != whole[name]]
    return fields


def for_model(contract: Contract, tools: Collection[str] = ()) -> Contract:
    """The contract with an `instruction` that agrees with `next`, and needs nothing but `tools`."""
    instruction, commands = contract.instruction, _COMMAND.findall(contract.instruction)
    allowed = [each for each in contract.scope.allows if each.tool in tools]
    settles = any(each.tool in commands for each in allowed)
    if contract.next == "stop":
        instruction = "Do not go on with this. Tell the person why."
    elif contract.next == "review" and allowed and (settles or not instruction):
        calls = (each.tool + f" with {as_json(each.args)}" * bool(each.args) for each in allowed)
        instruction = f"To settle what `summary` lists, call {' or '.join(calls)}."
    elif commands and all(name in tools for name in commands):
        instruction = _RUN.sub(r"call the tool \1 for:\2", instruction).removesuffix(" for:")
    elif contract.next in ("review", "ask") and (commands or not instruction):
        instruction = f"Only a person can settle this. Tell them that turn {contract.id} waits."
    if _COMMAND.search(instruction):
        instruction = "Correct the call, or try another tool." * (contract.next == "retry")
    return replace(contract, instruction=instruction)


def piece(text: str, start: int) -> str:
    """As much of `text` from `start` on as a contract has room for."""
    return _cut(text[start : start + LIMIT], LIMIT - _SHARE, "")


def _cut(text: str, room: int, mark: str) -> str:
    """`text` within `room` characters of JSON, ending with a whole line if one is near."""
    kept = text[: max(room, 0)]
    while kept and (excess := len(as_json(kept)) - room) > 0:
        kept = kept[: -max(1, excess // 6)]
    if kept == text:
        return text
    line_end = kept.rfind("\n")
    return (kept[:line_end] if line_end > len(kept) - 400 > 0 else kept) + mark


def _first(facts: list[str], room: int) -> list[str]:
    kept: list[str] = []
    for fact in facts:
        kept.append(_cut(fact, room // 2, "…"))
        if len(as_json(kept)) > room:
            return [*kept[:-1], f"… and {len(facts) - len(kept) + 1:,} more"]
    return kept


def _smallest(data: dict[str, Any], room: int) -> dict[str, Any]:
    """As many of the entries as fit, each one whole: half a payload would pass for all of it."""
    sizes = {key: len(as_json({key: value})) for key, value in data.items()}
    kept = set()
    for key in sorted(data, key=sizes.__getitem__):
        if (room := room - sizes[key]) >= 0:
            kept.add(key)
    return {key: value for key, value in data.items() if key in kept}


def as_text(contract: Contract, colour: bool = False, full: bool = False) -> str:
    """The short text form. A tool with no summary has its data shown instead."""
    with_data = not contract.summary and not contract.changed and contract.next == "continue"
    fields = contract.to_dict() if full else bounded(contract, with_data)

    def paint(text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if colour else text

    status = paint(f"{contract.result} → {contract.next}", f"1;{_COLOURS[contract.result]}")
    name = (
        f"{contract.tool} {contract.id}"
        if contract.id in (contract.artifact or "")
        else contract.tool
    )
    lines = [f"{status}  {paint(f'[{_safe(name)}]', '2')}  {_safe(fields['reason'])}"]
    for label in ("changed", "unverified"):
        lines += [f"{paint(f'{label}:', '36')} {_safe(fact)}" for fact in fields[label]]
    if fields["summary"]:
        lines += ["", _safe(fields["summary"]).rstrip()]
    if fields["data"] and (with_data or (full and contract.tool == "show")):
        lines.append(f"{paint('data:', '36')} {_safe(as_json(fields['data']))}")
    if fields["then"]:
        lines.append(f"{paint('then:', '36')} {_safe(as_json(fields['then']))}")
    if fields["instruction"]:
        lines += [""] * bool(fields["summary"])
        lines.append(f"{paint('next:', '1;36')} {_safe(fields['instruction'])}")
    return "\n".join(lines)


def _safe(text: str) -> str:
    """Users' text must not drive the terminal, nor reorder what an approver reads."""
    return re.sub(_CONTROL, "\ufffd", text)
