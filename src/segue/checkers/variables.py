"""The environment variables with which a checker's program runs."""

import os
from collections.abc import Sequence
from pathlib import Path

from segue.checks import environments
from segue.checks.listing import names_under

Variables = dict[str, str]


def is_in_environment(program: Path) -> bool:
    """Whether it is installed in one of Python's."""
    return (program.parent.parent / "pyvenv.cfg").exists()


def with_path(env: Variables, first: Sequence[Path], last: Sequence[Path]) -> Variables:
    if not (first or last):
        return env
    return env | {"PATH": os.pathsep.join(map(str, [*first, *os.get_exec_path(env), *last]))}


def for_worktree(env: Variables, program: Path, root: Path, main: Path) -> Variables:
    """With the code at `root` ahead of an editable install of the `main` checkout."""
    used = program.parent.parent if is_in_environment(program) else env.get("VIRTUAL_ENV")
    if not used or str(main) not in (environments.editable_installs(Path(used)) or ""):
        return env
    files = (root / name for name in names_under(root, root, lambda name: True, ""))
    return env | {"PYTHONPATH": environments.search_path(root, files, env.get("PYTHONPATH", ""))}
