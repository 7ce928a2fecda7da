"""Whether what a turn rests on still holds."""

from collections.abc import Mapping

from segue.contract import Advice, SegueError
from segue.ledger.records import Basis, Call, Code, Input, Turn, digest
from segue.runtime.files import siblings
from segue.runtime.project import Project
from segue.runtime.system import disk, patterns


def superseded_key(turn: str) -> str:
    return f"superseded:{turn}"


def resting_key(turn: str) -> str:
    return f"resting:{turn}"


def present_hash(project: Project, stored: str) -> str | None:
    path, is_folder = project.located(stored), stored.endswith("/")
    if not (is_folder and patterns.is_pattern(path)):
        return disk.fingerprint(path, is_folder)
    try:
        return None if (names := patterns.listing(path)) is None else digest(names)
    except OSError:
        return "unreadable"


def why_stale(
    project: Project,
    turn: Turn,
    seen: Mapping[str, str | None] | None = None,
    spare_created: bool = False,
    successor: Call | None = None,
) -> list[str]:
    """What has changed since `turn`; nothing, if it is fresh.

    `seen` gives hashes to judge in place of the disk's. With `spare_created`, an edit to a file
    that the run created and has not read since is no reason. `successor` is the call that is about
    to continue from `turn`. Its own interrupted edits are no reason, nor are some edits by the
    steps that run beside either.
    """
    reasons = []
    if pick := project.ledger.note(superseded_key(turn.id)):
        reasons.append(f"turn {pick} picked another version of what it rests on")
    for name, code in turn.basis.tools.items():
        tool = project.toolbox.find(name, code.kind)
        # A server may be away for a while, or out of this process's reach.
        if tool is None and code.kind not in ("program", "server"):
            reasons.append(f"the tool {name} is gone")
        elif tool and tool.sha256 != code.sha256:
            reasons.append(f"the code of {name} changed")
    spared = set(turn.basis.created) if spare_created else ()
    changed, own = {}, successor.interrupted if successor else {}
    for stored, then in turn.basis.files.items():
        now = seen[stored] if seen and stored in seen else present_hash(project, stored)
        if now != then and stored not in spared and (stored, now) not in own.items():
            changed[stored] = now
    if changed and (forks := (successor or turn.call).forks + turn.call.forks):
        harmless = siblings.harmless_edits(project.ledger, turn, forks, changed)
        changed = {stored: now for stored, now in changed.items() if stored not in harmless}
    for stored, now in changed.items():
        how = "is gone" if now is None else "changed" if turn.basis.files[stored] else "appeared"
        reasons.append(f"{project.shown_stored(stored)} {how}")
    return reasons


def stale(turn: Turn, reasons: list[str], *remedy: Advice) -> SegueError:
    """The refusal to act on a stale turn."""
    more = f", and {len(reasons) - 5} more" if len(reasons) > 5 else ""
    return SegueError(
        f"Turn {turn.id} is stale: {'; '.join(reasons[:5])}{more}.",
        *remedy,
        result="blocked",
        data={"stale": reasons},
    )


def merged(project: Project, turns: list[Turn]) -> Basis:
    """What several turns rest on together. If one of them edited a file, its version counts."""
    if len(turns) == 1:
        return turns[0].basis
    hashes: dict[str, str | None] = {}
    for turn in turns:
        for stored, hash in turn.basis.files.items():
            if hashes.setdefault(stored, hash) != hash and present_hash(project, stored) == hash:
                hashes[stored] = hash
    read = {path for turn in turns for path in turn.basis.files.keys() - {*turn.basis.created}}
    tools = {name: code for turn in turns for name, code in turn.basis.tools.items()}
    return Basis(hashes, tools, sorted(hashes.keys() - read))


def extend(earlier: Basis, tool: Code, inputs: list[Input]) -> Basis:
    """The basis of a turn that rests on `earlier`."""
    own = [file for file in inputs if not file.consulted]
    read = {file.path for file in own if file.sha256}
    created = {*earlier.created, *(file.path for file in own if file.left)} - read
    return Basis(
        files={**earlier.files, **{file.path: file.left for file in own}},
        tools=earlier.tools if tool.kind == "runtime" else {**earlier.tools, tool.name: tool},
        created=sorted(created),
    )
