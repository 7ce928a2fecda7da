"""What a checker is: it gets files, and returns findings. Read `Checker`, at the end, first."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from segue.checks.file import File
from segue.checks.finding import Failure, Finding, Source, Unread
from segue.runtime.files.workspace import Workspace

if TYPE_CHECKING:
    from segue.checks.checkout import Checkout


class Result(NamedTuple):
    """A checker's answer for one file. Findings come in reading order, with empty ids."""

    findings: Sequence[Finding] = ()
    failure: Failure | None = None
    counts: Mapping[str, int] = {}
    """Added up over the files, for the contract's `data`."""
    complete: bool = True
    """False if having no findings would not show that the file is clean."""
    notes: Any = None
    """For the checker's own guards."""
    unread: Sequence[Unread] = ()
    secrets: frozenset[str] = frozenset()
    """Parts of the text that no finding, diff or record may hold."""
    output: str = ""
    """All that a failed run printed, of which its entry has the end. It is never recorded."""
    quote: Callable[[str], str] | None = None
    """Some of its lines, as they may be shown and recorded."""
    path: Path | None = None
    """Set only in a result for a file that the checker was not given."""

    def quoted(self, indexes: Iterable[int]) -> str:
        """These lines of its `output`."""
        lines = self.output.splitlines()
        own = "\n".join(lines[n] for n in indexes if n < len(lines))
        return self.quote(own) if self.quote else ""


Judged = Sequence[tuple[File, Result]]


class Skip(NamedTuple):
    """Why a checker leaves a file unread. With `clean`, the file counts as checked."""

    rule: str
    reason: str
    clean: bool = False
    doubt: Callable[[str], str | None] | None = None
    """Given the file's raw text: a sentence, if it seems to need the checker after all."""


class CheckerError(Exception):
    """A checker could not run. It fails alone: the results of the others stand."""


class Overrun(CheckerError):
    """It was ended at a time limit."""


class TimedOut(Overrun):
    """That was its own limit, and not the hook's."""


class NotInstalled(CheckerError):
    """Its program was not found."""


class Job(NamedTuple):
    """One run of a checker."""

    files: Sequence[File]
    turn: Workspace
    mode: Literal["fix", "report", "preview", "earlier"] = "report"
    """Only `fix` may leave a file changed. A `preview` follows a `report`, for its diff.

    `earlier` judges the files as they were before a change.
    """
    off_disk: Set[Path] = frozenset()
    """The files whose text is not the disk's, as in a preview or a replay."""
    file_at: Callable[[Path], File | None] = lambda path: None
    """Any other file of the project, to place a finding in. None if it is no text."""
    committed: Callable[[Path], bytes | None] | None = None
    """A file's bytes before the change, if those are not the last commit's."""
    checkout: "Checkout | None" = None
    """Where the files lie, if they are earlier ones."""
    unasked: Set[Path] = frozenset()
    """The files that are only to be judged, and not fixed."""
    moved_in: Callable[[File], Mapping[Path, Set[str]]] | None = None
    """A person's uncommitted lines that the change has moved to a file, by the file they left."""
    at_commit: Callable[[Path], bytes | None] | None = None
    """A file's bytes before a person's uncommitted work, if those are not the last commit's."""
    may_stay: Callable[[Path, bytes | None, bytes | None], bool] = lambda path, old, new: True
    """Whether a command's write to a file leaves alone the work from before the change."""
    is_kept: Callable[[File, Finding], bool] | None = None
    """Set only where a change is judged."""


Guard = Callable[[Workspace, Judged], Iterable[Result]]


class Change(NamedTuple):
    files: Sequence[Path]
    new: Sequence[Path]
    """Files and folders."""
    is_upgraded: bool
    """Whether a package that the checker `uses` was replaced."""
    earlier_text: Callable[[Path], str]


class Outside(NamedTuple):
    """What is known of the program behind a checker, if there is one."""

    config: Callable[[Path], Sequence[Path]] = lambda path: ()
    """More files that its verdict on this one rests on, besides those in the checker's `code`."""
    affected: Callable[[Change], Iterable[Path]] | None = None
    """More files to judge."""
    uses: Callable[[str, Set[str]], bool] = lambda kind, packages: False
    """Whether its findings rest on one of these packages, which serve files of this kind."""
    stays_out: Callable[[Path], bool] | None = None
    """For one that enters no inner module: whether it leaves a file for that reason."""
    code_after: Callable[[Set[Path]], str | None] = lambda fixed: None
    """The checker's new `code`, if a check has fixed a file of its configuration."""
    needs_checkout: bool = False
    """Whether it can judge an earlier version only on a disk."""
    only_reads: bool = False
    """Whether it writes nothing, and so may run beside others."""
    scans: bool = False
    """Whether it looks for secrets, and so must see any file that another checker brings in."""
    iterative: bool = False
    """Whether a fix of its own that overlaps another may wait to be found anew in the next pass."""


@dataclass(frozen=True, eq=False, repr=False)
class Checker:
    """Most need only the first four fields."""

    name: str
    code: str
    """A hash of all that its findings rest on besides the file: code, version, configuration."""
    takes: Callable[[Source], bool | Skip]
    check: Callable[[Job], Iterable[Result]]
    """Yields a result for each file, in order, and then those for any other files."""
    reads: Literal["text", "disk", "project", "words"] = "text"
    """What it judges, and so when it runs.

    `text`: the text that it is given. `disk`: the file, so each pass of fixes is written first.
    `project`: other files too, so it runs last, and again after a fix to any file. `words`: the
    text as prose; its fixes are made at once, and a choice shifts its verdicts on other words.
    """
    guard: Guard | None = None
    """Revises its results, once it is known which findings were kept."""
    outside: Outside = field(default_factory=Outside)
