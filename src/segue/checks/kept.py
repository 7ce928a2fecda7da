"""What users decided to keep: `.segue-decisions/kept.jsonl`, which they commit.

One sorted JSON line a finding, in a folder whose `.gitattributes` has git merge by union.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path
from unicodedata import normalize

import msgspec
from msgspec.structs import replace

from segue.checks.checker import Judged, Result
from segue.checks.file import File
from segue.checks.finding import RULES, Finding
from segue.checks.words.typed import is_among
from segue.contract import SegueError, count
from segue.runtime.files import linesets
from segue.runtime.files.workspace import Workspace
from segue.runtime.project import STATE, find_root
from segue.runtime.system.paths import relative

FOLDER = ".segue-decisions"
VERSION = 1
_EVERYWHERE = "*"
"""The path and the key of a word that is kept in every file and sentence."""
_DISTINCTIVE = 5
"""Words. A decision on a sentence this long follows it to another file, as after a rename."""

_DEFINITION = re.compile(
    r"[\w\s()]*?\b(?:def|fn|func|function|class|impl)\s+(?:\([^()]*\)\s*)?(\w+)", re.ASCII
)

# Stored keys depend on this pattern and this table, so they must never change.
VARYING = (
    r"\b\d+(\.\d+)? ?(m?s|seconds)\b|\b0x[0-9a-f]+\b|(\d{4}-\d\d-\d\d[T ])?\b\d+:\d\d:[\d.,]+"
    r"|\b[0-9a-f]{8}-[0-9a-f-]{27}|pytest-\d+|\bgw\d+|\btmp\w{8}\b"
)
"""What differs between two runs of a command: durations, addresses, times and temporary names."""
_UNMARKED = {
    code: base
    for code in (*range(0xC0, 0x250), *range(0x1E00, 0x1F00))
    if (base := normalize("NFD", chr(code))[0]).isascii()
}


class _Place(msgspec.Struct, frozen=True, array_like=True):
    """`within` names the definition around a finding, and `beside` hashes the lines next to it."""

    within: str
    beside: tuple[str, ...]
    number: int = 0
    """Tells apart two entries that would otherwise be one line."""

    def likeness(self, other: "_Place") -> int:
        """The nearest lines count most."""
        lines = zip(self.beside, other.beside, (1, 2, 4, 4, 2, 1), strict=False)
        return sum(weight for ours, theirs, weight in lines if ours == theirs != "")


class _Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    version: int
    path: str
    key: str
    word: str
    near: str = ""
    """Only a word has it. A line of code would fail the project's own checks in this file too."""
    place: _Place | None = None
    """Which of a file's like findings it is. A word has none, nor has an entry of format 2."""


def unmarked(text: str) -> str:
    return text.translate(_UNMARKED)


def word_identity(context: str, offset: int, word: str) -> str:
    """Names a word's place in its sentence, whatever the diacritics and the line breaks."""
    marked = unmarked(f"{context[:offset]}\0{context[offset:]}")
    return f"{sha256(' '.join(marked.split()).encode(errors='replace')).hexdigest()[:16]}:{word}"


def identity(finding: Finding) -> str:
    """Names a finding in any later check of its file, wherever its line has moved."""
    context = re.sub(VARYING, "", finding.context) if finding.is_unplaced else finding.context
    return word_identity(context, finding.offset, finding.subject)


def place_of(file: File, finding: Finding) -> _Place:
    def text(line: int) -> str:
        return file.lines.text(line) if line > 0 else ""

    def indent(line: int) -> int:
        return len(text(line)) - len(text(line).lstrip())

    if finding.span is None:
        return _Place("", ())
    within, depth = "", indent(finding.line)
    for line in range(finding.line - 1, 0, -1):
        if within or not depth:
            break
        if text(line).strip(" \t(){}[]:") and indent(line) < depth:
            found = _DEFINITION.match(text(line))
            # The bracket that closes a signature of several lines is as deep as its first line.
            depth = indent(line) + text(line).lstrip().startswith(")")
            within = found[1] if found else ""
    if finding.needs_approval and finding.end and finding.end[0] > finding.line:
        # The first line of a private key is the same for every key.
        words = " ".join(map(text, range(finding.line, finding.end[0] + 1))).split()
        within += f":{sha256(' '.join(words).encode(errors='replace')).hexdigest()[:4]}"
    beside = (" ".join(text(finding.line + step).split()) for step in (-3, -2, -1, 1, 2, 3))
    hashes = (
        line and sha256(unmarked(line).encode(errors="replace")).hexdigest()[:3] for line in beside
    )
    return _Place(within, tuple(hashes))


def _assigned(places: Sequence[_Place], found: Sequence[_Place]) -> set[int]:
    """The indexes of the findings that the places stand for: one each, the most alike first."""
    near = defaultdict(list)
    for index, place in enumerate(found):
        near[place.within].append(index)
    pairs = sorted(
        (-place.likeness(found[index]), index, number)
        for number, place in enumerate(places)
        for index in near[place.within]
    )
    taken: dict[int, int] = {}
    used = set()
    for _, index, number in pairs:
        if index not in taken and number not in used:
            taken[index] = number
            used.add(number)
    return set(taken)


