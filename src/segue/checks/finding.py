"""Findings, and the rest of what an artifact holds as its `output`: a stored format."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

Verdict = Literal["FIX", "REVIEW", "SKIP"]

Probability = Annotated[float, Meta(ge=0, le=1)]
Origin = Literal["", "own", "vendored", "generated", "migration"]
"""Where a file comes from, if that is known. `own` overrules the conventions."""

KEEP = "keep"
"""The candidate that changes nothing, in a finding that is not about a word's spelling."""

OLD_FAILURES = "has old failures, which may hide new ones"
FAILED_SO_BEFORE = "as on the files from before the change, "
"""Begins the cause of such a failure of a checker."""
WHOLE_RUN = "The whole run"
"""In place of a path, in the context of a finding that has no file."""
UNFORMATTED = "unformatted"
"""The rule of a file that a formatter would change, and whose earlier version it would too."""

LAYOUT, REWRITE = "layout", "rewrite"
"""The rules of a block of lines that a program would rewrite: harmlessly, or perhaps not."""

JUDGED_RIGHT = "judged-right"
"""The rule of an entry that is listed only because `review_all` asked for every one."""

SUPPRESSED = "Suppressed: "
"""Begins the reason of a finding that its tool was told to leave."""

RULES = {
    "kept": "It was decided that it is right as typed.",
    "corrected": "The audit did not mark it, and a decision respelt it.",
    "edited": "Its text changed after the audit; audit again to be asked about it.",
    "unknown-kind": "The file is of an unknown kind; --as names its format.",
    "affects-others": "No checker takes the file itself; those that it affects were checked.",
    "binary": "The file is not text.",
    "excluded": "The settings exclude this path.",
    "dependency": "The folder holds installed packages; name it to audit it.",
    "symlink": "The link leads out of the folder; name it to audit its target.",
    "checkout": "The folder is another checkout or a submodule; name it to audit it.",
    "closed": "The folder cannot be opened; check its permissions.",
    "bad-name": "The file's name is not UTF-8; rename it.",
    "vendored": "The file is a copy of someone else's; its next update would undo an edit.",
    "generated": "The file is generated; correct what it is generated from.",
    "migration": "A migration that has run must not change.",
}
"""The rules that hold whatever the checker, and their reasons."""


class Edit(Struct, frozen=True, array_like=True, order=True, gc=False):
    """Put `text` in place of a range of code points, which count from 0 and include a BOM.

    The file is the finding's own, unless `path` names that of one of its `places`.
    """

    start: int
    end: int
    text: str
    path: str = ""


class Candidate(Struct, frozen=True, omit_defaults=True, gc=False):
    """One way to settle a finding, and the probability that it is the right one.

    `text` is what `decide` takes: a spelling in the word's own letter case, or a name such as
    `fix`. With no `edits`, choosing it puts `text` in the finding's span. `diff` shows the edits.
    """

    text: str
    p: float
    edits: tuple[Edit, ...] | None = None
    diff: str = ""


class Place(Struct, frozen=True, gc=False):
    """Somewhere else that must change with a finding. `text` is the line, or part of it.

    `stored` is the file's path in the ledger. The turn must have read the file.
    """

    path: str
    stored: str
    line: int
    column: int
    text: str


class Finding(Struct, frozen=True, omit_defaults=True, gc=False):
    """The verdict on a span of a file, or on a whole file, whose `word` is then empty.

    `line` and `column` count from 1, in code points. `word` begins at `offset` in `context`, its
    sentence or line, and at `start` in the file's passage (or line) number `passage`. `chosen` is
    the candidate that a FIX wrote or a decision chose.
    """

    id: str
    verdict: Verdict
    rule: str
    reason: str
    path: str
    line: int
    column: int
    word: str
    candidates: tuple[Candidate, ...]
    context: str
    offset: int
    passage: int
    start: int
    breaks_link: bool = False
    chosen: str | None = None
    checker: str = ""
    span: tuple[int, int] | None = None
    """Its range in the file, counted as an `Edit` counts."""
    end: tuple[int, int] | None = None
    """The line and column past its last character, where `word` does not tell."""
    spelling: bool = True
    """Whether the candidates are spellings of `word`. If not, they are `fix`, `keep` and so on."""
    held: bool = False
    """Whether a change here could do harm, so that only a choice by name may make it."""
    places: tuple[Place, ...] = ()
    group: str = ""
    """The id that it shares with the entries which one answer settles, if there are any.

    A checker may put here what entries must share, besides their rule or word, to be a group.
    """
    accepted_above: float | None = None
    """The standing choice under which the check itself chose for this entry."""
    whole: bool = False
    """Whether its fix is for the whole file, so that it counts whichever lines were asked for."""
    always_asked: bool = False
    """Whether no standing choice may settle it."""
    severity: str = ""
    """As its tool has it, if that tells: `error`, `warning` or `note`."""
    advisory: bool = False
    """Whether it is a SKIP only because its tool lets it pass, and so is shown."""
    stops_its_tool: bool = False
    """Whether its tool judges nothing past it, so that keeping it would hide other findings."""
    needs_approval: bool = False
    """Whether only a person may keep it: it is a secret, or says that the code does not work."""
    new_output: str = ""
    """Of a run that failed before too: what it did not print then."""
    may_be_old: bool = False
    """Whether it may not be the change's, as when an error had hidden it before."""

    @property
    def is_open(self) -> bool:
        return self.verdict == "REVIEW" and self.chosen is None

    @property
    def is_pending(self) -> bool:
        return self.verdict == "FIX" and self.chosen is None

    @property
    def is_kept(self) -> bool:
        return self.rule == "kept" or self.chosen == self.as_is

    @property
    def is_held(self) -> bool:
        return self.held or self.breaks_link

    @property
    def is_taken_back(self) -> bool:
        """Whether the check meant to change it, and a decision has kept it after all."""
        changed = self.verdict == "FIX" or self.accepted_above is not None
        return changed and self.chosen == self.as_is

    @property
    def sentence(self) -> tuple[object, ...]:
        """The same for the words of one sentence. Any other finding stands alone."""
        place = (self.passage, self.start - self.offset) if self.spelling else self.id
        return self.path, self.checker, place

    @property
    def as_is(self) -> str:
        """The choice that changes nothing."""
        return self.word if self.spelling else KEEP

    @property
    def subject(self) -> str:
        """What like findings share."""
        return self.word if self.spelling else f"{self.checker}:{self.rule}"

    @property
    def context_start(self) -> int | None:
        """Where `context` begins in the file. None for a sentence, or a command's output."""
        return None if self.spelling or self.span is None else self.span[0] - self.offset

    @property
    def is_unplaced(self) -> bool:
        """Whether it is about a whole run, whose output is then its `context`."""
        return not self.spelling and self.span is None

    @property
    def confidence(self) -> float | None:
        """The first candidate's probability; None if no threshold may take that candidate."""
        best = self.candidates[0]
        if not self.spelling:
            return None  # Its checker did not call the fix safe, and `keep` is no recommendation.
        return None if self.is_held and best.text != self.word else best.p

    def edits(self, choice: str) -> tuple[Edit, ...]:
        """What a candidate, or another spelling, would do."""
        listed = next(
            (candidate.edits for candidate in self.candidates if candidate.text == choice), None
        )
        if listed is not None or choice == self.as_is or self.span is None:
            return listed or ()
        return (Edit(*self.span, choice),)


