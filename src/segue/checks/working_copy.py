"""One file on its way through passes of fixes, and what happens when fixes do not agree."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from dataclasses import replace as with_fields
from typing import NamedTuple

from msgspec.structs import replace

from segue.checks import edits
from segue.checks.checker import Checker, Result
from segue.checks.file import WRITTEN, File
from segue.checks.finding import UNFORMATTED, Edit, Finding
from segue.checks.kept import identity

MOST_PASSES = 20
_FINE = Result()

Ranges = Sequence[tuple[int, int]]
Rule = tuple[str, str]
"""A checker's name, and one of its rules."""


class Version(NamedTuple):
    """One text of a file. `results` fills up by checker, and `lines` limits the findings."""

    file: File
    results: dict[str, Result]
    lines: Ranges | None = None
    applied: Sequence[Finding] = ()
    """The fixes that led here."""
    made_by: Sequence[Rule] = ()
    """The rule of each fix of the last pass."""
    edits: Sequence[Edit] = ()
    """Those of the last pass."""

    def fixes(self) -> list[Finding]:
        """Every fix that the text has had."""
        found = (finding for result in self.results.values() for finding in result.findings)
        return [*self.applied, *(finding for finding in found if finding.chosen)]


@dataclass(eq=False, repr=False)
class WorkingCopy:
    """`versions` starts with the file as it was read, and gains one with each pass."""

    versions: list[Version]
    checkers: list[Checker]
    wanted: Sequence[Finding] = ()
    """Entries whose fix was `chosen`, to be applied in whichever pass has room for it."""
    unwanted: frozenset[str] = frozenset()
    """The `identity` of each other entry, which no choice may be mistaken for."""
    still_open: frozenset[str] = frozenset()
    """The `identity` of each entry that an earlier pass left open."""
    secrets: set[str] = field(default_factory=set)
    is_asked: bool = True
    """False for a file that came in only because a checker found something there."""
    is_writable: bool = True
    _barred: dict[Rule, str] = field(default_factory=dict)
    _most: int | None = None

    @property
    def now(self) -> Version:
        return self.versions[-1]

    @property
    def is_changed(self) -> bool:
        return self.now.file.text != self.versions[0].file.text

    def copy(self) -> "WorkingCopy":
        version = self.now._replace(results={**self.now.results})
        return WorkingCopy(
            [version], self.checkers, secrets={*self.secrets}, is_asked=self.is_asked
        )

    def judged(self) -> dict[str, bool]:
        """Each checker that judged it, and whether that one could see all that it holds."""
        results = self.now.results.items()
        return {name: result.complete for name, result in results if not result.failure}

    def findings(self) -> list[Finding]:
        """Those that stand, with each FIX that cannot be trusted handed back."""
        results = [result for result in self.now.results.values() if not result.failure]
        found = [finding for result in results for finding in result.findings]
        found = [self._as_chosen(finding) for finding in found]
        doubts = self._clashes(found)
        kept = [other for other in (*self.now.applied, *found) if other.is_kept and other.span]
        for index, finding in enumerate(found):
            why = self._barred.get((finding.checker, finding.rule)) or doubts.get(index)
            if (
                kept
                and finding.is_pending
                and edits.removed_by(finding, finding.candidates[0].text, kept)
            ):
                why = "Its fix would also remove something that was kept."
            if why and (finding.is_pending or finding.is_open):
                reason = f"{finding.reason.removesuffix(f' {why}').removesuffix('.')}. {why}"
                found[index] = replace(finding, verdict="REVIEW", reason=reason, held=True)
        return found

    def _as_chosen(self, finding: Finding) -> Finding:
        """Whoever chose to format the file wants it so after the later fixes too."""
        is_chosen = (
            finding.rule == UNFORMATTED
            and finding.is_open
            and any(_said(fix) == _said(finding) and not fix.is_kept for fix in self.now.applied)
        )
        return replace(finding, verdict="FIX") if is_chosen else finding

    def _clashes(self, found: list[Finding]) -> dict[int, str]:
        """Fixes that overlap, where no checker says that the next pass will sort that out."""
        patient = {
            checker.name
            for checker in self.checkers
            if checker.outside.iterative or checker.reads == "words"
        }
        plan, clashing, doubts = edits.Plan(), edits.Plan(), dict[int, str]()
        fixes = {
            n: finding
            for n, finding in enumerate(found)
            if finding.is_pending and finding.checker not in patient
        }
        for index, entry in fixes.items():
            if entry.places or not plan.add(entry, entry.candidates[0].text):
                doubts[index] = "Its fix overlaps another, or reaches into another file."
                clashing.add(entry, entry.candidates[0].text)
        for index, finding in fixes.items() if doubts else ():
            own = finding.edits(finding.candidates[0].text)
            if any(clashing.collides(finding.path, edit) for edit in own):
                doubts[index] = "Its fix overlaps another."
        return doubts

    def advance(self) -> bool:
        """Make one pass of the fixes that are due. False if there is none."""
        while True:
            plan, taken = self._plan()
            if not taken:
                return False
            rules = [(finding.checker, finding.rule) for finding in taken]
            name, text = self.now.file.source.path, self.now.file.text
            new = plan.texts({name: text}).get(name, text)
            seen = [version.file.text for version in self.versions]
            if new == text:
                self._bar(rules, "Its fix changes nothing.")
            elif new in seen:
                since = seen.index(new) + 1
                rules += [rule for version in self.versions[since:] for rule in version.made_by]
                names = " and ".join(sorted({f"{checker} ({rule})" for checker, rule in rules}))
                made = (n for n, old in enumerate(self.versions) if {*old.made_by} & {*rules})
                reason = f"The fixes of {names} undo each other, so none was applied."
                self._bar(rules, reason, next(made, since))
            elif len(self.versions) > MOST_PASSES:
                self._bar(rules, f"Its fixes had not settled after {MOST_PASSES} passes.", 1)
            else:
                self._apply(plan, taken)
                return True

    def _plan(self) -> tuple[edits.Plan, list[Finding]]:
        """The fixes that are due and do not overlap, each with its `chosen`.

        They are those of one checker, so that each pass gives a text that its tool would write.
        """
        done = {fix.id for fix in self.now.applied}
        waiting = [wish for wish in self.wanted if wish.id not in done]
        plan, taken = edits.Plan(), list[Finding]()
        found = sorted(self.findings(), key=_first_edit) if self.is_writable else ()
        for name in (checker.name for checker in self.checkers if checker.reads != "words"):
            for entry in found:
                if entry.checker != name or (name, entry.rule) in self._barred:
                    continue
                wish = self._wish_for(entry, waiting) if entry.is_open else None
                choice = wish.chosen if wish else entry.is_pending and entry.candidates[0].text
                if choice and len(taken) != self._most and plan.add(entry, choice):
                    taken.append(replace(entry, id=wish.id if wish else entry.id, chosen=choice))
                    waiting = [other for other in waiting if other is not wish]
            if taken:
                break
        return plan, taken

    def _wish_for(self, entry: Finding, waiting: list[Finding]) -> Finding | None:
        """An entry that a later pass found anew has no id, and its line may have been edited."""
        offered = {candidate.text for candidate in entry.candidates}
        alike = [
            finding
            for finding in waiting
            if _said(finding) == _said(entry) and finding.chosen in offered
        ]
        if entry.id or not alike:
            return next((finding for finding in alike if finding.id == entry.id), None)
        same = next((finding for finding in alike if identity(finding) == identity(entry)), None)
        return same or (None if identity(entry) in self.unwanted else alike[0])

    def _bar(self, rules: Iterable[Rule], why: str, keep: int | None = None) -> None:
        self._barred |= dict.fromkeys(rules, why)
        self.versions[:] = self.versions[:keep]

    def _apply(self, plan: edits.Plan, taken: list[Finding]) -> None:
        name, text = self.now.file.source.path, self.now.file.text
        new, moved = edits.apply({name: text}, [*self.now.fixes(), *taken], {}, plan)
        self.push(
            new[name], plan, moved, {}, [(finding.checker, finding.rule) for finding in taken]
        )

    def adopt(self, text: str, checker: str) -> None:
        """Go on from a text that a checker's command has itself written to the file."""
        fix = replace(self.now.file.rewritten(text, "FIX", WRITTEN), checker=checker, chosen="fix")
        plan = edits.Plan()
        plan.add(fix, "fix")
        self._apply(plan, [fix])
        self.versions[-1] = self.now._replace(made_by=())  # It is no pass to step back from.

    def forget(self, checker: str) -> None:
        """Have a checker judge the text again."""
        if result := self.now.results.pop(checker, None):
            fixes = [*self.now.applied, *(finding for finding in result.findings if finding.chosen)]
            self.versions[-1] = self.now._replace(applied=fixes)

    def push(
        self,
        text: str,
        plan: edits.Plan,
        applied: Sequence[Finding],
        results: Mapping[str, Result],
        made_by: Sequence[Rule] = (),
    ) -> None:
        """Go on from a new text, for which `results` still hold."""
        old, own = self.now, plan.edits[self.now.file.source.path]
        file = with_fields(old.file, text=text)
        lines = old.lines and edits.moved_lines(old.lines, old.file, file, own)
        self.versions.append(Version(file, dict(results), lines, applied, made_by, own))

    def step_back_if_broken(self) -> None:
        """Take back a pass after which a checker cannot read the file, to try fewer fixes."""
        if not self.now.made_by:
            return
        before, made_by = self.versions[-2].results, self.now.made_by
        broken = [
            cause
            for name, result in self.now.results.items()
            if (cause := _breakage(result, is_own := name == made_by[0][0]))
            and not _breakage(before.get(name, _FINE), is_own)
        ]
        self._most = None
        if broken:
            self.versions.pop()
            if len(made_by) > 1:
                self._most = len(made_by) // 2
            else:
                self._distrust(made_by[0], broken[0])

    def _distrust(self, breaking: Rule, cause: str) -> None:
        """A program that misplaces one fix may have misplaced the others, so all go back."""
        name, rule = breaking
        results = (version.results.get(name, _FINE) for version in self.versions)
        rules = [(name, finding.rule) for result in results for finding in result.findings]
        made = (n for n, version in enumerate(self.versions) if name in dict(version.made_by))
        why = f"A fix for {rule} would break the file, so none of {name}'s was applied: {cause}"
        self._bar([breaking, *rules], why, next(made, None))

    def drop(self, checker: Checker) -> None:
        """Go on as if a checker that has failed had never run."""
        self.checkers = [other for other in self.checkers if other is not checker]
        if any(finding.checker == checker.name for finding in self.now.applied):
            del self.versions[1:]
        for version in self.versions:
            version.results.pop(checker.name, None)


def _breakage(result: Result, is_own: bool) -> str:
    """For the checker whose `own` fix it was, an error of its compiler counts too, as in Cargo."""
    if result.failure:
        return result.failure.cause
    errors = (found for found in result.findings if found.stops_its_tool and found.needs_approval)
    return next((error.reason for error in errors if is_own), "")


def _said(finding: Finding) -> tuple[str, str, str]:
    return finding.checker, finding.rule, finding.reason


def _first_edit(finding: Finding) -> int:
    """Of two fixes that overlap, the one that starts first goes first, as linters have it."""
    own = finding.edits(finding.candidates[0].text) if finding.candidates else ()
    return min((edit.start for edit in own), default=0)
