"""Carry out a `decide`: write the chosen edits, all or none, and record what is kept."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from segue.checks import edits, kinds, memory, recheck
from segue.checks.checker import Checker, Job
from segue.checks.choices import Request, resolve
from segue.checks.decoding import decode, decode_any
from segue.checks.effects import Effects
from segue.checks.file import File
from segue.checks.finding import Finding, Output, grouped
from segue.checks.kept import Kept
from segue.checks.words.typed import is_among
from segue.checks.working_copy import Ranges
from segue.contract import SegueError, count
from segue.runtime.files.workspace import Workspace


class Settled(NamedTuple):
    """`accepted` counts those of `decided` that a threshold took."""

    output: Output
    decided: list[Finding]
    accepted: int
    changed: list[str]


Speller = Callable[[File], Callable[[Finding, str], Finding]]
"""Gives a word of a file one more candidate, with its edits. It may raise ValueError."""


def settle(
    turn: Workspace, checked: Output, checkers: Sequence[Checker], asked: Request, spell: Speller
) -> Settled:
    """The turn has read the files, and `checked` describes them."""
    kept, sources = Kept(turn), {source.path: source for source in checked.files()}
    paths = {
        name: turn.project.located(source.stored)
        for name, source in sources.items()
        if source.stored
    }

    @cache
    def file(name: str) -> File:
        source, path = sources[name], paths.get(name)
        if path is None:
            return File(checked.text or "", source)
        content = turn.read(path) or b""
        text, encoding = decode(content, source.encoding) if source.format else decode_any(content)
        return File(text, replace(source, encoding=encoding), path)

    @cache
    def speller(name: str) -> Callable[[Finding, str], Finding]:
        return spell(file(name))

    def respell(finding: Finding, word: str) -> Finding:
        if not finding.spelling or finding.path not in sources:
            raise ValueError("it is not a word in a file that was checked")
        return speller(finding.path)(finding, word)

    findings, chosen, plan, accepted, wanted = resolve(checked.findings, asked, respell)
    old = {name: file(name).text for name in plan.edits}
    new, findings = edits.apply(old, findings, chosen, plan)
    decided = [finding for finding in findings if finding.id in chosen]
    by_path, own = grouped(findings), grouped(decided)

    after = {
        name: File(new.get(name, file(name).text), file(name).source, path)
        for name, path in paths.items()
        if name in new or own[name] or any(finding.path == name for finding in wanted)
    }
    for name, edited in after.items():
        keep = _to_keep(turn, checkers, edited, by_path[name], own[name])
        kept.add(edited, (finding for finding in keep if not is_among(finding, asked.keep)))
    kept.add_words([*paths.values()] or [None], asked.keep)

    to_fix = {*new, *(finding.path for finding in wanted)}
    pairs = {name: (file(name), edited) for name, edited in after.items() if name in to_fix}
    copies = recheck.copies_of(findings, wanted, pairs, checkers, partial(_lines, turn, checked))
    if to_fix:
        names, affected = {path: name for name, path in paths.items()}, {}
        fixed = [paths[name] for name in sorted(to_fix & paths.keys())]
        for other in Effects(turn, checkers, None).affected(fixed, [], copies):
            source, path = other.now.file.source, other.now.file.path or Path()
            name = names.get(path, source.path)
            sources.setdefault(name, source)
            paths[name], affected[name] = path, other.checkers
        copies += recheck.bystanders(
            findings, copies, checkers, affected, lambda name: after.get(name) or file(name)
        )
    if copies:
        earlier = {finding.id for finding in findings if finding.chosen} - chosen.keys()
        findings = recheck.recheck(
            turn, replace(checked, findings=findings), checkers, kept, copies
        )
        new |= {copy.now.file.source.path: copy.now.file.text for copy in copies if copy.is_changed}
        for copy in copies:  # A checker of the whole project may have brought in more files.
            source = copy.now.file.source
            judged = source.checkers | copy.judged()
            sources[source.path] = replace(sources.get(source.path, source), checkers=judged)
            if copy.now.file.path:
                paths[source.path] = copy.now.file.path
        listed = {source.path for source in checked.sources}
        listed |= {copy.now.file.source.path for copy in copies}
        checked = replace(checked, sources=[sources[name] for name in sources if name in listed])
        made = [finding for finding in findings if finding.chosen and finding.id not in earlier]
        named = {*chosen, *(finding.id for finding in wanted)}
        decided = [finding for finding in made if finding.id in named]
        by_path, own = grouped(findings), grouped(made)

    writes: dict[Path, bytes | None] = {}
    changed = []
    for name in (path for path in paths if path in new):
        writes[paths[name]] = _encoded(name, new[name], file(name).source.encoding)
        changed.append(f"{turn.shown(paths[name])}: {_changes(own[name])}")
    changed += kept.write(writes, kinds.of_all(decided).noun)
    for name in paths:
        memory.remember(turn, sources[name], by_path[name], checkers)
    text = checked.text and new.get("-", checked.text)
    output = replace(checked, findings=findings, text=text, diff=None)
    return Settled(output, decided, accepted, changed)


def _lines(turn: Workspace, checked: Output, file: File) -> Ranges | None:
    """Those to which `--changed` limits a file."""
    if not (revision := checked.options.get("changed")) or not file.path:
        return None
    from segue.checks.base import Base  # Most decisions need no git.

    with Base(turn.project, revision) as base:
        changed = turn.observe(f"changed:{revision}", base.lines)
    lines: Ranges | None = changed.get(os.path.realpath(file.path))
    return lines


def _encoded(name: str, text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except UnicodeError:
        raise SegueError(
            f"{name} is in {encoding}, which lacks a character that was chosen.",
            "Nothing was written. Save it as UTF-8, then check it again.",
        ) from None


def _changes(decided: list[Finding]) -> str:
    back = sum(finding.is_taken_back for finding in decided)
    made = Counter(kinds.of(finding) for finding in decided if finding.chosen != finding.as_is)
    facts = [count(made[kind], *kind.chosen) for kind in (kinds.WORD, kinds.PROBLEM) if made[kind]]
    facts += [f"{count(back, 'fix', 'fixes')} taken back"] if back else []
    return ", ".join(facts) or "changed to match"


def _to_keep(
    turn: Workspace,
    checkers: Sequence[Checker],
    file: File,
    findings: list[Finding],
    decided: list[Finding],
) -> list[Finding]:
    """The findings to record as kept, so that the next check has nothing new to ask.

    Those kept as they are; and whatever a checker of words would now question that is not still
    open, which is a word just chosen, or one that passed before the choices shifted the evidence.
    """
    keep = [finding for finding in decided if finding.chosen == finding.as_is]
    # A SKIP that this check does not know of comes from a guard, or from the kept words.
    others = {finding.span for finding in findings if finding.chosen is None}
    lines = {finding.line for finding in decided}
    for checker in checkers:
        if checker.reads == "words" and any(finding.checker == checker.name for finding in decided):
            (again,) = checker.check(Job([file], turn))
            keep += [
                replace(finding, checker=checker.name)
                for finding in again.findings
                if finding.verdict != "SKIP" and finding.span not in others
                # Nobody has looked at the lines that `--changed` left out.
                if file.source.whole or finding.line in lines
            ]
    return keep
