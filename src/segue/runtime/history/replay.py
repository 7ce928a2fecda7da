"""Takes a turn again, on its inputs as they were recorded."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from segue.contract import Contract, SegueError, ToRun, advice_of, advised
from segue.ledger.records import Replay
from segue.runtime.files.confinement import named_turn
from segue.runtime.history.pick import changes_by_picking
from segue.runtime.project import Project
from segue.runtime.queue.take import take
from segue.runtime.system import disk
from segue.runtime.tool import arguments
from segue.runtime.turn.record import OpenTurn


def replay(
    project: Project, id: str, args: Mapping[str, Any], added: Mapping[str, str], agent: str | None
) -> Contract:
    """Take one turn again. `added` maps a path, as the turn knows it, to a file of today."""
    original = named_turn(project, id)
    if original.tool.kind == "runtime":
        raise SegueError(
            f"Turn {id} records a `{original.tool.name}`, which is no tool call to replay.",
            ToRun("To find the call,", "log"),
        )
    tool = project.toolbox.get(original.tool.name, original.tool.kind)
    merged = {**original.args, **args}
    if agent and "tools" in tool.parameters:
        offered = [*merged.get("tools", []), project.toolbox.get(agent).name]
        merged["tools"] = list(dict.fromkeys(offered))
    elif agent:
        tool = project.toolbox.get(agent)
        merged = {name: original.args[name] for name in tool.parameters if name in original.args}
        merged.update(args)
    recorded = {file.path: file.sha256 for file in original.inputs}
    turn = OpenTurn(project, replace(original.call, by_hook=False))
    turn.protect(arguments.secret_variables(tool, arguments.storable(tool, merged)).values())
    for name, source in added.items():
        _add_file(turn, recorded, turn.locate(project.folder / name), source)
    turn.store_contents()
    again = Replay(original.first_version, recorded, original.recalled)
    call = replace(
        original.call,
        tool=tool.name,
        args=merged,
        replay=again,
        origin="",
        attempt=1,
        by_hook=False,
        kind=project.toolbox.kind_of(tool),
    )
    contract = take(project, call).contract
    if contract.decision == "approval" or contract.result in ("blocked", "failed"):
        return contract
    changes = changes_by_picking(project, project.ledger.turn(contract.id))
    lost = ", ".join([path for path, how in changes.items() if how == "delete"][:5])
    warning = f", which would delete {lost}" if lost else ""
    return advised(
        contract,
        f"No file changes until this version is picked{warning}.",
        ToRun("To see how it differs,", f"compare {id} {contract.id}"),
        ToRun("To adopt it,", f"pick {contract.id}"),
        *advice_of(contract),
    )


def _add_file(turn: OpenTurn, recorded: dict[str, str | None], path: Path, source: str) -> None:
    content = disk.read(turn.locate(turn.project.folder / source))
    if content is None:
        raise SegueError(f"There is no file {source}.", "Name a file that exists.")
    if turn.holds_secret(content):
        cause = f"{source} holds a secret, and a replay would record it."
        raise SegueError(cause, "Make the call anew, which keeps the file out of the record.")
    recorded[turn.project.stored(path)] = turn.hold(content)
    for folder in path.parents:
        if listed := recorded.get(key := f"{turn.project.stored(folder)}/"):
            names = set(disk.names_in(turn.content(listed) or b""))
            names.add(path.relative_to(folder).as_posix())
            recorded[key] = turn.hold(disk.as_listing(names))
