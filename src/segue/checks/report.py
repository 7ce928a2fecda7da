"""Findings in words: few enough to read, complete enough to decide from."""

import shlex
from collections import defaultdict

from segue.checks import kinds
from segue.checks.entries import listed
from segue.checks.finding import SUPPRESSED, Finding, Output
from segue.contract import Advice, ToRun, count

ROOM = 6500
"""Characters of summary that fit the output bound beside the rest of a contract."""

_MOST_FILES = 5
_PLAINLY = {
    "unknown-kind": "no checker takes it",
    "affects-others": "not checked itself; the files that it may affect were checked",
}
_MOST_WARNINGS = 10


def again(output: Output) -> str:
    """The command that checks the same text again, and no other, as `ToRun` takes it."""
    flags = (f"--{flag}={value}".removesuffix("=") for flag, value in output.options.items())
    return command_line(output.command, output.paths, *flags)


def command_line(name: str, paths: list[str], *flags: str) -> str:
    named = [f"./{path}" if path.startswith("-") and path != "-" else path for path in paths]
    command = shlex.join([name, *flags])
    if len(" ".join(named)) > 400:
        return f"{command} PATH... (the same {len(named):,} paths)"
    return f"{command} {shlex.join(named)}"


def counted(findings: list[Finding], verb: str = "") -> str:
    """`2 words`, or with a verb `1 finding needs`."""
    counted = count(len(findings), (kinds.of_all(findings) if findings else kinds.PROBLEM).noun)
    return f"{counted} {verb}s" if verb and len(findings) == 1 else f"{counted} {verb}".strip()


def decide_instruction(turn: str, open: list[Finding]) -> list[Advice]:
    present = set(map(kinds.of, open))
    steps: list[Advice] = [ToRun("For each entry,", f"decide {turn} ID=fix or ID=keep")]
    if kinds.WORD in present:
        steps = [
            ToRun("Choose, then", f"decide {turn} ID=WORD ..."),
            "Add --accept-rest to take the first candidate of every entry that you don't name.",
        ]
    if all(finding.stops_its_tool and not finding.candidates[1:] for finding in open):
        return ["Edit the files to correct these errors, then check them again."]
    if present == {kinds.PROBLEM} and not any(finding.candidates[1:] for finding in open):
        steps = [ToRun("Edit the files and check again. To leave one,", f"decide {turn} ID=keep")]
    elif kinds.PROBLEM in present:
        steps.append("An entry with no `fix` needs an edit of yours, or `keep`.")
    if any(finding.group for finding in open):
        steps.append("A g id answers all its places; an r id overrides it.")
    if any(finding.breaks_link for finding in open):
        steps.append("Entries marked `linked` must be named: an accent there breaks a link.")
    if any(finding.held for finding in open):
        steps.append("Entries marked `held` must be named: something may depend on that text.")
    return steps


def awaiting(findings: list[Finding]) -> list[str]:
    """What is unverified in each file, or in all together if they are many."""
    facts = []
    for waiting in (
        [finding for finding in findings if finding.is_open],
        [finding for finding in findings if finding.is_pending],
    ):
        by_path: dict[str, list[Finding]] = defaultdict(list)
        for finding in waiting:
            by_path[finding.checker if finding.is_unplaced else finding.path].append(finding)
        if len(by_path) > _MOST_FILES:
            by_path = {count(len(by_path), "file"): waiting}
        for name, own in by_path.items():
            if own[0].is_open:
                facts.append(f"{name}: {counted(own, 'await')} a decision")
            else:
                facts.append(f"{name}: {count(len(own), 'fix', 'fixes')} not applied")
    return facts


def summary(findings: list[Finding], judged_right: int, room: int, several: bool) -> str:
    """With `several` checkers, what one left alone another may have read."""
    fixes = [finding for finding in findings if finding.verdict == "FIX"]
    notes = []
    for label, group in (
        ("Fixed", [finding for finding in fixes if finding.chosen]),
        ("To fix", [finding for finding in fixes if not finding.chosen]),
        ("Accepted", [finding for finding in accepted(findings) if finding.chosen != finding.word]),
    ):
        if group:
            notes.append(f"{label}: {_changes(group)}")
    skipped: dict[str, list[str]] = defaultdict(list)
    for finding in findings:
        is_noise = finding.advisory or (several and finding.rule == "foreign-file")
        if finding.verdict == "SKIP" and not is_noise:
            rule = "suppressed" if finding.reason.startswith(SUPPRESSED) else finding.rule
            rule = _PLAINLY.get(rule, rule) if several else rule
            label = f"{finding.checker}: {rule}" if several and finding.checker else rule
            is_line = finding.context_start is not None
            name = f"{finding.path}:{finding.line}" if is_line else finding.word or finding.path
            skipped[label].append(name)
    if skipped:
        groups = (f"{_some(words, 50)} ({rule})" for rule, words in skipped.items())
        notes.append(f"Left alone: {'; '.join(groups)}")
    if warnings := [finding for finding in findings if finding.advisory]:
        some = f" (the first {_MOST_WARNINGS})" if warnings[_MOST_WARNINGS:] else ""
        notes.append(f"Warnings, which their tool lets pass{some}:")
        notes += [
            f"    {found.path}:{found.line}: {found.rule}: {' '.join(found.reason.split())[:200]}"
            for found in warnings[:_MOST_WARNINGS]
        ]
    if judged_right:
        were = count(judged_right, "ambiguous word was", "ambiguous words were")
        notes.append(f"{were} judged right and not listed (--review all lists them).")
    tail = "\n".join(notes)
    entries = listed([finding for finding in findings if finding.is_open], room - len(tail))
    return f"{entries}\n\n{tail}".strip()


def accepted(findings: list[Finding]) -> list[Finding]:
    """The entries that a standing choice settled."""
    return [
        finding for finding in findings if finding.chosen and finding.accepted_above is not None
    ]


def _changes(findings: list[Finding]) -> str:
    """In one file, with their lines; and if they are few, with the ids that take them back."""
    names = [kinds.of(finding).name_of_fix(finding) for finding in findings]
    if len({finding.path for finding in findings}) > 1:
        return _some(names, 160)
    if len(findings) <= 8:
        pairs = zip(names, findings, strict=True)
        return ", ".join(
            f'"{name[:80]}" ({finding.id}, line {finding.line})' for name, finding in pairs
        )
    lines = [*dict.fromkeys(str(finding.line) for finding in findings)]
    more = f" and {len(lines) - 20:,} more" if lines[20:] else ""
    return f"{_some(names, 160)} ({'lines' if lines[1:] else 'line'} {', '.join(lines[:20])}{more})"


def _some(words: list[str], room: int) -> str:
    distinct, shown = list(dict.fromkeys(words)), list[str]()
    while len(shown) < len(distinct) and room > 0:
        shown.append(f'"{distinct[len(shown)][:80]}"')
        room -= len(shown[-1]) + 2
    rest = len(distinct) - len(shown)
    return ", ".join(shown) + (f" and {rest:,} more" if rest else "")
