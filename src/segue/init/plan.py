"""The edits that `init` means to make. Nothing is written until all of them are known."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from segue.contract import SegueError
from segue.init.jsonc import Unmergeable, fitted
from segue.runtime.files.workspace import Workspace
from segue.runtime.system.paths import leads_into

_FORMATTERS = ".prettierrc*", "prettier.config.*", ".oxfmtrc*", "biome.json*", "package.json"


@dataclass
class Plan:
    """Files are named from `root`. `left` says what was not set up, and what to do about it."""

    turn: Workspace
    root: Path
    contents: dict[Path, bytes] = field(default_factory=dict)
    purposes: dict[Path, list[str]] = field(default_factory=dict)
    left: list[str] = field(default_factory=list)

    def has(self, *patterns: str) -> bool:
        return any(next(self.root.glob(pattern), None) for pattern in patterns)

    def text(self, name: str) -> str:
        """As it will be. It is empty if the file cannot be read, which `edit` would report."""
        path = self.root / name
        with suppress(UnicodeDecodeError, OSError, SegueError):
            if leads_into(path, self.root):
                content = self.contents.get(path.resolve()) or self.turn.read(path.resolve())
                return (content or b"").decode("utf-8-sig")
        return ""

    def _line_width(self) -> int:
        """That of the project's formatter of JSON."""
        paths = (path for form in _FORMATTERS for path in self.root.glob(form))
        texts = "".join(f"{path.name}\n{self.text(path.name)}" for path in paths)
        stated = re.search(r"(?:print|line)Width\W+(\d{1,4})", texts)
        return int(stated[1]) if stated else 100 if "oxfmt" in texts else 80

    def edit(self, name: str, purpose: str, change: Callable[[str], str], blank: str = "") -> None:
        """`change` gets the file's text with LF line ends and no BOM, or `blank` if it has none."""
        path = self.root / name
        try:
            if not leads_into(path, self.root):
                raise Unmergeable("it is a link that leads out of the project")
            path = path.resolve()  # Hosts often share one file or folder through a link.
            old = self.contents.get(path) or self.turn.read(path) or b""
            text = old.decode("utf-8-sig")
            crlf = 0 < text.count("\r\n") == text.count("\n")
            before = text.replace("\r\n", "\n") if crlf else text
            after = change(before if before.strip() else blank)
        except (Unmergeable, UnicodeDecodeError, OSError, SegueError) as error:
            cause = "it is not UTF-8" if isinstance(error, UnicodeError) else str(error).rstrip(".")
            self.left.append(f"{name} did not get {purpose}: {cause}")
            return
        if after != before:
            after = fitted(after, before, self._line_width()) if name.endswith(".json") else after
            new = after.replace("\n", "\r\n") if crlf else after
            self.contents[path] = new.encode("utf-8-sig" if old.startswith(BOM_UTF8) else "utf-8")
            self.purposes.setdefault(path, []).append(purpose)
