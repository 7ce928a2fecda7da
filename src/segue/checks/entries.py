"""Open entries in words: enough of each sentence to decide from, and no more."""

import posixpath
from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import replace

from segue.checks.finding import Finding
from segue.checks.questions import questions

_TERSE = 3, 2, 1
_WINDOWS = (7, 4, 2), (4, 3, 2), _TERSE
"""Words shown on each side of an entry that is doubtful, likely, or nearly sure. The first that
fits is used. A terse list of several files does not say where its nearly sure entries are."""
_MOST_LINES = 2000
_MORE = "\n        "


def listed(open: list[Finding], room: int) -> str:
    """A line for each group, and for each sentence with other entries; the least certain first."""
    if not open:
        return ""
    rows: dict[object, list[Finding]] = defaultdict(list)
    for members in questions(open):
        rows[members[0].group if members[1:] else members[0].sentence] += members
    ordered = sorted(rows.items(), key=lambda row: min(map(_certainty, row[1])))
    paths = {finding.path for finding in open}
    folder = posixpath.commonprefix([*paths]).rpartition("/")[0]

    def where(finding: Finding) -> str:
        name = finding.path.removeprefix(f"{folder}/") if folder else finding.path
        return f"{name}:{finding.line}" if len(paths) > 1 else str(finding.line)

    scope = f" in {open[0].path}, by line" if len(paths) == 1 else f" in {folder}/" * bool(folder)
    for windows in _WINDOWS:
        legend = " (99% if not given)" * (windows == _TERSE)
        lines = [f"To decide{scope}, least certain first{legend}:", ""]
        for key, members in ordered[:_MOST_LINES]:
            if isinstance(key, str):
                lines.append(f"    {_group(members, windows, where, len(paths) == 1)}")
            elif windows == _TERSE and len(paths) > 1 and min(map(_certainty, members)) >= 0.99:
                lines.append(f"    {_sentence(members, windows).strip('… ')}")
            elif members[0].span is None and not members[0].spelling:
                lines.append(f"    {_sentence(members, windows)}")
            else:
                lines.append(f"    {where(members[0])}: {_sentence(members, windows)}")
        if len(ordered) > _MOST_LINES:
            lines += ["", f"The artifact has {len(ordered) - _MOST_LINES:,} more."]
        text = "\n".join(lines)
        if len(text) + text.count("\n") + text.count('"') <= room:
            break
    return text


def _certainty(finding: Finding) -> float:
    return 0.0 if finding.is_held else finding.candidates[0].p


def _window(finding: Finding, windows: tuple[int, ...]) -> int:
    return windows[(_certainty(finding) >= 0.9) + (_certainty(finding) >= 0.99)]


def _group(
    members: list[Finding],
    windows: tuple[int, ...],
    where: Callable[[Finding], str],
    one_file: bool,
) -> str:
    """Its least certain members are shown, since an exception would be among them."""
    ranked = sorted(members, key=_certainty)
    plain = next((finding for finding in members if finding.word.islower()), ranked[0])
    best, *others = plain.candidates
    shown = replace(plain, candidates=(replace(best, p=_certainty(ranked[0])), *others))
    head = _choice(shown, plain.group, windows == _TERSE, f", {len(members):,} places")
    if not ranked[0].spelling:
        some = (f"{finding.id} {where(finding)}: {_problem(finding)}" for finding in ranked[:3])
        return _MORE.join([f"{head} {ranked[0].rule}", *some])
    examples: dict[str, str] = {}
    for finding in ranked[:50]:
        window, end = _window(finding, windows), finding.offset + len(finding.word)
        before = " ".join(finding.context[: finding.offset].split(" ")[-window - 1 :])
        after = " ".join(finding.context[end:].split(" ")[: window + 1])
        text = f"{before}{'_' if windows == _TERSE else finding.word}{after}".strip()
        examples.setdefault(text, f"{f'{finding.line}: ' * one_file}{text} ({finding.id})")
        if len(examples) == (2 if _certainty(ranked[0]) >= 0.9 else 3):
            break
    return f"{head} {'; '.join(examples.values())}"


def _problem(finding: Finding) -> str:
    """For an entry that is not about a spelling: why, and what each fix would do."""
    diffs = [line for candidate in finding.candidates for line in candidate.diff.splitlines()[:8]]
    shown = diffs or finding.context.strip().splitlines()[: 1 if finding.span else None]
    return f"{_MORE}  ".join([" ".join(finding.reason.split()), *shown])


def _sentence(members: list[Finding], windows: tuple[int, ...]) -> str:
    if not (first := members[0]).spelling:
        text = f"{_choice(first, first.id)} {first.rule}: {_problem(first)}"
    else:
        parts, done, head = list[str](), 0, 0
        for finding in members:
            between = _trimmed(
                first.context[done : finding.offset], head, _window(finding, windows)
            )
            parts += between, _choice(finding, finding.id, windows == _TERSE)
            done, head = finding.offset + len(finding.word), _window(finding, windows)
        text = ("".join(parts) + _trimmed(first.context[done:], head, 0)).strip()
    for entry in members:
        if entry.places:
            names = ", ".join(f"{place.path}:{place.line}" for place in entry.places[:10])
            more = f" and {len(entry.places) - 10:,} more" * (len(entry.places) > 10)
            text += f"{_MORE}{entry.id} changes these too, or none: {names}{more}"
    return text


def _trimmed(text: str, head: int, tail: int) -> str:
    """`text` with only so many words at each end."""
    words = text.split(" ")
    head, tail = head and head + 1, tail and tail + 1  # The split yields a stub at a cut end.
    if len(words) <= head + tail + 1:
        return text
    return " ".join([*words[:head], "…", *words[len(words) - tail :]])


def _choice(finding: Finding, id: str, terse: bool = False, note: str = "") -> str:
    """`[r1 old → new 92%]` recommends a change; `[r2 old 70% | new]` recommends none."""
    note += ", linked" if finding.breaks_link else ", held" * finding.held
    best, *others = finding.candidates
    if not finding.spelling:
        names = [candidate.text for candidate in finding.candidates]
        offered = " | ".join(names[:-1] if finding.stops_its_tool else names)
        return f"[{id} {offered or 'needs an edit'}{note}]"
    typed = "" if best.text == finding.word else f"{finding.word} → "
    rest = "".join(f" | {candidate.text}" for candidate in others if candidate.text != finding.word)
    odds = "" if terse and best.p >= 0.99 else f" {min(int(best.p * 100), 99)}%"
    return f"[{id} {typed}{best.text}{odds}{rest}{note}]"
