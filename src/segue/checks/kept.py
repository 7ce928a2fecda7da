"""What users decided to keep: `.segue-decisions/kept.jsonl`, which they commit.

One sorted JSON line a finding, in a folder whose `.gitattributes` has git merge by union.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from hashlib import sha256
from pathlib import Path
from unicodedata import normalize

import msgspec
from msgspec.structs import replace

from segue.checks.checker import File, Result
from segue.checks.finding import RULES, Finding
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

# Stored keys depend on this table, so it must never change.
_UNMARKED = {
    code: base
    for code in (*range(0xC0, 0x250), *range(0x1E00, 0x1F00))
    if (base := normalize("NFD", chr(code))[0]).isascii()
}


class _Entry(msgspec.Struct, frozen=True):
    version: int
    path: str
    key: str
    word: str
    near: str = ""


def unmarked(text: str) -> str:
    return text.translate(_UNMARKED)


def word_identity(context: str, offset: int, word: str) -> str:
    """Names a word's place in its sentence, whatever the diacritics and the line breaks."""
    marked = unmarked(f"{context[:offset]}\0{context[offset:]}")
    return f"{sha256(' '.join(marked.split()).encode(errors='replace')).hexdigest()[:16]}:{word}"


def identity(finding: Finding) -> str:
    """Names a finding in any later check of its file, wherever its line has moved."""
    what = finding.word if finding.spelling else f"{finding.checker}:{finding.rule}"
    return word_identity(finding.context, finding.offset, what)


def is_among(finding: Finding, words: Set[str]) -> bool:
    """A word in lower case stands for any case. A name does not stand for a common word."""
    word = finding.word
    if not words or not finding.spelling:
        return False
    return word in words or word.lower() in words or (word.isupper() and word.title() in words)


class _Decisions:
    """Those of one project."""

    def __init__(self, turn: Workspace, file: Path) -> None:
        self.paths: dict[str, set[str]] = defaultdict(set)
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
            else:
                self.paths[f"{entry.key}:{entry.word}"].add(entry.path)

    def keeps(self, finding: Finding, path: str) -> bool:
        paths = self.paths and self.paths.get(identity(finding))
        follows = paths and finding.spelling and len(finding.context.split()) >= _DISTINCTIVE
        return bool(follows or (paths and path in paths)) or is_among(finding, self.words)


class Kept:
    """The decisions of each project that a turn's files lie in."""

    def __init__(self, turn: Workspace) -> None:
        self._turn = turn
        self._known: dict[Path, _Decisions] = {}
        self._added: dict[Path, set[str]] = defaultdict(set)

    def applied(self, checker: str, judged: Sequence[tuple[File, Result]]) -> list[Result]:
        """The results, with what was kept as a SKIP. Only that much is recorded for a replay."""

        def look() -> dict[str, list[str]]:
            found = {}
            for file, result in judged:
                root, name = self._place(file.path)
                listed = (each for each in result.findings if each.verdict != "SKIP")
                if kept := [identity(it) for it in listed if self._known[root].keeps(it, name)]:
                    found[file.source.path] = kept
            return found

        by_path = self._turn.observe(f"kept:{checker}", look)
        results = []
        for file, result in judged:
            if kept := set(by_path.get(file.source.path, ())):
                findings = [_skipped(it) if identity(it) in kept else it for it in result.findings]
                result = result._replace(findings=findings)
            results.append(result)
        return results

    def add(self, path: Path, findings: Iterable[Finding]) -> None:
        root, name = self._place(path)
        for each in findings:
            key, _, word = (id := identity(each)).partition(":")
            # A replay records all that it would add, since its first version has added it already.
            if name not in (paths := self._known[root].paths[id]) or not self._turn.access.live:
                paths.add(name)
                near = each.context[max(0, each.offset - 20) : each.offset + len(each.word) + 20]
                self._add(root, _Entry(VERSION, name, key, word, near))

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
