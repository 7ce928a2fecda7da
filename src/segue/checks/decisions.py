"""Carry out a `decide`: write the chosen edits, all or none, and record what is kept."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from segue.checks import edits, lineage, memory
from segue.checks.checker import Checker, File
from segue.checks.decoding import decode
from segue.checks.finding import Finding, Output, Source, grouped
from segue.checks.kept import Kept
from segue.contract import SegueError, count
from segue.runtime.workspace import Workspace


class Settled(NamedTuple):
    output: Output
    decided: list[Finding]
    changed: list[str]


def settle(
    turn: Workspace,
    checked: Output,
    checkers: Sequence[Checker],
    chosen: Mapping[str, str],
    plan: edits.Plan,
) -> Settled:
    kept = Kept(turn)
    places = (place for each in checked.findings for place in each.places)
    sources = {each.path: Source(each.path, "", each.stored) for each in places}
    sources |= {each.path: each for each in checked.sources}
    paths = {name: turn.project.located(it.stored) for name, it in sources.items() if it.stored}
    contents = {name: lineage.as_checked(turn, path, checked) for name, path in paths.items()}
    old, encodings = {"-": checked.text or ""}, {}
    touched = {*plan.edits, *(each.path for each in checked.findings if each.id in chosen)}
    for name in touched & paths.keys():
        old[name], encodings[name] = decode(contents[name], sources[name].encoding)
    new, findings = edits.apply(old, checked.findings, chosen, plan)
    decided = [each for each in findings if each.id in chosen]
    by_path, own = grouped(findings), grouped(decided)

    writes: dict[Path, bytes | None] = {}
    changed = []
    for name, path in paths.items():
        if name in new:
            writes[path] = contents[name] = _encoded(name, new[name], encodings[name])
            changed.append(f"{turn.shown(path)}: {_changes(own[name])}")
        if own[name]:
            file = File(new.get(name, old[name]), sources[name], path)
            kept.add(path, _to_keep(checkers, file, by_path[name], own[name]))
        memory.remember(turn, sources[name], contents[name], by_path[name], checked.checkers)
    for path, (content, added) in kept.changes().items():
        writes[path] = content
        changed.append(f"{turn.shown(path)}: {added}")
    turn.write_all(writes)
    text = checked.text and new.get("-", checked.text)
    return Settled(replace(checked, findings=findings, text=text, diff=None), decided, changed)


def _encoded(name: str, text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except UnicodeError:
        raise SegueError(
            f"{name} is in {encoding}, which lacks a character that was chosen.",
            "Nothing was written. Save it as UTF-8, then check it again.",
        ) from None


def _changes(decided: list[Finding]) -> str:
    made = Counter(each.spelling for each in decided if each.chosen != each.as_is)
    facts = [
        made[True] and f"{count(made[True], 'word')} respelt",
        made[False] and f"{count(made[False], 'fix', 'fixes')} applied",
    ]
    return ", ".join(fact for fact in facts if isinstance(fact, str)) or "changed to match"


def _to_keep(
    checkers: Sequence[Checker], file: File, findings: list[Finding], decided: list[Finding]
) -> list[Finding]:
    """The findings to record as kept, so that the next check has nothing new to ask.

    Those kept as they are; and whatever a contextual checker would now question that is not still
    open, which is a word just chosen, or one that passed before the choices shifted the evidence.
    """
    keep = [each for each in decided if each.chosen == each.as_is]
    still_open = {each.span for each in findings if each.is_open or each.is_pending}
    lines = {each.line for each in decided}
    for checker in checkers:
        if checker.contextual and any(each.checker == checker.name for each in decided):
            (again,) = checker.check([file])
            keep += [
                replace(each, checker=checker.name)
                for each in again.findings
                if each.verdict != "SKIP" and each.span not in still_open
                # Nobody has looked at the lines that `--changed` left out.
                if file.source.whole or each.line in lines
            ]
    return keep
