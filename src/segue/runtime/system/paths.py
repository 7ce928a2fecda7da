"""Two questions about a path that pathlib answers too slowly, or with an error."""

import os
from os.path import normcase
from pathlib import Path


def leads_into(path: Path, folder: Path) -> bool:
    """Whether `path`, with links followed, lies in `folder`. pathlib's own raises on a loop."""
    return Path(os.path.realpath(path)).is_relative_to(folder)


def relative(path: Path, folder: Path) -> str:
    """`path` from `folder` if it lies inside, else as it is. pathlib's own is far slower."""
    whole, prefix = path.as_posix(), folder.as_posix().rstrip("/") + "/"
    if len(whole) <= len(prefix) and path == folder:
        return "."
    # On Windows, an editor may say `c:` where the system says `C:`.
    inside = whole.startswith(prefix) or normcase(whole).startswith(normcase(prefix))
    return whole[len(prefix) :] if inside else whole


def outer_packages(folder: Path) -> list[Path]:
    """The `node_modules` of the checkouts around a folder, which Node uses for a worktree there."""
    tops = (above for above in folder.parents if os.path.lexists(above / ".git"))
    return [top / "node_modules" for top in tops if (top / "node_modules").is_dir()]
