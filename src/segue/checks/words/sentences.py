"""A word's sentence is its reader's text, and no piece of the file, so it is edited apart."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from segue.checks.finding import Edit, Finding
from segue.checks.patch import edited


def with_choices(findings: Sequence[Finding], choices: Sequence[str | None]) -> Iterator[Finding]:
    """Each finding, with the spellings that were chosen in its sentence."""
    contexts = _respelt(findings, choices)
    for finding in findings:
        if contexts and finding.word and (respelt := contexts.get(finding.sentence)):
            context, growths = respelt
            grown = sum(growth for end, growth in growths if end <= finding.offset)
            offset, start = finding.offset + grown, finding.start + grown
            finding = replace(finding, context=context, offset=offset, start=start)
        yield finding


def _present(finding: Finding) -> str:
    """The word as the file has it now."""
    return finding.chosen or finding.word


def _respelt(
    findings: Sequence[Finding], choices: Sequence[str | None]
) -> dict[object, tuple[str, tuple[tuple[int, int], ...]]]:
    """Each sentence that the choices change, and the end and growth of words that change length."""
    groups: dict[object, list[int]] = defaultdict(list)
    for index, (finding, choice) in enumerate(zip(findings, choices, strict=True)):
        if finding.spelling and choice not in (None, _present(finding)):
            groups[finding.sentence].append(index)
    respelt = {}
    while groups:  # Emptied on the way, as a large file has very many.
        sentence, indexes = groups.popitem()
        pairs = [(findings[index], choices[index] or "") for index in indexes]
        edits = [
            Edit(entry.offset, entry.offset + len(_present(entry)), choice)
            for entry, choice in pairs
        ]
        growths = ((edit.end, len(edit.text) - edit.end + edit.start) for edit in edits)
        context = edited(pairs[0][0].context, edits)
        respelt[sentence] = context, tuple(growth for growth in growths if growth[1])
    return respelt
