"""One question for what one answer settles: like entries share a group."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import count

from msgspec.structs import replace

from segue.checks.finding import Finding
from segue.checks.kept import unmarked

_TOKEN = re.compile(r"\w+|\S")


def neighbours(finding: Finding) -> tuple[str, str]:
    """The word or sign before a finding and that after it, without diacritics or capitals."""
    start, end = finding.offset, finding.offset + len(finding.word)
    before = _TOKEN.findall(finding.context[max(0, start - 40) : start])[-1:]
    after = _TOKEN.findall(finding.context[end : end + 40])[:1]
    return unmarked("".join(before)).lower(), unmarked("".join(after)).lower()


def with_groups(findings: Sequence[Finding]) -> list[Finding]:
    """Give each set of like entries an id: g1, g2 and so on.

    An entry that is held back is never in one: it must be read, and chosen by its own id.
    """
    members: dict[Hashable, list[str]] = defaultdict(list)
    for entry in findings:
        if entry.is_open and not entry.is_held:
            what, best = entry.subject.lower(), entry.candidates[0].text.lower()
            members[entry.checker, what, best, entry.group].append(entry.id)
    numbers = count(1)
    named = ((f"g{next(numbers)}", ids) for ids in members.values() if ids[1:])
    groups = {id: group for group, ids in named for id in ids}
    return [
        replace(entry, group=groups.get(entry.id, ""))
        if entry.group or entry.id in groups
        else entry
        for entry in findings
    ]


def questions(open: Iterable[Finding]) -> list[list[Finding]]:
    """Open entries, by the answer that settles them."""
    found = defaultdict(list)
    for finding in open:
        found[finding.group or finding.id].append(finding)
    return list(found.values())
