"""Find a check's entries again, under their old ids, in files that have changed since."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence, Set

from msgspec.structs import replace

from segue.checks.checker import Checker
from segue.checks.choices import Request
from segue.checks.finding import JUDGED_RIGHT, RULES, Finding, Output
from segue.checks.kept import identity, is_among
from segue.checks.questions import neighbours
from segue.checks.sweep import Options, Sweep
from segue.runtime.files.workspace import Workspace


def released(
    turn: Workspace, output: Output, checkers: Sequence[Checker], asked: Request
) -> Output:
    """An output of the first release, whose one checker is still the first, in today's form."""
    name = checkers[0].name
    findings = [replace(each, checker=name) for each in output.findings]
    output = replace(output, findings=findings, checkers={it.name: it.code for it in checkers})
    return follow(turn, output, checkers, {each.stored for each in output.sources}, asked)


def follow(
    turn: Workspace,
    output: Output,
    checkers: Sequence[Checker],
    moved: Set[str | None],
    asked: Request,
) -> Output:
    """`moved` has the files' stored paths. Nobody has read what is new in them, so it is left."""
    tied = {it.path for it in output.findings if any(each.stored in moved for each in it.places)}
    again = [each for each in output.sources if each.stored in moved or each.path in tied]
    sweep = Sweep(turn, checkers, Options(write=False, review_all=True))
    now = sweep.over_sources(again, output.text or "")
    paths = {each.path for each in again}

    def is_sought(each: Finding) -> bool:
        """A written FIX is there again only after an undo, or a hook's rollback."""
        named = each.id in asked.choices or each.id in asked.spelt or is_among(each, asked.keep)
        return each.is_open or each.is_pending or (each.verdict == "FIX" and named)

    old = [each for each in output.findings if each.path in paths and is_sought(each)]
    new = {each.id: each for each in now.findings if each.verdict != "SKIP"}
    found = _matched(old, new, identity, only_unique=False)
    rest = [each for each in old if each.id not in found and each.chosen is None]
    found |= _matched(rest, new, lambda each: (each.word, neighbours(each)), only_unique=True)
    findings = [
        _carried(each, found.get(each.id)) if each.path in paths else each
        for each in output.findings
    ]
    left = [
        *(it for it in new.values() if it.rule != JUDGED_RIGHT),
        *(it for it in now.findings if it.verdict == "SKIP"),
    ]
    first = len(findings) + 1  # Past any id in use.
    findings += [_left(replace(each, id=f"s{n}")) for n, each in enumerate(left, first)]
    seen = {each.path: replace(each, whole=False) for each in now.sources}
    sources = [
        seen.get(it.path, it) for it in output.sources if it.path in seen or it.path not in paths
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
        for each in findings:
            # A fix that is no longer the one that was shown is not the same finding.
            shown = None if each.spelling else (each.rule, *(it.diff for it in each.candidates))
            keyed[each.path, each.checker, shown, key(each)].append(each)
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
    edits = {each.text: each.edits for each in new.candidates}
    plain = not any(edits.values())
    candidates = tuple(
        replace(each, edits=edits.get(each.text))
        for each in old.candidates
        if plain or each.text in edits or each.text == old.as_is
    )
    shown = replace(new, verdict=old.verdict, rule=old.rule, reason=old.reason)
    return replace(shown, id=old.id, group=old.group, candidates=candidates or new.candidates)


def _left(finding: Finding) -> Finding:
    if finding.verdict == "SKIP":
        return finding
    skip = replace(finding, verdict="SKIP", rule="edited", reason=RULES["edited"])
    return replace(skip, candidates=(), group="", places=())
