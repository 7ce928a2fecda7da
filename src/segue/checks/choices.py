"""From what `decide` was given to a choice for each finding that it settles."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple
from unicodedata import normalize

from msgspec.structs import replace

from segue.checks.edits import Plan, removed_by
from segue.checks.finding import KEEP, Finding
from segue.checks.words.typed import WORD, cased, is_among, unmarked_word
from segue.contract import SegueError, ToRun


class Request(NamedTuple):
    """`choices` are among a finding's candidates, and `spelt` are any words."""

    choices: Mapping[str, str]
    spelt: Mapping[str, str]
    keep: frozenset[str]
    threshold: float | None

    @property
    def only_takes_back(self) -> bool:
        ids = [*self.choices, *self.spelt]
        return (
            self.threshold is None and bool(ids or self.keep) and all(id[:1] == "f" for id in ids)
        )


class Resolved(NamedTuple):
    """`chosen` is by id, and `accepted` counts those of them that a threshold took."""

    findings: list[Finding]
    chosen: dict[str, str]
    plan: Plan
    accepted: int
    wanted: list[Finding]
    """Entries with a `chosen` fix that is not in the plan: it may need passes of its own."""


def _refusal(cause: str) -> SegueError:
    return SegueError(
        cause, "Nothing was written. Correct that choice, then run the command again."
    )


def request(
    choices: Mapping[str, str],
    spelt: Mapping[str, str],
    keep: Sequence[str],
    threshold: float | None,
) -> Request:
    words = frozenset(normalize("NFC", word) for word in keep)
    typed = {id: normalize("NFC", word) for id, word in spelt.items()}
    for word in words:
        if word.split() != [word] or not word.isprintable():
            raise _refusal(f"{word!r} cannot be kept: give one word at a time.")
    for word in typed.values():
        if not WORD.fullmatch(word) or len(word) > 100:
            raise _refusal(f"{word!r} is not one word of letters and hyphens.")
    if twice := choices.keys() & typed.keys():
        raise _refusal(f"{min(twice)} is given twice.")
    return Request(choices, typed, words, threshold)


def resolve(
    findings: Sequence[Finding], asked: Request, respell: Callable[[Finding, str], Finding]
) -> Resolved:
    """An entry's own choice comes first, then its group's, then `keep`, then the threshold.

    `respell` gives a finding one more candidate, with the edits that it takes.
    """
    by_id = {finding.id: finding for finding in findings}
    chosen, plan = dict[str, str](), Plan()
    seen, wanted = set(), []
    for entry, word, is_free in _wishes(by_id, asked):
        if entry.id in seen:
            continue
        seen.add(entry.id)
        form = word if is_free else _candidate(entry, word)
        if entry.chosen == form:
            continue
        _check_changeable(entry, form)
        listed = form == entry.as_is or any(
            candidate.text == form for candidate in entry.candidates
        )
        if entry.places and not listed:
            raise _refusal(f"{entry.id} has other places, so it takes only one of its candidates.")
        if entry.chosen not in (None, entry.word) or not listed:
            try:
                entry = by_id[entry.id] = respell(entry, form)
            except ValueError as error:
                raise _refusal(f"{entry.id} cannot be respelt: {error}.") from None
        if form != entry.as_is and _needs_a_pass(entry):
            wanted.append(replace(entry, chosen=form))
            continue
        if not plan.add(entry, form):
            raise _refusal(f"The change for {entry.id} overlaps that of another choice.")
        chosen[entry.id] = form
    kept = [entry for entry in findings if entry.is_kept or chosen.get(entry.id) == entry.as_is]
    for entry in wanted:
        if other := removed_by(entry, entry.chosen or "", kept):
            raise SegueError(
                f"The fix for {entry.id} would also remove {other.word!r}, which is kept.",
                "Nothing was written. Edit that line yourself, or choose the same for both.",
            )
    named = len(chosen)
    for entry in findings if asked.threshold is not None else ():
        if entry.is_open and entry.id not in seen and (p := entry.confidence) is not None:
            best = entry.candidates[0].text
            if p >= (asked.threshold or 0) and plan.add(entry, best):
                chosen[entry.id] = best
    return Resolved(list(by_id.values()), chosen, plan, len(chosen) - named, wanted)


