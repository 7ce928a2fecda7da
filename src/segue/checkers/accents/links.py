"""Links from one file to a heading in another, found in this audit or in an earlier one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from segue.checkers.accents.examine import with_links
from segue.checks.checker import Result
from segue.checks.file import File
from segue.runtime.files.workspace import Workspace


def guard(turn: Workspace, judged: Sequence[tuple[File, Result]]) -> Iterator[Result]:
    """Hold back each change to a heading that another file links to."""
    audited = {file.source.stored for file, _ in judged}
    now: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for file, result in judged:
        for link in result.notes.links:
            if link.target and file.path and file.source.stored:
                entry = file.source.stored, _page(file.path.parent / link.target)
                now[link.fragment.lower()].add(entry)

    def earlier(fragment: str) -> set[tuple[str, str]]:
        noted = turn.recall(f"link:{fragment}") or []
        return {(source, page) for source, page in noted if source not in audited}

    def is_linked(page: str, anchor: str) -> bool:
        return any(target == page for _, target in now.get(anchor, ())) or any(
            target == page and _still_links(turn, source, anchor)
            for source, target in earlier(anchor)
        )

    for fragment, entries in now.items():
        turn.remember(f"link:{fragment}", sorted(entries | earlier(fragment)))
    for file, result in judged:
        passages = result.notes.passages.values()
        anchors = {anchor for passage in passages for anchor in passage.anchors}
        page = _page(file.path) if file.path and anchors else None
        yield with_links(result, {anchor for anchor in anchors if page and is_linked(page, anchor)})


def _still_links(turn: Workspace, source: str, fragment: str) -> bool:
    try:
        content = turn.read(turn.project.located(source), consulted=True) or b""
    except OSError:
        return True
    return f"#{fragment}" in unquote(content.replace(b"\0", b"")).lower()


def _page(path: Path) -> str:
    """Return a page's name without folders or suffix, since those may differ in its URL."""
    route = PurePosixPath(unquote(path.as_posix().partition("?")[0]).lower())
    parts: list[str] = []
    for part in route.parts:
        parts = parts[:-1] if part == ".." else [*parts, part]
    name = parts[-1].partition(".")[0] if parts else ""
    return parts[-2] if name in ("index", "_index", "readme") and len(parts) > 1 else name
