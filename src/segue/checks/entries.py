"""Open entries as a list that fits the room it has."""

import posixpath
from collections import defaultdict

from segue.checks import kinds
from segue.checks.finding import Finding
from segue.checks.questions import questions
from segue.checks.rows import MORE, Layout, certainty

_WINDOWS = (7, 4, 2), (4, 3, 2), (3, 2, 1)
"""For `Layout`. The first that fits is used, and the last is terse."""
_MOST_LINES = 2000


def listed(open: list[Finding], room: int) -> str:
    """A line for each group, and for each sentence with other entries; the least certain first."""
    if not open:
        return ""
    rows: dict[object, list[Finding]] = defaultdict(list)
    for members in questions(open):
        rows[members[0].group if members[1:] else members[0].sentence] += members
    ordered = sorted(rows.items(), key=lambda row: min(map(certainty, row[1])))
    paths = {finding.path for finding in open}
    if any(finding.is_unplaced for finding in open):
        paths = set()  # No heading may put a whole run's failure in one file.
    folder, is_one_file = posixpath.commonprefix([*paths]).rpartition("/")[0], len(paths) == 1

    def where(finding: Finding) -> str:
        if finding.is_unplaced:
            return finding.checker
        name = finding.path.removeprefix(f"{folder}/") if folder else finding.path
        return str(finding.line) if is_one_file else f"{name}:{finding.line}"

    scope = f" in {min(paths)}, by line" if is_one_file else folder and f" in {folder}/"
    for windows in _WINDOWS:
        layout = Layout(where, is_one_file, windows, is_terse=windows == _WINDOWS[-1])
        legend = " (99% if not given)" if layout.is_terse else ""
        lines = [f"To decide{scope}, least certain first{legend}:", ""]
        for key, members in ordered[:_MOST_LINES]:
            kind = kinds.of(members[0])
            if isinstance(key, str):
                lines.append(f"    {kind.group_row(members, layout)}")
            else:
                tied = (_places(entry) for entry in members if entry.places)
                lines.append(MORE.join([f"    {kind.row(members, layout)}", *tied]))
        if len(ordered) > _MOST_LINES:
            lines += ["", f"The artifact has {len(ordered) - _MOST_LINES:,} more."]
        text = "\n".join(lines)
        if len(text) + text.count("\n") + text.count('"') <= room:
            break
    return text


def _places(entry: Finding) -> str:
    names = ", ".join(f"{place.path}:{place.line}" for place in entry.places[:10])
    more = f" and {len(entry.places) - 10:,} more" if entry.places[10:] else ""
    return f"{entry.id} changes these too, or none: {names}{more}"