class _Decisions:
    """Those of one project."""

    def __init__(self, turn: Workspace, file: Path) -> None:
        self.paths: dict[str, set[str]] = defaultdict(set)
        self.places: dict[tuple[str, str], list[_Place]] = defaultdict(list)
        self.words: set[str] = set()
        # Not through `turn.read`, which would store every version of the file.
        for number, line in enumerate(linesets.lines_in(turn.access.read(file, False)), 1):
            if not line:
                continue
            try:
                entry = msgspec.json.decode(normalize("NFC", line), type=_Entry)
            except (msgspec.DecodeError, UnicodeError) as error:
                cause = f"Line {number} of {turn.shown(file)} is no decision: {error}."
                raise SegueError(cause, "Delete that line.") from None
            if entry.version > VERSION:
                cause = f"Line {number} of {turn.shown(file)} has the newer format {entry.version}."
                raise SegueError(cause, "Upgrade Segue.")
            if entry.key == _EVERYWHERE:
                self.words.add(entry.word)
            elif entry.place:
                self.places[entry.path, f"{entry.key}:{entry.word}"].append(entry.place)
            else:
                self.paths[f"{entry.key}:{entry.word}"].add(entry.path)

    def keeps(self, finding: Finding, path: str) -> bool:
        paths = self.paths and self.paths.get(identity(finding))
        follows = paths and finding.spelling and len(finding.context.split()) >= _DISTINCTIVE
        return bool(follows or (paths and path in paths)) or is_among(finding, self.words)

    def kept(self, file: File, path: str, findings: Sequence[Finding]) -> list[str]:
        """The `identity` of each that is kept wherever it stands, and the `_here` of the others."""
        names = [identity(finding) for finding in findings if self.keeps(finding, path)]
        alike = defaultdict(list)
        for finding in findings if self.places else ():
            alike[identity(finding)].append(finding)
        for id, like in alike.items():
            if places := self.places.get((path, id)):
                found = [place_of(file, finding) for finding in like]
                names += (_here(like[index]) for index in sorted(_assigned(places, found)))
        return names


def _here(finding: Finding) -> str:
    return f"{identity(finding)}@{finding.line}:{finding.column}"


class Kept:
    """The decisions of each project that a turn's files lie in."""

    def __init__(self, turn: Workspace) -> None:
        self._turn = turn
        self._known: dict[Path, _Decisions] = {}
        self._added: dict[Path, set[str]] = defaultdict(set)

    def applied(self, checker: str, judged: Judged) -> list[Result]:
        """The results, with what was kept as a SKIP. Only that much is recorded for a replay."""

        def look() -> dict[str, list[str]]:
            found = {}
            for file, result in judged:
                root, name = self._place(file.path)
                listed = [
                    finding
                    for finding in result.findings
                    if finding.verdict != "SKIP" and not finding.stops_its_tool
                ]
                if kept := self._known[root].kept(file, name, listed):
                    found[file.source.path] = kept
            return found

        by_path = self._turn.observe(f"kept:{checker}", look)
        results = []
        for file, result in judged:
            if kept := set(by_path.get(file.source.path, ())):
                findings = [
                    _skipped(found) if identity(found) in kept or _here(found) in kept else found
                    for found in result.findings
                ]
                result = result._replace(findings=findings)
            results.append(result)
        return results

    def has(self, file: File, finding: Finding) -> bool:
        root, name = self._place(file.path)
        return bool(self._known[root].kept(file, name, [finding]))

    def add(self, file: File, findings: Iterable[Finding]) -> None:
        root, name = self._place(file.path)
        for finding in findings:
            key, _, word = (id := identity(finding)).partition(":")
            entry = _Entry(VERSION, name, key, word)
            if not finding.spelling:
                place, places = place_of(file, finding), self._known[root].places[name, id]
                while place in places:
                    place = replace(place, number=place.number + 1)
                places.append(place)
                self._add(root, replace(entry, place=place))
            # A replay records all that it would add, since its first version has added it already.
            elif name not in (paths := self._known[root].paths[id]) or not self._turn.access.live:
                paths.add(name)
                first, last = max(0, finding.offset - 20), finding.offset + len(finding.word) + 20
                self._add(root, replace(entry, near=finding.context[first:last]))

    def add_words(self, paths: Iterable[Path | None], words: Iterable[str]) -> None:
        """Keep these words everywhere in the projects of these files."""
        for word in words:
            for root in {self._place(path)[0] for path in paths}:
                self._add(root, _Entry(VERSION, _EVERYWHERE, _EVERYWHERE, word))

    def write(self, contents: dict[Path, bytes | None], noun: str) -> list[str]:
        """Write what was added, along with `contents`. Returns what changed in the decisions."""
        changes = {}
        for root, added in self._added.items():
            changes[root / FOLDER / "kept.jsonl"] = linesets.Change(frozenset(added))
            if (
                self._turn.access.read(attributes := root / FOLDER / ".gitattributes", False)
                is None
            ):
                changes[attributes] = linesets.Change(frozenset(["kept.jsonl merge=union"]))
        return [
            f"{self._turn.shown(path)}: "
            + (f"{count(len(added), noun)} kept; commit it" if path.suffix else "created")
            for path, (added, _) in linesets.write(self._turn, changes, contents).items()
        ]

    def _add(self, root: Path, entry: _Entry) -> None:
        self._added[root].add(msgspec.json.encode(entry).decode())

    def _place(self, path: Path | None) -> tuple[Path, str]:
        """The root of a file's project, and the file's name from there."""
        root = self._turn.project.root
        if path and not path.is_relative_to(root):
            root = find_root(path.parent, (FOLDER, "segue.toml", ".git", STATE))
        if root not in self._known:
            self._known[root] = _Decisions(self._turn, root / FOLDER / "kept.jsonl")
        return root, normalize("NFC", relative(path, root)) if path else ""


def _skipped(finding: Finding) -> Finding:
    skip = replace(finding, verdict="SKIP", rule="kept", reason=RULES["kept"])
    return replace(skip, candidates=(), breaks_link=False, held=False)
