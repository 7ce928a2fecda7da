"""A contract as the fronts show it: bounded JSON, or short text."""

import re
from collections.abc import Collection
from typing import Any

import msgspec

from segue.contract import BUILT_IN, Advice, Contract, ToRun, advice_of, stamped, worded

LIMIT = 7900
"""Characters. An agent pays for each one, and hosts cut longer output without saying where."""

_SHARE = 1000
_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)"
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
        allows = [{"tool": call["tool"], "args": {}} for call in whole["scope"]["allows"][:10]]
        fields["scope"] = {"allows": allows, "denies": whole["scope"]["denies"][:10]}
    if len(as_json(whole["then"])) > _SHARE:
        fields["then"] = []
    if not rest and _is_recorded(contract):
        rest = f"run: segue show {contract.id} --full"
    note = f"\n… This is shortened. For all of it, {rest or 'add --full to the command'}"
    room = LIMIT - len(as_json(fields)) - len(note)
    fields["data"] = _smallest(whole["data"], max(room // 2, room - len(as_json(whole["summary"]))))
    fields["summary"] = _cut(whole["summary"], room - len(as_json(fields["data"])), "") + note
    fields["shortened"] = [name for name in whole if fields[name] != whole[name]]
    return fields


def _is_recorded(contract: Contract) -> bool:
    """`show` has an artifact too, but that is another turn's."""
    return bool(contract.artifact and contract.id in contract.artifact)


def for_model(contract: Contract, tools: Collection[str] = ()) -> Contract:
    """The contract for a reader that has no command line, and can call only `tools`."""
    return stamped(contract, instruction=_model_instruction(contract, tools))


def _model_instruction(contract: Contract, tools: Collection[str]) -> str:
    if contract.next == "stop":
        return "Do not go on with this. Tell the person why."
    advice = advice_of(contract)
    commands = {part.command.split()[0] for part in advice if isinstance(part, ToRun)}
    allowed = [call for call in contract.scope.allows if call.tool in tools]
    settles = not advice or any(call.tool.removeprefix(BUILT_IN) in commands for call in allowed)
    if contract.next == "review" and allowed and settles:
        calls = (
            f"{call.tool} with {as_json(call.args)}" if call.args else call.tool for call in allowed
        )
        return f"To settle what `summary` lists, call {' or '.join(calls)}."
    if advice and commands.issubset(tools):
        return worded(_as_tool_call(part, tools) for part in advice)
    if contract.next in ("review", "ask"):
        return f"Only a person can settle this. Tell them that turn {contract.id} waits."
    return "Correct the call, or try another tool." if commands and contract.next == "retry" else ""


def _as_tool_call(part: Advice, tools: Collection[str]) -> str:
    if isinstance(part, str):
        return part
    name, _, words = part.command.partition(" ")
    name = BUILT_IN + name if BUILT_IN + name in tools else name
    call = f"{part.lead} call" if part.lead else "Call"
    return f"{call} the tool {name} for: {words}" if words else f"{call} the tool {name}"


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
    is_told = contract.summary or contract.changed or contract.tool == "check"
    with_data = not is_told and contract.next == "continue"
    fields = contract.to_dict() if full else bounded(contract, with_data)

    def paint(text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if colour else text

    status = paint(f"{contract.result} → {contract.next}", f"1;{_COLOURS[contract.result]}")
    name = f"{contract.tool} {contract.id}" if _is_recorded(contract) else contract.tool
    lines = [f"{status}  {paint(f'[{as_safe(name)}]', '2')}  {as_safe(fields['reason'])}"]
    for label in ("changed", "unverified"):
        lines += [f"{paint(f'{label}:', '36')} {as_safe(fact)}" for fact in fields[label]]
    if fields["summary"]:
        lines += ["", as_safe(fields["summary"]).rstrip()]
    if fields["data"] and (with_data or (full and contract.tool == "show")):
        lines.append(f"{paint('data:', '36')} {as_safe(as_json(fields['data']))}")
    if fields["then"]:
        lines.append(f"{paint('then:', '36')} {as_safe(as_json(fields['then']))}")
    if fields["instruction"]:
        if fields["summary"]:
            lines.append("")
        lines.append(f"{paint('next:', '1;36')} {as_safe(fields['instruction'])}")
    return "\n".join(lines)


def as_safe(text: str) -> str:
    """Users' text must not drive the terminal, nor reorder what an approver reads."""
    return re.sub(_CONTROL, "\ufffd", text)
