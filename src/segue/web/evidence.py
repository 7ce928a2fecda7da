"""What a person needs to judge a turn: its arguments and files, as recorded, and what changed."""

from dataclasses import dataclass
from typing import Any

from segue.contract import count
from segue.ledger.records import Input, Turn
from segue.runtime.history.compare import diff
from segue.runtime.project import Project
from segue.runtime.values import is_number, same
from segue.web import text
from segue.web.diffs import Diff, side_by_side
from segue.web.visit import Pages, Visit

FILES = 20
MOST_CHARACTERS = 200_000
MOST_LINES = 5000


@dataclass(frozen=True)
class Argument:
    """`was` holds the last approved value, if that was another; `diff` too, if it is long."""

    name: str
    value: Any
    was: list[Any]
    diff: Diff | None
    can_bound: bool


@dataclass(frozen=True)
class File:
    """`lines` is None where there is no text to show, and `note` then says why."""

    path: str
    hash: str | None
    note: str
    lines: list[str] | None = None
    left_out: int = 0
    hidden: int = 0
    diff: Diff | None = None


@dataclass(frozen=True)
class Evidence:
    """A request's files are set against `approved`; any other turn's, against how it found them."""

    arguments: list[Argument]
    files: list[File]
    pages: Pages
    approved: Turn | None
    hidden: int


def of(visit: Visit, turn: Turn) -> Evidence:
    project = visit.project
    asks = turn.contract.decision == "approval"
    last = turn.contract.data.get("last_approved") if asks else None
    approved = project.ledger.turn(last) if last else None
    earlier = {each.path: each.sha256 for each in (approved or turn).inputs}
    inputs = [each for each in turn.inputs if not each.path.endswith("/")]
    inputs = [each for each in inputs if asks or not each.consulted]
    inputs.sort(key=lambda each: earlier.get(each.path) == each.left)
    pages = visit.pages(len(inputs), FILES)
    files = [_file(project, each, earlier.get(each.path)) for each in pages.of(inputs)]
    before = approved.args if approved else {}
    arguments = [_argument(name, value, before) for name, value in turn.args.items()]
    hidden = text.count_hidden(text.pretty(turn.args)) + sum(each.hidden for each in files)
    return Evidence(arguments, files, pages, approved, hidden)


def _argument(name: str, value: Any, before: dict[str, Any]) -> Argument:
    was = [before[name]] if name in before and not same(before[name], value) else []
    texts = [each if isinstance(each, str) else text.pretty(each) for each in (*was, value)]
    long = was and all("\n" in each for each in texts)
    return Argument(
        name, value, was, side_by_side(diff(*texts)) if long else None, is_number(value)
    )


def _file(project: Project, recorded: Input, earlier: str | None) -> File:
    path, hash = project.shown(project.located(recorded.path)), recorded.left
    if hash is None:
        return File(path, None, "deleted" if recorded.sha256 else "does not exist")
    if (content := project.ledger.find_content(hash)) is None:
        return File(path, None, "pruned from the ledger")
    note = count(len(content), "byte")
    if b"\0" in content:
        return File(path, hash, f"{note}, not text")
    whole = text.decoded(content)
    shown = "\n".join(whole[:MOST_CHARACTERS].split("\n")[:MOST_LINES])
    old = project.ledger.find_content(earlier) if earlier and earlier != hash else None
    comparable = old is not None and b"\0" not in old
    return File(
        path,
        hash,
        f"{note}, CRLF" if "\r\n" in whole else note,
        shown.replace("\r\n", "\n").removesuffix("\n").split("\n"),
        left_out=len(whole) - len(shown),
        hidden=text.count_hidden(shown.removeprefix("\ufeff")),
        diff=side_by_side(diff(text.decoded(old or b""), whole)) if comparable else None,
    )
