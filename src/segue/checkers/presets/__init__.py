"""The programs that need only their name. Each is a TOML file here, with the keys of `Preset`."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

import msgspec
from msgspec import Struct, field

from segue.checkers.readers import Unit
from segue.checkers.settings import TIMEOUT

_FOLDER = Path(__file__).parent
_SUFFIX = ".preset.toml"
"""Not `.toml` alone, or ruff would take its preset for its own configuration."""


class Sample(Struct, frozen=True, forbid_unknown_fields=True):
    """A small project, on which the tests compare Segue with the bare program."""

    files: dict[str, str]
    check: str
    """The project's own command, which fails on it."""
    fix: str = ""
    """The command that makes the same edits as Segue's FIXes."""
    entries: list[str] = []
    """What is left after that, as `path:line:rule`."""


class Preset(Struct, frozen=True, forbid_unknown_fields=True):
    """How to run a program and read it. A command of the settings' own is described so, too.

    In a list of words, `{files}` is many files, `{file}` is one, `{absolute}` is its whole path,
    `{report}` is a file for the program's findings, `{config}` is its configuration file,
    `{configs}` is a hash of the paths of all such files, and `{edition}` is a Rust file's.
    """

    command: list[str]
    """The project may give its own, with a launcher or flags."""
    output: str
    """The module of `readers` that reads it; or `names`, `exit` or `rewrite`."""
    arguments: list[str] = []
    """What Segue adds to the command, so that it writes nothing and can be read."""
    first: str = ""
    """One more, which must stand before the project's own words."""
    answer: str = ""
    """What Segue answers to each question that `arguments` make it ask."""
    drops: str = ""
    """A pattern for the words of a project's command that would undo `arguments`."""
    valued: str = "(?!)"
    """A pattern for more flags whose value may look like a file to check."""
    files: list[str] = field(default_factory=lambda: ["*"])
    also_files_of: str = ""
    """Another preset, whose `files` it takes too."""
    extensions: str = ""
    """A pattern for more extensions, with commas between, in its configuration or command."""
    more_files: str = ""
    """A pattern for a list of more `files` there."""
    shebang: str = ""
    """A pattern for the first line of the files without an extension that it takes too."""
    takes_python: bool = False
    """Whether, with `{files}` in the project's command, it gets what pre-commit calls Python."""
    scope: Literal["files", "project"] = "files"
    config: dict[str, str] = {}
    """The files that mark a folder as its own, each with a pattern that its text must hold."""
    more_config: list[str] = []
    """Other files that its results rest on."""
    outermost: bool = False
    """Whether it runs in the outermost such folder, as it finds the inner ones itself."""
    stays_in: dict[str, str] = {}
    """Like `config`, for the folders below that of its run which it does not enter."""
    needs_config: bool = False
    exit_codes: tuple[int, ...] = (0, 1)
    """Those of a run that came to its end. Any, if empty."""
    patterns: list[str] = []
    columns: Unit = "points"
    fatal: list[str] = []
    """The rules that say that a file could not be judged."""
    stops: list[str] = []
    """The rules whose errors keep it from judging the rest, so that they cannot be kept."""
    stopping_codes: tuple[int, ...] = ()
    """The exit codes of a run whose errors did so, whatever their rules."""
    breaks: list[str] = []
    """The rules that say that the code cannot run, so that only a person may keep them."""
    later: list[str] = field(default_factory=lambda: ["*[Uu]nused*"])
    """The rules that a later edit or a formatter commonly settles. They wait for the stop."""
    afresh: str = ""
    """The flag to ignore its cache, which may be wrong about a file that has moved."""
    cache_variable: str = ""
    """Names the folder of a cache that would otherwise answer with another checkout's paths."""
    lenient: list[str] = []
    """Last arguments, with which it goes on past its errors and calls them warnings."""
    includes: str = ""
    """A pattern for the lines by which a file takes in another, and is affected by it."""
    imports: str = ""
    """A pattern for the imports that it judges by whether the project has such a module."""
    declares: str = ""
    """A pattern for the name or the text of a file that affects those which do not import it."""
    needs_included: bool = False
    """Whether it reads such a file only if it is given that too."""
    asks: list[str] = []
    """The rules whose safe fixes are asked about: an agent may be about to use what they remove."""
    fails_on_warnings: str = ""
    """A pattern for a command that lets no warning pass. `.` is any command."""
    only_fixes: bool = False
    """Whether it lets pass whatever it does not fix."""
    format: list[str] = []
    """The command that formats its standard input.

    `{command}` is `command`, and `{program}` is that up to the program's name.
    """
    hides_bom: bool = False
    """Whether `format` must not be given the BOM, which the program keeps in a file."""
    formats: list[str] = field(default_factory=lambda: ["*"])
    """The rules that say that a file needs `format`."""
    manifest_flag: str = ""
    """Names a file, to the same effect as a run in that file's folder."""
    settings_flag: str = ""
    """For a program that takes one configuration, by the paths that it gets: the flag to set it.

    `{first}` is the folder of the project's first path, and `{config}` the file above them all.
    """
    stdin: list[str] = []
    """In place of `{files}`, to judge a text that is not on disk."""
    listing: list[str] = []
    """The arguments that make it list the files that it would read, of `{files}`."""
    unsuppressed: tuple[str, str] | None = None
    """A pattern for its comments that suppress a finding, and the flag that ignores them."""
    walks: bool = False
    """Whether it excludes files only as it walks, so that a run on `.` must confirm a finding."""
    walk: list[str] = []
    """Another command for that run, which names each file that it does not exclude."""
    walks_to: str = "(?!)"
    """A pattern for the only paths that need such a run."""
    reads_patterns: bool = False
    """Whether it reads a pattern among its paths itself. For any other, Segue does as `sh`."""
    needs_files: bool = False
    """Whether it fails for any path that is no file."""
    takes_folder: bool = False
    """Whether its `{file}` may be a folder, so that many files need no run each."""
    refuses_links: bool = False
    """Whether it must be given the file to which a link leads."""
    excluding: str = ""
    """The flag that makes it exclude a named file too. It is given in place of a walk of `.`."""
    obeys_git: bool = False
    """Whether it leaves out what git ignores, but only as it walks."""
    excludes_named: bool = False
    """Whether that run can begin at a file's outermost folder, and so spare it `.venv`."""
    writes: bool = False
    """Whether its configuration can make it write, whatever its arguments."""
    timeout: float = TIMEOUT
    variants: list[dict[str, Any]] = []
    """Other keys, for when `if_command`, `if_config`, `if_output` or `if_file` matches."""
    sample: Sample | None = None

    def varied(self, condition: str, text: str) -> Self:
        preset = self
        for variant in self.variants:
            if condition in variant and re.search(variant[condition], text):
                keys = {key: value for key, value in variant.items() if key != condition}
                preset = msgspec.convert(msgspec.structs.asdict(preset) | keys, type(self))
        return preset


@cache
def names() -> list[str]:
    return sorted(path.name.removesuffix(_SUFFIX) for path in _FOLDER.glob(f"*{_SUFFIX}"))


@cache
def load(name: str) -> Preset:
    keys = tomllib.loads((_FOLDER / f"{name}{_SUFFIX}").read_text("utf-8"))
    if other := keys.get("also_files_of"):
        keys["files"] += load(other).files
    return msgspec.convert(keys, Preset)
