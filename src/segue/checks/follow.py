"""Find a check's entries again, under their old ids, in files that have changed since."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence, Set

from msgspec.structs import replace

from segue.checks.checker import Checker
from segue.checks.choices import Request
from segue.checks.finding import JUDGED_RIGHT, RULES, Finding, Output
from segue.checks.kept import identity
from segue.checks.questions import neighbours
from segue.checks.sweep import Options, Sweep
from segue.checks.words.typed import is_among
from segue.runtime.files.workspace import Workspace


def released(
    turn: Workspace, output: Output, checkers: Sequence[Checker], asked: Request
) -> Output:
    """An output of the first release, whose one checker is still the first, in today's form."""
    name = checkers[0].name
    findings = [replace(finding, checker=name) for finding in output.findings]
    output = replace(
        output, findings=findings, checkers={checker.name: checker.code for checker in checkers}
    )
    return follow(turn, output, checkers, {source.stored for source in output.sources}, asked)


def follow(
    turn: Workspace,
    output: Output,
    checkers: Sequence[Checker],
    moved: Set[str | None],
    asked: Request,
) -> Output:
    """`moved` has the files' stored paths. Nobody has read what is new in them, so it is left."""
    tied = {
        finding.path
        for finding in output.findings
        if any(place.stored in moved for place in finding.places)
    }
    again = [source for source in output.sources if source.stored in moved or source.path in tied]
    sweep = Sweep(turn, checkers, Options(write=False, review_all=True))
    now = sweep.over_sources(again, output.text or "")
    paths = {source.path for source in again}

    def is_sought(finding: Finding) -> bool:
        """A written FIX is there again only after an undo, or a hook's rollback."""
        named = (
            finding.id in asked.choices
            or finding.id in asked.spelt
            or is_among(finding, asked.keep)
        )
        return finding.is_open or finding.is_pending or (finding.verdict == "FIX" and named)

    old = [finding for finding in output.findings if finding.path in paths and is_sought(finding)]
    new = {finding.id: finding for finding in now.findings if finding.verdict != "SKIP"}
    found = _matched(old, new, identity, only_unique=False)
    rest = [finding for finding in old if finding.id not in found and finding.chosen is None]
    found |= _matched(
        rest, new, lambda finding: (finding.word, neighbours(finding)), only_unique=True
    )
    findings = [
        _carried(finding, found.get(finding.id)) if finding.path in paths else finding
        for finding in output.findings
    ]
    left = [
        *(finding for finding in new.values() if finding.rule != JUDGED_RIGHT),
        *(finding for finding in now.findings if finding.verdict == "SKIP"),
    ]
    first = len(findings) + 1  # Past any id in use.
    findings += [_left(replace(finding, id=f"s{n}")) for n, finding in enumerate(left, first)]
    seen = {source.path: replace(source, whole=False) for source in now.sources}
    sources = [
        seen.get(source.path, source)
        for source in output.sources
        if source.path in seen or source.path not in paths
    ]
    return replace(output, findings=findings, sources=sources)


def _matched(
    old: list[Finding],
    new: dict[str, Finding],
    key: Callable[[Finding], Hashable],
    only_unique: bool,
) -> dict[str, Finding]:
    """Today's finding for each old id, in reading order. What is matched leaves `new`."""

    def by_key(findings: Sequence[Finding]) -> dict[Hashable, deque[Finding]]:
        keyed: dict[Hashable, deque[Finding]] = defaultdict(deque)
        for finding in findings:
            # A fix that is no longer the one that was shown is not the same finding.
            diffs = tuple(candidate.diff for candidate in finding.candidates if candidate.diff)
            keyed[finding.path, finding.checker, finding.subject, diffs, key(finding)].append(
                finding
            )
        return keyed

    present, pairs = by_key([*new.values()]), dict[str, Finding]()
    for name, earlier in by_key(old).items():
        if not only_unique or len(earlier) == len(present[name]) == 1:
            pairs |= {
                was.id: new.pop(now.id) for was, now in zip(earlier, present[name], strict=False)
            }
    return pairs


def _carried(old: Finding, new: Finding | None) -> Finding:
    if new is None:
        return replace(_left(old) if old.chosen is None else old, span=None)
    if new.is_held and not old.is_held:
        return replace(new, id=old.id)
    # The recommendation is the one that was shown; the edits are today's.
    edits = {candidate.text: candidate.edits for candidate in new.candidates}
    plain = not any(edits.values())
    candidates = tuple(
        replace(candidate, edits=edits.get(candidate.text))
        for candidate in old.candidates
        if plain or candidate.text in edits or candidate.text == old.as_is
    )
    shown = replace(new, verdict=old.verdict, rule=old.rule, reason=old.reason)
    return replace(shown, id=old.id, group=old.group, candidates=candidates or new.candidates)


def _left(finding: Finding) -> Finding:
    if finding.verdict == "SKIP":
        return finding
    skip = replace(finding, verdict="SKIP", rule="edited", reason=RULES["edited"])
    return replace(skip, candidates=(), group="", places=())