def _needs_a_pass(entry: Finding) -> bool:
    """Whether its checker must judge the file again after its fix."""
    return not (entry.spelling or entry.places or entry.path == "-")


def kept_gravely(findings: Sequence[Finding], asked: Request) -> list[Finding]:
    """The entries that a request would keep, and that only a person may."""
    wishes = dict[str, tuple[Finding, str]]()
    for entry, word, _ in _wishes({finding.id: finding for finding in findings}, asked):
        wishes.setdefault(entry.id, (entry, word))
    kept = [entry for entry, word in wishes.values() if word.lower() == KEEP and not entry.chosen]
    for entry in kept:
        _check_changeable(entry, KEEP)
    return [entry for entry in kept if entry.needs_approval]


def _wishes(by_id: dict[str, Finding], asked: Request) -> Iterator[tuple[Finding, str, bool]]:
    """Each finding with a word for it, and whether that need not be a candidate."""
    groups: dict[str, list[Finding]] = defaultdict(list)
    for other in by_id.values():
        groups[other.group] += [other] if other.group else []
    given = [
        (id, word, id in asked.spelt) for id, word in (*asked.choices.items(), *asked.spelt.items())
    ]
    for id, word, is_free in given:
        if is_free and "@" in id:
            if (unmarked := unmarked_word(by_id, id)) is None:
                raise _refusal(f"No word starts at {id}.")
            yield unmarked, word, is_free
        elif id not in groups or not id:
            yield _named(by_id, id), word, is_free
    for id, word, is_free in given:
        for finding in groups.get(id, ()):
            if finding.is_open:
                yield finding, cased(word, finding) if is_free else word, is_free
    for entry in list(by_id.values()) if asked.keep else ():
        undecided = entry.is_open or entry.verdict == "FIX" or entry.accepted_above is not None
        if undecided and is_among(entry, asked.keep):
            yield entry, entry.word, False


def _named(by_id: Mapping[str, Finding], id: str) -> Finding:
    if id not in by_id:
        raise _refusal(f"This turn has no REVIEW entry, group or FIX {id!r}.")
    if by_id[id].verdict == "SKIP":
        raise _refusal(f"{id} is a SKIP, so there is nothing to decide. {by_id[id].reason}")
    return by_id[id]


def _candidate(entry: Finding, word: str) -> str:
    forms = [*dict.fromkeys([*(candidate.text for candidate in entry.candidates), entry.as_is])]
    wanted = normalize("NFC", word).lower()
    if form := next((offered for offered in forms if offered.lower() == wanted), None):
        return form
    other = " For another spelling, use --spelt." if entry.spelling else ""
    raise _refusal(f"{word!r} is no candidate for {entry.id}: {', '.join(forms)}.{other}")


def _check_changeable(entry: Finding, form: str) -> None:
    if entry.stops_its_tool and form == entry.as_is:
        raise SegueError(
            f"{entry.id} cannot be kept: {entry.checker} stops at it, and reports no more.",
            "Nothing was written. Correct it, or suppress it as that program has you do.",
        )
    if entry.chosen is None:
        return
    by_the_check = entry.chosen == entry.candidates[0].text and (
        entry.verdict == "FIX" or entry.accepted_above is not None
    )
    if not by_the_check:
        raise SegueError(
            f"{entry.id} is already decided, as {entry.chosen!r}.",
            "Nothing was written. To take that back, undo the decide that made it.",
            ToRun("To find it,", "log"),
        )
    if not entry.spelling:
        raise SegueError(
            f"The fix {entry.id} is written, and only an undo takes back such a fix.",
            "Nothing was written. Undo the turn that made it, then run this command again.",
        )
