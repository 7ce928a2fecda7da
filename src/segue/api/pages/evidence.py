"""What a person needs to judge a turn: its arguments and files, as recorded, and what changed."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from segue.api import Runtime, project_of
from segue.api.pages import Pages
from segue.contract import SegueError, count
from segue.ledger.records import Input, Turn
from segue.runtime import arguments
from segue.runtime.history.compare import diff
from segue.runtime.history.pick import versions
from segue.runtime.project import Project
from segue.runtime.values import is_number, same

FILES = 20
MOST_CHARACTERS = 200_000
MOST_LINES = 5000


@dataclass(frozen=True)
class Argument:
    """`was` holds the last approved value, if that was another; `diff` too, if it is long."""

    name: str
    value: Any
    was: list[Any]
    diff: str | None
    can_bound: bool


@dataclass(frozen=True)
class File:
    """`text` is None where there is none to show, and `note` then says why."""

    path: str
    hash: str | None
    note: str
    text: str | None = None
    left_out: int = 0
    diff: str | None = None


@dataclass(frozen=True)
class Evidence:
    """A request's files are set against `approved`; any other turn's, against how it found them."""

    arguments: list[Argument]
    files: list[File]
    pages: Pages
    approved: Turn | None
    description: str
    folder: Path
    versions: list[Turn]


def evidence_of(runtime: Runtime, id: str, page: int) -> Evidence:
    project = project_of(runtime)
    turn = project.ledger.turn(id)
    asks = turn.contract.decision == "approval"
    last = turn.contract.data.get("last_approved") if asks else None
    approved = project.ledger.turn(last) if last else None
    earlier = {each.path: each.sha256 for each in (approved or turn).inputs}
    inputs = [each for each in turn.inputs if not each.path.endswith("/")]
    inputs = [each for each in inputs if asks or not each.consulted]
    inputs.sort(key=lambda each: earlier.get(each.path) == each.left)
    pages, tool = Pages(page, FILES, len(inputs)), project.toolbox.find(turn.tool.name)
    before = approved.args if approved else {}
    return Evidence(
        arguments=[_argument(name, value, before) for name, value in turn.args.items()],
        files=[_file(project, each, earlier.get(each.path)) for each in pages.of(inputs)],
        pages=pages,
        approved=approved,
        description=tool.description if tool and tool.sha256 == turn.tool.sha256 else "",
        folder=project.located(turn.call.folder),
        versions=versions(project, turn),
    )


def _argument(name: str, value: Any, before: dict[str, Any]) -> Argument:
    was = [before[name]] if name in before and not same(before[name], value) else []
    texts = [_as_text(each) for each in (*was, value)]
    long = was and all("\n" in each for each in texts)
    return Argument(name, value, was, diff(*texts) if long else None, is_number(value))


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)


def _file(project: Project, recorded: Input, earlier: str | None) -> File:
    path, hash = project.shown(project.located(recorded.path)), recorded.left
    if hash is None:
        return File(path, None, "deleted" if recorded.sha256 else "does not exist")
    if (content := project.ledger.find_content(hash)) is None:
        return File(path, None, project.ledger.why_absent(hash))
    note = count(len(content), "byte")
    if b"\0" in content:
        return File(path, hash, f"{note}, not text")
    # A byte that is not UTF-8 survives this, to be shown by its number.
    whole = content.decode(errors="surrogateescape")
    shown = "\n".join(whole[:MOST_CHARACTERS].split("\n")[:MOST_LINES])
    old = project.ledger.find_content(earlier) if earlier and earlier != hash else None
    before = None if old is None or b"\0" in old else old.decode(errors="surrogateescape")
    note += ", CRLF" * ("\r\n" in whole)
    changes = None if before is None else diff(before, whole)
    return File(path, hash, note, shown, len(whole) - len(shown), changes)


def content(runtime: Runtime, id: str, hash: str) -> tuple[str, bytes]:
    """The name and bytes of a file that a turn recorded, or of its artifact."""
    ledger = project_of(runtime).ledger
    turn = ledger.turn(id)
    names = {each.left: PurePath(each.path).name for each in turn.inputs}
    names[turn.artifact] = f"{id}.json"
    if hash not in names:
        raise SegueError(f"Turn {id} recorded no such content.")
    return names[hash], ledger.content(hash)


def parameters(
    runtime: Runtime, id: str, missing: Collection[str] = ()
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The schema of a turn's tool, with only `missing` required, and the turn's other arguments."""
    project = project_of(runtime)
    turn = project.ledger.turn(id)
    tool = project.toolbox.find(turn.tool.name)
    # A program's own tool is not loaded here, but its request has recorded the schema.
    schema = arguments.schema(tool) if tool else turn.contract.data.get("schema", {})
    properties = dict(schema.get("properties", {}))
    if schema.get("additionalProperties", True):
        properties |= {name: {} for name in (*turn.args, *missing) if name not in properties}
    given = {name: value for name, value in turn.args.items() if name not in missing}
    return {**schema, "properties": properties, "required": missing}, given


def takes(runtime: Runtime, id: str, name: str, value: Any) -> bool:
    """Whether a turn's tool would take this value for an argument."""
    project = project_of(runtime)
    turn = project.ledger.turn(id)
    try:
        if tool := project.toolbox.find(turn.tool.name):
            arguments.check(tool, {name: value})
        else:
            schema = turn.contract.data.get("schema", {})
            arguments.check_against(turn.tool.name, schema, {name: value})
    except SegueError:
        return False
    return True
