import shutil

import pytest

from tests.support import ROOT, git

_PACKAGED = ("pyproject.toml", "README.md", "LICENSE", "NOTICE")


@pytest.fixture
def store(project):
    """Nothing here depends on the store, so one is enough."""
    return "sqlite"


@pytest.fixture
def release(project, tmp_path, monkeypatch):
    """A git repository of Segue as the working tree has it, for others' tools to install from."""
    folder = tmp_path / "segue"
    shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("licenses", "skills"):
        shutil.copytree(ROOT / name, folder / name)
    for name in (*_PACKAGED, ".pre-commit-hooks.yaml", "action.yml"):
        shutil.copy(ROOT / name, folder)
    git("init", "--quiet", cwd=folder)
    git("add", ".", cwd=folder)
    git("commit", "--quiet", "--message=Release", cwd=folder)
    git("tag", "v1.0.0", cwd=folder)
    monkeypatch.setenv("PIP_COMPILE", "false")
    return folder
