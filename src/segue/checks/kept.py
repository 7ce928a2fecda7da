"""What users decided to keep: `.segue-decisions/kept.jsonl`, which they commit.

One sorted JSON line a finding, in a folder whose `.gitattributes` has git merge by union.
"""

from hashlib import sha256
from pathlib import Path
from unicodedata import normalize

import msgspec
from msgspec.structs import replace

from segue.checks.finding import RULES, Finding
from segue.contract import SegueError, count
from segue.runtime.paths import relative
from segue.runtime.project import STATE, find_root
from segue.runtime.workspace import Workspace

FOLDER = ".segue-decisions"
VERSION = 1
_CONFLICT_MARKS = (b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")
_DISTINCTIVE = 5
"""Words. A decision on a sentence this long follows it to another file, as after a rename."""


class _Entry(msgspec.Struct, frozen=True):
    version: int
    path: str
    key: str
    word: str
    near: str = ""


# Stored keys depend on this table, so it must never change.
_UNMARKED = {
    code: base
    for code in (*range(0xC0, 0x250), *range(0x1E00, 0x1F00))
    if (base := normalize("NFD", chr(code))[0]).isascii()
}


def place_key(context: str, offset: int) -> str:
    """Names a place in a sentence, whatever the diacritics and the line breaks."""
    plain = context.translate(_UNMARKED)
    marked = f"{plain[:offset]}\0{plain[offset:]}"
    return sha256(" ".join(marked.split()).encode(errors="replace")).hexdigest()[:16]


def word_identity(context: str, offset: int, word: str) -> str:
    return f"{place_key(context, offset)}:{word}"


def identity(finding: Finding) -> str:
    """Names a finding in any later check of its file, wherever its line has moved."""
    what = finding.word if finding.spelling else f"{finding.checker}:{finding.rule}"
    return word_identity(finding.context, finding.offset, what)


class Decisions(msgspec.Struct, frozen=True):
    """What a file's project has kept: the paths, by `identity`."""

    paths: dict[str, set[str]] = {}
    path: str = ""

    def applied(self, finding: Finding) -> Finding:
        """The finding, as a SKIP if it was kept."""
        paths = self.paths and finding.verdict != "SKIP" and self.paths.get(identity(finding))
        if not paths:
            return finding
        follows = finding.spelling and len(finding.context.split()) >= _DISTINCTIVE
        if self.path not in paths and not follows:
            return finding
        skip = replace(finding, verdict="SKIP", rule="kept", reason=RULES["kept"])
        return replace(skip, candidates=(), breaks_link=False, held=False)


class Kept:
    """The decisions of each project that a turn's files lie in."""

    def __init__(self, turn: Workspace) -> None:
        self._turn = turn
        self._lines: dict[Path, set[bytes]] = {}
        self._paths: dict[Path, dict[str, set[str]]] = {}
        self._added: dict[Path, set[bytes]] = {}

    def of(self, path: Path) -> Decisions:
        root = self._root(path)
        return Decisions(self._paths[root], normalize("NFC", relative(path, root)))

    def add(self, path: Path, findings: list[Finding]) -> None:
        root, known = self._root(path), self.of(path)
        for each in findings:
            key, _, word = identity(each).partition(":")
            if known.path not in (paths := known.paths.setdefault(f"{key}:{word}", set())):
                paths.add(known.path)
                near = each.context[max(0, each.offset - 20) : each.offset + len(each.word) + 20]
                entry = _Entry(VERSION, known.path, key, word, near)
                self._added.setdefault(root, set()).add(msgspec.json.encode(entry))

    def changes(self) -> dict[Path, tuple[bytes, str]]:
        """The files to write, each with its content and what is new in it."""
        found = {}
        for root, added in self._added.items():
            lines = b"".join(line + b"\n" for line in sorted(self._lines[root] | added))
            found[root / FOLDER / "kept.jsonl"] = (
                lines,
                f"{count(len(added), 'word')} kept; commit it",
            )
            attributes = root / FOLDER / ".gitattributes"
            if self._turn.read(attributes, consulted=True) is None:
                found[attributes] = b"kept.jsonl merge=union\n", "created"
        return found

    def _root(self, path: Path) -> Path:
        root = self._turn.project.root
        if not path.is_relative_to(root):
            root = find_root(path.parent, (FOLDER, "segue.toml", ".git", STATE))
        if root not in self._lines:
            self._load(root)
        return root

    def _load(self, root: Path) -> None:
        file = root / FOLDER / "kept.jsonl"
        content = (self._turn.read(file, consulted=True) or b"").removeprefix(b"\xef\xbb\xbf")
        self._lines[root], self._paths[root] = set(), {}
        for number, line in enumerate(content.splitlines(), 1):
            if not line.strip() or line.startswith(_CONFLICT_MARKS):
                continue
            where = f"Line {number} of {self._turn.shown(file)}"
            try:
                entry = msgspec.json.decode(normalize("NFC", line.decode()), type=_Entry)
            except (msgspec.DecodeError, UnicodeError) as error:
                raise SegueError(f"{where} is no decision: {error}.", "Delete that line.") from None
            if entry.version > VERSION:
                raise SegueError(f"{where} has the newer format {entry.version}.", "Upgrade Segue.")
            self._lines[root].add(line)
            self._paths[root].setdefault(f"{entry.key}:{entry.word}", set()).add(entry.path)