class Source(Struct, frozen=True, omit_defaults=True):
    """A checked file. `stored` is its path in the ledger; a text given directly has none.

    `format` is one of `prose.FORMATS`, or empty. `language` is the tag that its path declares.
    """

    path: str
    format: str
    stored: str | None = None
    encoding: str = "utf-8"
    language: str | None = None
    whole: bool = True
    """False when only its changed lines were checked."""
    checkers: dict[str, bool] = {}
    """Each checker that judged it, and whether that one could see all that the file holds."""
    origin: Origin = ""


class Failure(Struct, frozen=True, omit_defaults=True):
    """Why a file, or with no `path` a whole checker, gave no result. `cause` has the remedy too."""

    cause: str
    path: str = ""
    line: int | None = None
    checker: str = ""
    writing: bool = False

    def __str__(self) -> str:
        subject = f"{self.path} was not written" if self.writing else self.path or self.checker
        parts = subject, self.line and f"line {self.line}", self.cause
        return ": ".join(part for part in parts if isinstance(part, str) and part)


class Unread(Struct, frozen=True, omit_defaults=True):
    """A file, or from `line` a part of it, that was not checked. `cause` has the remedy too."""

    path: str
    cause: str
    line: int | None = None


class Output(Struct, frozen=True):
    findings: list[Finding]
    sources: list[Source]
    paths: list[str]
    errors: list[str]
    """The `failures`, in words."""
    text: str | None = None
    diff: str | None = None
    options: dict[str, str] = {}
    """Those that say what was checked and how, by their flag's name. A switch has no value."""
    failures: list[Failure] = []
    checkers: dict[str, str] = {}
    """The code hash of each checker that ran."""
    config: list[str] = []
    """The stored paths of the configuration files that hold for only some of the sources."""
    command: str = "audit"
    """The one that checks the same files again."""
    unread: list[Unread] = []
    empty: list[str] = []
    """The named folders that held nothing to check."""
    staged: bool = False
    """Whether a commit's hook ran the check, with the unstaged changes perhaps set aside."""
    skips_in: str | None = None
    """The earlier turn whose artifact has the SKIP findings that this one leaves out."""
    doubts: list[str] = []
    """What is not certain of which findings are old."""

    @property
    def artifact_version(self) -> int:
        """A reader of version 1 would take the findings of a shortened one for all of them."""
        return 2 if self.skips_in else 1

    def files(self) -> list[Source]:
        """Those that a decision may edit: the sources, and the files of the findings' places."""
        places = (place for finding in self.findings if finding.is_open for place in finding.places)
        others = {place.path: Source(place.path, "", place.stored) for place in places}
        return [*(others | {source.path: source for source in self.sources}).values()]


def skipped_file(path: str, rule: str, reason: str = "") -> Finding:
    return Finding("", "SKIP", rule, reason or RULES[rule], path, 1, 1, "", (), "", 0, 0, 0)


def numbered(findings: Iterable[Finding]) -> list[Finding]:
    """Give each finding its id: f1, r1, s1 and so on, by verdict."""
    numbers = {verdict: count(1) for verdict in ("FIX", "REVIEW", "SKIP")}
    return [
        replace(finding, id=f"{finding.verdict[0].lower()}{next(numbers[finding.verdict])}")
        for finding in findings
    ]


def grouped(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    """By path; an empty list for any other."""
    by_path = defaultdict(list)
    for finding in findings:
        by_path[finding.path].append(finding)
    return by_path
