"""What a person needs to judge a turn: its arguments and files, as recorded, and what changed."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from segue.contract import count
from segue.ledger.records import Input, Turn
from segue.runtime.history.compare import diff
from segue.runtime.history.pick import versions
from segue.runtime.project import Project
from segue.runtime.turn import gate, precedents
from segue.runtime.turn.decisions import Approval, decisions_on, read_denial
from segue.runtime.values import is_number, same
from segue.web.paging import Pages

FILES = 20
MOST_CHARACTERS = 200_000
MOST_LINES = 5000
_MOST_BOUNDS = 12


class Baseline(NamedTuple):
    """What a turn is set against: an earlier request, or its own files as it found them.

    `changes` says in words how a request differs from the earlier one.
    """

    label: str
    id: str
    args: dict[str, Any]
    files: dict[str, str | None]
    changes: list[str]


class Earlier(NamedTuple):
    """Another value that a baseline had. Long ones come with a `diff`."""

    label: str
    value: Any
    diff: str | None


@dataclass(frozen=True)
class File:
    """`text` is None where there is none to show, and `note` then says why."""

    path: str
    hash: str | None
    note: str
    text: str | None = None
    left_out: int = 0
    diffs: dict[str, str] = field(default_factory=dict)


class Evidence:
    """`precedents` tell of earlier runs and denials of the call, by the id of their turn.

    `was` has the earlier values of each argument, and `numbers` the arguments that can be bounded.
    """

    def __init__(self, project: Project, turn: Turn, page: int) -> None:
        asks = turn.contract.decision == "approval"
        self.earlier_requests = list(_earlier_requests(project, turn)) if asks else []
        self.precedents = _precedents(project, turn) if asks else {}
        baselines = self.earlier_requests if asks else [_baseline("Before", turn, [])]
        self.was = {name: _was(name, value, baselines) for name, value in turn.args.items()}
        self.numbers = dict(islice(numbers_in(turn.args), _MOST_BOUNDS))

        files = [file for file in (turn.inputs if asks else turn.own_inputs) if not file.is_folder]
        # Those that changed come first.
        files.sort(key=lambda file: all(old.files.get(file.path) == file.left for old in baselines))
        self.pages = Pages(page, FILES, len(files))
        self.files = [_file(project, file, baselines) for file in self.pages.of(files)]

        tool = project.toolbox.find(turn.tool.name, turn.tool.kind)
        tool = tool if tool and tool.sha256 == turn.tool.sha256 else None
        self.description = tool.description if tool else ""
        self.undeclared = bool(tool and tool.declared is None)
        self.folder = project.located(turn.call.folder)
        self.versions = versions(project, turn)


def _precedents(project: Project, asked: Turn) -> dict[str, str]:
    ledger, data, found = project.ledger, asked.contract.data, {}
    # While the request waits, the same call may run under another approval.
    waits = ledger.queue.get(asked.id)
    if ran := (waits and precedents.earlier_run(ledger, asked)) or data.get("already_ran"):
        found[ran] = precedents.describe_run(ledger, ran, asked.call)
    if denial := data.get("denied") and read_denial(ledger, data["denied"]):
        found[denial.about] = f"{denial}."
    return found


def _earlier_requests(project: Project, asked: Turn) -> Iterator[Baseline]:
    ledger, data = project.ledger, asked.contract.data
    denied = data.get("denied") and read_denial(ledger, data["denied"]).about
    for label, id in (("Replaced request", data.get("replaces")), ("Denied request", denied)):
        if id and id != data.get("last_approved"):
            earlier = ledger.turn(id)
            yield _baseline(label, earlier, gate.differences(project, earlier, asked, {}))
    if id := data.get("last_approved"):
        baseline = _baseline("Last approved", ledger.turn(id), data["changes"])
        approvals = [found for found in decisions_on(ledger, id) if isinstance(found, Approval)]
        if approvals and approvals[-1].corrected:
            baseline = baseline._replace(args=approvals[-1].args, files=approvals[-1].files)
        yield baseline


def _baseline(label: str, turn: Turn, changes: list[str]) -> Baseline:
    files = {file.path: file.sha256 for file in turn.inputs}
    return Baseline(label, turn.id, turn.args, files, changes)


def numbers_in(value: Any, name: str = "") -> Iterator[tuple[str, float]]:
    """Each with its dotted name."""
    if is_number(value):
        yield name.removeprefix("."), value
    elif isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from numbers_in(member, f"{name}.{key}")


def _was(name: str, value: Any, baselines: list[Baseline]) -> list[Earlier]:
    was, most_breaks = [], 0 if isinstance(value, str) else 8
    for baseline in baselines:
        if name in baseline.args and not same(before := baseline.args[name], value):
            texts = _as_text(before), _as_text(value)
            long = all(text.count("\n") > most_breaks for text in texts)
            was.append(Earlier(baseline.label, before, diff(*texts) if long else None))
    return was


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)


def _file(project: Project, recorded: Input, baselines: list[Baseline]) -> File:
    path, hash = project.shown_stored(recorded.path), recorded.left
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
    diffs = {}
    for baseline in baselines:
        earlier = baseline.files.get(recorded.path)
        old = project.ledger.find_content(earlier) if earlier and earlier != hash else None
        if old is not None and b"\0" not in old:
            diffs[baseline.label] = diff(old.decode(errors="surrogateescape"), whole)
    if "\r\n" in whole:
        note += ", CRLF"
    return File(path, hash, note, shown, len(whole) - len(shown), diffs)
