"""Findings in words: few enough to read, complete enough to decide from."""

import shlex
from collections import Counter, defaultdict

from segue.checks.finding import Finding, Output, grouped
from segue.contract import count

ROOM = 6500
"""Characters of summary that fit the output bound beside the rest of a contract."""

_WINDOWS = (40, 8, 5, 3)
_MOST_SENTENCES = 2000


def again(output: Output) -> str:
    """The command that checks the same text again, and no other."""
    flags = (f"--{flag}={value}".removesuffix("=") for flag, value in output.options.items())
    return command_line(output.command, output.paths, *flags)


def command_line(name: str, paths: list[str], *flags: str) -> str:
    named = [f"./{path}" if path.startswith("-") and path != "-" else path for path in paths]
    command = shlex.join(["segue", name, *flags])
    if len(" ".join(named)) > 400:
        return f"{command} PATH... (the same {len(named):,} paths)"
    return f"{command} {shlex.join(named)}"


def counted(findings: list[Finding], verb: str = "") -> str:
    """`2 words`, or with a verb `1 finding needs`."""
    noun = "word" if all(each.spelling for each in findings) else "finding"
    return f"{count(len(findings), noun)} {verb}{'s' * bool(verb and len(findings) == 1)}".strip()


def decide_instruction(turn: str, open: list[Finding]) -> str:
    instruction = (
        f"Choose a form for each entry, then run: segue decide {turn} ID=WORD ... "
        "Add --accept-rest to take the first candidate of every entry that you don't name."
    )
    if any(each.breaks_link for each in open):
        instruction += " Entries marked `linked` must be named: an accent there breaks a link."
    return instruction


def awaiting(findings: list[Finding]) -> list[str]:
    """What is unverified in each file."""
    open = grouped(each for each in findings if each.is_open)
    pending = Counter(each.path for each in findings if each.is_pending)
    facts = [f"{path}: {counted(entries, 'await')} a decision" for path, entries in open.items()]
    return facts + [
        f"{path}: {count(n, 'fix', 'fixes')} not applied" for path, n in pending.items()
    ]


def summary(findings: list[Finding], judged_right: int, room: int) -> str:
    fixes = [each for each in findings if each.verdict == "FIX"]
    notes = []
    for label, group in (
        ("Fixed", [each for each in fixes if each.chosen]),
        ("To fix", [each for each in fixes if not each.chosen]),
    ):
        if group:
            names = [each.candidates[0].text if each.spelling else each.rule for each in group]
            notes.append(f"{label}: {_some(names, 160)}")
    skipped: dict[str, list[str]] = defaultdict(list)
    for each in findings:
        if each.verdict == "SKIP":
            skipped[each.rule].append(each.word or each.path)
    if skipped:
        groups = (f"{_some(words, 50)} ({rule})" for rule, words in skipped.items())
        notes.append(f"Left alone: {'; '.join(groups)}")
    if judged_right:
        were = count(judged_right, "ambiguous word was", "ambiguous words were")
        notes.append(f"{were} judged right and not listed (--review all lists them).")
    tail = "\n".join(notes)
    listed = entries([each for each in findings if each.is_open], room - len(tail))
    return f"{listed}\n\n{tail}".strip()


def _some(words: list[str], room: int) -> str:
    distinct, shown = list(dict.fromkeys(words)), list[str]()
    while len(shown) < len(distinct) and room > 0:
        shown.append(f'"{distinct[len(shown)][:80]}"')
        room -= len(shown[-1]) + 2
    rest = len(distinct) - len(shown)
    return ", ".join(shown) + (f" and {rest:,} more" if rest else "")


def by_sentence(open: list[Finding]) -> list[list[Finding]]:
    """Entries grouped by sentence, the sentence with the least certain entry first."""
    groups: dict[object, list[Finding]] = defaultdict(list)
    for each in open:
        groups[each.sentence].append(each)
    return sorted(groups.values(), key=lambda group: min(each.candidates[0].p for each in group))


def entries(open: list[Finding], room: int) -> str:
    """Each sentence once, its entries in place, with as many words around them as fit."""
    if not open:
        return ""
    groups = by_sentence(open)
    paths = {each.path for each in open}
    heading = f"To decide{f' in {open[0].path}, by line' if len(paths) == 1 else ''}"
    for window in _WINDOWS:
        lines = [f"{heading}, least certain first:", ""]
        for group in groups[:_MOST_SENTENCES]:
            where = group[0].line if len(paths) == 1 else f"{group[0].path}:{group[0].line}"
            lines.append(f"    {where}: {_sentence(group, window)}")
        if len(groups) > _MOST_SENTENCES:
            lines += ["", f"The artifact has {len(groups) - _MOST_SENTENCES:,} more sentences."]
        text = "\n".join(lines)
        if len(text) + text.count("\n") + text.count('"') <= room:
            break
    return text


def _problem(finding: Finding) -> str:
    """An entry that is not about a spelling: its rule, its line, and what each fix would do."""
    choices = " | ".join(each.text for each in finding.candidates)
    diffs = [line for each in finding.candidates for line in each.diff.splitlines()[:8]]
    head = f"[{finding.id} {choices}] {finding.rule}: {' '.join(finding.reason.split())}"
    return "\n        ".join([head, *(diffs or finding.context.strip().splitlines()[:1])])


def _sentence(group: list[Finding], window: int) -> str:
    if not group[0].spelling:
        return _problem(group[0])
    context, parts, done = group[0].context, list[str](), 0
    for each in group:
        parts += _trimmed(context[done : each.offset], window if done else 0, window), _entry(each)
        done = each.offset + len(each.word)
    return ("".join(parts) + _trimmed(context[done:], window, 0)).strip()


def _trimmed(text: str, head: int, tail: int) -> str:
    """`text` with only so many words at each end."""
    words = text.split(" ")
    head, tail = head and head + 1, tail and tail + 1  # The split yields a stub at a cut end.
    if len(words) <= head + tail + 1:
        return text
    return " ".join([*words[:head], "…", *words[len(words) - tail :]])


def _entry(finding: Finding) -> str:
    """`[r1 esta → está 92%]` recommends a change; `[r2 esta 70% | está]` recommends none."""
    best, *others = finding.candidates
    typed = "" if best.text == finding.word else f"{finding.word} → "
    rest = "".join(f" | {each.text}" for each in others if each.text != finding.word)
    linked = ", linked" * finding.breaks_link
    return f"[{finding.id} {typed}{best.text} {min(int(best.p * 100), 99)}%{rest}{linked}]"
