"""From what `decide` was given to a choice for each entry that it settles."""

from collections.abc import Mapping, Sequence
from unicodedata import normalize

from segue.checks.edits import Plan
from segue.checks.finding import Finding
from segue.contract import SegueError

_REMEDY = "Nothing was written. Correct that choice, then run the command again."


def resolve(
    findings: Sequence[Finding], choices: Mapping[str, str], threshold: float | None
) -> tuple[dict[str, str], Plan]:
    """The candidate chosen for each entry, by its id, and the edits that follow."""
    entries = {finding.id: finding for finding in findings if finding.verdict == "REVIEW"}
    chosen, plan = {}, Plan()
    for id, word in choices.items():
        if id not in entries:
            raise SegueError(f"This audit has no REVIEW entry {id!r}.", _REMEDY)
        entry, wanted = entries[id], normalize("NFC", word).lower()
        forms = [candidate.text for candidate in entry.candidates]
        form = next((each for each in forms if each.lower() == wanted), None)
        if form is None:
            raise SegueError(f"{word!r} is no candidate for {id}: {', '.join(forms)}.", _REMEDY)
        if entry.chosen not in (None, form):
            raise SegueError(
                f"{id} is already decided, as {entry.chosen!r}.",
                "Nothing was written. To take that back, undo the decide that made it: segue log",
            )
        if entry.chosen is None:
            if not plan.add(entry, form):
                raise SegueError(f"The change for {id} overlaps that of another choice.", _REMEDY)
            chosen[id] = form
    for id, entry in entries.items() if threshold is not None else ():
        p, best = entry.confidence, entry.candidates[0].text
        taken = entry.is_open and id not in chosen and p is not None and p >= (threshold or 0)
        if taken and plan.add(entry, best):
            chosen[id] = best
    return chosen, plan
