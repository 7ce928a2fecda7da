"""After a `decide`: apply the chosen fixes in passes, and check the changed files again."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from itertools import count

from msgspec.structs import replace

from segue.checks import edits, passes
from segue.checks.checker import Checker, Result
from segue.checks.file import File
from segue.checks.finding import Finding, Output, Source, grouped
from segue.checks.kept import Kept, identity
from segue.checks.working_copy import Ranges, Version, WorkingCopy
from segue.contract import SegueError
from segue.runtime.files.workspace import Workspace


def copies_of(
    findings: Sequence[Finding],
    wanted: Sequence[Finding],
    files: Mapping[str, tuple[File, File]],
    checkers: Sequence[Checker],
    lines_of: Callable[[File], Ranges | None],
) -> list[WorkingCopy]:
    """One for each of `files`, which are given before and after their words were respelt."""
    by_path, wishes, copies = grouped(findings), grouped(wanted), []
    for name, (old, file) in files.items():
        own = _checkers_of(file.source, checkers)
        if all(checker.reads == "words" for checker in own):
            continue
        _refuse_overlaps(wishes[name], own)
        standing = [finding for finding in by_path[name] if not finding.chosen]
        # While the text is as it was judged, the first pass needs no run of the checkers.
        known = [
            checker.name
            for checker in own
            if checker.reads != "words"
            and checker.name in file.source.checkers
            and file.text == old.text
        ]
        results = {
            checker: Result([finding for finding in standing if finding.checker == checker])
            for checker in known
        }
        done = [finding for finding in by_path[name] if finding.chosen]
        asked, ids = (
            [finding for finding in standing if finding.is_open],
            {finding.id for finding in wishes[name]},
        )
        copies.append(
            WorkingCopy(
                [Version(file, results, lines_of(file), done)],
                own,
                wanted=wishes[name],
                unwanted=frozenset(identity(finding) for finding in asked if finding.id not in ids),
                still_open=frozenset(map(identity, asked)),
            )
        )
    return copies


def _checkers_of(source: Source, checkers: Sequence[Checker]) -> list[Checker]:
    """A file that came in for one checker's finding is due to them all once it is edited."""
    return [
        checker
        for checker in checkers
        if checker.name in source.checkers
        or (checker.reads != "words" and checker.takes(source) is True)
    ]


def bystanders(
    findings: Sequence[Finding],
    copies: Sequence[WorkingCopy],
    checkers: Sequence[Checker],
    affected: Mapping[str, Sequence[Checker]],
    file_named: Callable[[str], File],
) -> list[WorkingCopy]:
    """One for each other file in which an edit elsewhere may have settled or caused a finding."""
    by_path, known = grouped(findings), {copy.now.file.source.path for copy in copies}
    wide = [checker for checker in checkers if checker.reads == "project"]
    more = []
    for name in dict.fromkeys([*by_path, *affected]):
        found = {finding.checker for finding in by_path[name]}
        own = [*affected.get(name, ()), *(checker for checker in wide if checker.name in found)]
        if own and name not in known:
            names = {checker.name for checker in own}
            done = [entry for entry in by_path[name] if entry.chosen and entry.checker in names]
            version = Version(file_named(name), {}, None, done)
            more.append(WorkingCopy([version], [*dict.fromkeys(own)], is_asked=False))
    return more


def _refuse_overlaps(wanted: Sequence[Finding], checkers: Sequence[Checker]) -> None:
    plan, patient = (
        edits.Plan(),
        {checker.name for checker in checkers if checker.outside.iterative},
    )
    for finding in wanted:
        if finding.checker not in patient and not plan.add(finding, finding.chosen or ""):
            raise SegueError(
                f"The change for {finding.id} overlaps that of another choice.",
                "Nothing was written. Correct that choice, then run the command again.",
            )


def recheck(
    turn: Workspace,
    checked: Output,
    checkers: Sequence[Checker],
    kept: Kept,
    copies: list[WorkingCopy],
) -> list[Finding]:
    """The findings of `checked`, with those of the copies' files found anew."""
    with ExitStack() as stack:
        earlier = None
        if "changed" in checked.options:
            from segue.checks.old import for_options

            earlier = stack.enter_context(for_options(turn, checked.options))
        runner = passes.Passes(turn, checkers, kept, old=earlier)
        runner.fix(copies)
    runner.protect(copies)
    results = (result for copy in copies for result in copy.now.results.values())
    if failure := next(
        iter(runner.failures + [result.failure for result in results if result.failure]), None
    ):
        failure = runner.masked(failure)
        remedy = "Nothing was written. Put that right, then run the command again."
        raise SegueError(f"{str(failure).rstrip('.')}.", remedy)
    by_path, new_id = grouped(checked.findings), _numbering(checked.findings)
    moved = {copy.now.file.source.path for copy in copies if copy.is_changed}
    for name, own in by_path.items():
        by_path[name] = [edits.unplaced(finding, moved) for finding in own]
    for copy, found in zip(copies, passes.outcome(copies), strict=True):
        name = copy.now.file.source.path
        found, kept_again = _without_kept(found)
        if copy.now.file.path:
            kept.add(copy.now.file, kept_again)
        ran = {checker.name for checker in copy.checkers}
        others = [] if copy.is_asked else [old for old in by_path[name] if old.checker not in ran]
        by_path[name] = others + _identified(found, by_path[name], copy.wanted, new_id)
    return [finding for own in by_path.values() for finding in own]


def _without_kept(found: list[Finding]) -> tuple[list[Finding], list[Finding]]:
    """Drop what was kept and is found again. Also returns those whose line a fix has edited."""
    chosen = {
        (finding.span, finding.checker, finding.rule)
        for finding in found
        if finding.chosen == finding.as_is
    }
    spans = {key[:2] for key in chosen}
    rest, edited = [], []
    for finding in found:
        if not finding.chosen and (finding.span, finding.checker, finding.rule) in chosen:
            edited.append(finding)
        elif finding.rule != "kept" or (finding.span, finding.checker) not in spans:
            rest.append(finding)
    return rest, edited


def _numbering(findings: Sequence[Finding]) -> Callable[[Finding], str]:
    """Gives ids that no finding has had."""
    taken: dict[str, int] = defaultdict(int)
    for entry in findings:
        if entry.id[1:].isdecimal():
            taken[entry.id[0]] = max(taken[entry.id[0]], int(entry.id[1:]))
    numbers = {letter: count(taken[letter] + 1) for letter in "frs"}
    return lambda finding: f"{(letter := finding.verdict[0].lower())}{next(numbers[letter])}"


def _identified(
    found: list[Finding],
    old: list[Finding],
    wanted: Sequence[Finding],
    new_id: Callable[[Finding], str],
) -> list[Finding]:
    """A finding that is found again keeps its id and its group."""
    present = {finding.id for finding in found}
    earlier: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for entry in old:
        if not entry.chosen and entry.id not in present:
            earlier[entry.verdict, identity(entry)].append(entry)
    named = []
    for finding in found:
        if not finding.id and (same := earlier[finding.verdict, identity(finding)]):
            finding = replace(finding, id=same[0].id, group=same.pop(0).group)
        named.append(finding if finding.id else replace(finding, id=new_id(finding), group=""))
    present = {finding.id for finding in named}
    # A chosen fix may have had nothing left to do, after another that overlapped it.
    return named + [finding for finding in wanted if finding.id not in present]
