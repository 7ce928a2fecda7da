"""Python environments that serve another checkout than the one that they were made for."""

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from segue.checks.decoding import is_binary
from segue.runtime.project import find_root

_SITES = "lib/*/site-packages", "Lib/site-packages"
_EDITABLE = "*.pth", "*.egg-link", "_*editable*.py"


def in_main_checkout(folder: Path) -> Path | None:
    """The same folder there, if this one lies in a linked worktree."""
    top = find_root(folder, [".git"])
    with suppress(OSError):  # The main checkout's `.git` is a folder.
        link = os.fsdecode((top / ".git").read_bytes())
        if main := re.fullmatch(r"gitdir: (.*)/\.git/worktrees/[^/]+", link.strip()):
            return (top / main[1]).resolve() / folder.relative_to(top)
    return None


def sites(environment: Path) -> list[Path]:
    return [site for form in _SITES for site in environment.glob(form)]


def editable_installs(environment: Path) -> str | None:
    """The text of the files that name their folders. None if this is no environment."""
    own = sites(environment)
    links = (link for site in own for form in _EDITABLE for link in site.glob(form))
    return "\n".join(os.fsdecode(link.read_bytes()) for link in links) if own else None


def search_path(top: Path, files: Iterable[Path], rest: str) -> str:
    """A `PYTHONPATH` that has the packages among these files ahead of any install."""
    marks = (path for path in files if path.name in ("pyproject.toml", "setup.py"))
    packages = dict.fromkeys(path.parent for path in marks) or [top]
    search = [str(own / "src" if (own / "src").is_dir() else own) for own in packages]
    return os.pathsep.join(filter(None, [*search, rest]))


def layer_over(real: Path, layer: Path, made_at: Path, keeps_installs: bool) -> None:
    """Make an environment that has all of the `real` one, which may be a copy from `made_at`."""
    for site in real.glob(_SITES[0]):
        (own := layer / site.relative_to(real)).parent.mkdir(parents=True)
        if keeps_installs:
            own.mkdir()
            lines = f"{site}\nimport site; site.addsitedir({str(site)!a})\n"
            (own / "real.pth").write_bytes(os.fsencode(lines))
        else:
            own.symlink_to(site)
    (layer / "bin").mkdir(parents=True)
    for path in filter(Path.is_file, (*real.iterdir(), *real.glob("bin/*"))):
        own = layer / path.relative_to(real)
        if is_binary(path):
            own.symlink_to(path.resolve())
        else:  # A script names its interpreter.
            own.write_bytes(path.read_bytes().replace(bytes(made_at), bytes(layer)))
            shutil.copymode(path, own)
