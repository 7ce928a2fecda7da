"""An earlier tree in a temporary folder, for programs that must read it from a disk.

A program there must see none of today's code, and write nothing to the real project. So only
installed packages are linked, and their links to the project's own lead into the checkout.
"""

import math
import os
import re
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from segue.checks import builds, environments, installed, outside_code
from segue.checks.package_copies import Copies, below
from segue.checks.repository import Repository
from segue.runtime.system import disk
from segue.runtime.system.git import GitError, git
from segue.runtime.system.paths import outer_packages

_REBUILT = re.compile(r"(?i)cache|^(target|\.segue|\.[nt]ox)$|\.tsbuildinfo$")
_VERSION = re.compile(r"_*version_*\.py")
"""Each install writes it anew. It holds no code, and its package does not load without it."""
_LONG_AGO = 10**9


class Then(NamedTuple):
    """What a checkout has of the files that git ignores."""

    since: float
    """One that was written later, as a build is, is left out. So are the `new`."""
    new: Collection[Path]
    has_saved_builds: bool
    copies: Copies


class Checkout:
    def __init__(
        self, repository: Repository, tree: str, scratch: Path, is_commit: bool, then: Then
    ) -> None:
        self.is_commit = is_commit
        since, self._new, has_saved_builds, self._copies = then
        self._real, self._root = repository.top, scratch / "tree"
        self.top = self._below(self._real)
        self.top.mkdir(parents=True)
        git(self.top, "init", "--quiet", "--template=")
        stores = "".join(f"{store}\n" for store in repository.stores if store.is_dir())
        (self.top / ".git/objects/info/alternates").write_bytes(os.fsencode(stores))
        self._bring_history(repository)
        git(self.top, "read-tree", "-u", "--reset", tree, env={"GIT_LFS_SKIP_SMUDGE": "1"})
        names = os.fsdecode(git(self.top, "ls-files", "-z")).split("\0")[:-1]
        self.files = [self._real / name for name in names]
        """As the real project names them."""
        self._environments = {*filter(environments.sites, self._copies.environments)}
        self._layers: list[Path] = []
        if has_saved_builds:
            with suppress(OSError):
                saved = repository.own / builds.SAVED
                self._copy(filter(Path.is_file, saved.rglob("*")), saved, since)
        for name in repository.ignored():
            with suppress(OSError):
                self._bring(self._real / name, since)
        self._bring_empty_folders(repository, since)
        for top in repository.inner_worktrees:  # A program may find them, and their old faults.
            with suppress(OSError, GitError):
                inner = os.fsdecode(git(top, "ls-files", "-zco", "--exclude-standard")).split("\0")
                self._copy(filter(Path.is_file, map(top.joinpath, inner)), self._real, math.inf)
        for packages in outer_packages(self._real)[:1]:
            is_free = not os.path.lexists(own := self.top / packages.name)
            (own if is_free else self.top.parent / packages.name).symlink_to(packages)
        with suppress(OSError):
            self._bring_outside_code(repository, has_saved_builds)
        for path in self.files:
            if path.suffix in (".py", ".pyi") and not self.of(path).is_symlink():
                # mypy trusts its cache for a file of the same size and second.
                os.utime(self.of(path), (_LONG_AGO, _LONG_AGO))
            elif (empty := self.of(path)).is_dir() and not empty.is_symlink():  # A submodule.
                empty.rmdir()
                empty.symlink_to(path)
        self.env = self._variables(scratch) | self._go_path()

    def of(self, path: Path) -> Path:
        """The checkout's version of a real path."""
        return self.top / path.relative_to(self._real)

    def _bring_history(self, repository: Repository) -> None:
        """A build or a test may ask git for the version."""
        if repository.head:
            refs = repository.git("for-each-ref", "--format=%(objectname) %(refname)")
            (self.top / ".git/packed-refs").write_bytes(refs)
            (self.top / ".git/HEAD").write_text(f"{repository.head}\n", "ascii")
        with suppress(FileNotFoundError):
            shutil.copy(repository.stores[0].with_name("shallow"), self.top / ".git")

    def _bring_outside_code(self, repository: Repository, has_saved: bool) -> None:
        """What has changed since the prompt comes from its copy, or not at all."""

        def link(path: Path) -> None:
            # A layer is made in its environment's place, which must not be the real one.
            if any(path in own.parents for own in (*changed, *self._environments)):
                self._below(path).mkdir(exist_ok=True)
                for inner in path.iterdir():
                    link(inner)
            elif not (path in changed or os.path.lexists(self._below(path))):
                self._below(path).symlink_to(path)

        changed = outside_code.changed_since(
            installed.saved(repository).outside if has_saved else {}
        )
        for path in changed:
            if (copy := outside_code.copy_of(repository, path)).is_dir():
                shutil.copytree(copy, self._below(path), dirs_exist_ok=True)
            elif copy.exists():
                self._below(path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(copy, self._below(path))
        named = outside_code.named_by(self._real, self.files, self.of)
        for path in {outside_code.beside(self._real, path) for path in named}:
            link(path)

    def _below(self, path: Path) -> Path:
        """The folders above the project keep their names, which Go and some tests rely on."""
        return below(self._root, path)

    def _go_path(self) -> dict[str, str]:
        """Go would find the real project by its import path, if that lies in a GOPATH."""
        given = os.environ.get("GOPATH") or str(Path.home() / "go")
        folders = (Path(entry).resolve() for entry in given.split(os.pathsep) if entry)
        own = [self._below(top) for top in folders if self._real.is_relative_to(top / "src")]
        # Its modules are downloaded into the first entry.
        cache = os.environ.get("GOMODCACHE") or f"{given.split(os.pathsep)[0]}/pkg/mod"
        return {"GOPATH": f"{own[0]}{os.pathsep}{given}", "GOMODCACHE": cache} if own else {}

    def real(self, path: Path) -> Path:
        return self._real / path.relative_to(self.top)

    def behind(self, path: Path) -> Path:
        """The file that one of its paths stands for, through a link or a layer."""
        real = self.real(path) if path.is_relative_to(self.top) else path
        is_lent = any(map(real.is_relative_to, self._environments))
        return Path(os.path.realpath(self._copies.of(real) if is_lent else path))

    def with_real_paths(self, text: str) -> str:
        text = text.replace(self.env["CARGO_TARGET_DIR"], str(self._real / "target"))
        for own in (self._real, *self._layers):
            text = text.replace(str(self._below(own)), str(own))
        return self._copies.with_real_paths(text)

    def with_layers(self, text: str) -> str:
        """A word of a command or a variable's value, which may name an environment by its path."""
        for real in self._layers:
            form = rf"(?<![\w.-]){re.escape(str(real))}(?![\w.-])"
            text = str(self._below(real)).join(re.split(form, text))
        return text

    def lend_environments(self, is_safe: bool) -> None:
        """Link Python's environments, or layers: over a copy, or if the command might install."""
        self._layers = [
            path for path in self._environments if not is_safe or path in self._copies.environments
        ]
        for path, own in ((path, self._below(path)) for path in self._environments):
            if own.is_symlink():
                own.unlink()
            shutil.rmtree(own, ignore_errors=True)
            if path in self._layers:
                environments.layer_over(self._copies.of(path), own, path, not is_safe)
            else:
                own.symlink_to(path)

    def claim_cargo_s_folder(self) -> None:
        """Checkouts share it, and Cargo takes a build for theirs if their files are older."""
        last = Path(self.env["CARGO_TARGET_DIR"], "checkout")
        sources = [self.of(path) for path in self.files if path.suffix == ".rs"]
        if sources and disk.read(last) != bytes(self.top):
            for source in sources:
                with suppress(FileNotFoundError):
                    os.utime(source, follow_symlinks=os.name != "posix")
            last.parent.mkdir(parents=True, exist_ok=True)
            last.write_bytes(bytes(self.top))

    def env_for(self, environment: Path | None) -> dict[str, str]:
        """With the checkout's packages ahead of an editable install, which has today's code.

        In a Python `environment` that has no such install, that would let a program import more.
        """
        installs = (
            environments.editable_installs(self._copies.of(environment)) if environment else None
        )
        checkouts = filter(None, (self._real, environments.in_main_checkout(self._real)))
        if installs is not None and not any(str(top) in installs for top in checkouts):
            return self.env
        files, rest = map(self.of, self.files), self.env["PYTHONPATH"]
        return self.env | {"PYTHONPATH": environments.search_path(self.top, files, rest)}

    def _bring(self, path: Path, since: float) -> None:
        if not self.of(path).parent.is_dir() or self.of(path).is_symlink():
            return
        if path.name == "node_modules":
            self._mirror(path)
        elif (path / "pyvenv.cfg").exists():
            self._environments.add(path)
        elif self.of(path).exists():
            return
        elif path.name == ".mypy_cache":  # Without it, mypy takes several times as long.
            # But it would go on missing a module that is back here, or keep the module's new path.
            if all(file.exists() for file in self.files if file.suffix in (".py", ".pyi")):
                shutil.copytree(path, self.of(path))
        elif not _REBUILT.search(path.name):
            self._copy(builds.files_if_small(path), self._real, since)

    def _bring_empty_folders(self, repository: Repository, since: float) -> None:
        """Git has no record of them, and a test may need one."""
        for name in repository.names("ls-files", "-zo", "--directory"):
            path = self._real / name
            if (
                path in self._environments
                or path.name == "node_modules"
                or _REBUILT.search(path.name)
            ):
                continue
            with suppress(OSError):
                for own in filter(Path.is_dir, [path, *builds.contents_if_few(path)]):
                    if own.stat().st_mtime < since and not any(own.iterdir()):
                        self.of(own).mkdir(parents=True, exist_ok=True)

    def _copy(self, files: Iterable[Path], top: Path, since: float) -> None:
        for file in files:
            own = self.top / file.relative_to(top)
            is_older = file.stat().st_mtime < since or _VERSION.fullmatch(file.name)
            if is_older and file not in self._new and not os.path.lexists(own):
                own.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(file, own)

    def _mirror(self, folder: Path) -> None:
        """Around what the tree has there."""
        self.of(folder).mkdir(exist_ok=True)
        for path in self._copies.of(folder).iterdir():
            own = self.of(folder / path.name)
            is_folder = path.is_dir() and not (path.is_symlink() or own.is_symlink())
            if is_folder and (path.name.startswith("@") or own.is_dir()):
                self._mirror(folder / path.name)
            elif os.path.lexists(own):
                continue
            elif not (path.name.startswith(".") and _REBUILT.search(path.name)):
                real = Path(self._copies.with_real_paths(str(path.resolve())))
                is_own = real.is_relative_to(self._real) and "node_modules" not in real.parts
                target = self.of(real) if is_own else self._copies.of(real)
                own.symlink_to(target)

    def _variables(self, scratch: Path) -> dict[str, str]:
        search = []
        for entry in filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)):
            search.append(
                str(self.of(Path(entry))) if Path(entry).is_relative_to(self._real) else entry
            )
        return {
            name: value for name, value in os.environ.items() if not name.startswith("GIT_")
        } | {
            "PYTHONPATH": os.pathsep.join(search),
            # These would install into the linked packages, or fail where the real project does not.
            "UV_NO_SYNC": "1",
            "pnpm_config_verify_deps_before_run": "false",
            # These would keep results under paths that the real project then uses.
            "MYPY_CACHE_DIR": ".mypy_cache",
            "GOLANGCI_LINT_CACHE": str(scratch / "golangci"),
            "CARGO_TARGET_DIR": str(
                self._real / "target/segue"
                if (self._real / "target").is_dir()
                else scratch / "target"
            ),
        }
