"""What `init` knows of other programs: the shape of known.toml."""

import tomllib
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

_NOTHING = "(?!)"


class Flags(Struct, frozen=True, forbid_unknown_fields=True):
    """Patterns for the flags of any tool. A flag with a value is matched as `flag=value`."""

    noise: str
    """Those that change no finding, beside the preset's `drops`."""
    fixing: str
    idle: str
    """Those with which a command checks nothing, or never fails."""


class Compiler(Struct, frozen=True, forbid_unknown_fields=True):
    """A linter's command that only compiles, for a project that has no use for its lints."""

    beside: str
    """A pattern for the tools that show so, if the project runs one and never the linter."""
    command: str
    flags: str = _NOTHING
    """A pattern for the flags of those tools that choose the code to compile."""


class Tool(Struct, frozen=True, forbid_unknown_fields=True):
    """How to recognise a preset. `noise` and `idle` add to those of `Flags`."""

    commands: dict[str, str] = {}
    """How its commands may begin, each with the words to write if they are not the preset's."""
    parts: list[str] = []
    """The subcommands that do a part of what the preset's own does."""
    noise: str = _NOTHING
    idle: str = _NOTHING
    checking: str = ""
    """The flags without which it writes."""
    unclear: str = _NOTHING
    """A pattern for the arguments that Segue must not run unasked."""
    variables: str = _NOTHING
    """A pattern for the names of the environment's variables that change its findings."""
    needs_paths: bool = False
    signs: dict[str, str] = {}
    """The files that show it to be in use, if they are not the preset's `config`."""
    implied: bool = False
    """Whether a sign of it makes the bare preset safe, whatever else the project runs."""
    needs_mention: bool = False
    """Whether it yields to `*`, unless the project's dependencies or scripts name it."""
    stands_for: Compiler | None = None
    yields_to: list[str] = []
    """The tools that show, if the project has one and does not run this, that it has chosen so.

    `*` is any preset that it runs.
    """


class Action(Struct, frozen=True, forbid_unknown_fields=True):
    run: str
    inputs: dict[str, str] = {}
    flags: dict[str, str] = {}
    leaves: list[str] = []
    """The inputs that name files to leave out."""


class HookVersions(Struct, frozen=True, forbid_unknown_fields=True):
    ids: list[str]
    keys: dict[str, Any]
    since: str = "0.0"
    before: str = "9999.0"


class Mentions(Struct, frozen=True, forbid_unknown_fields=True):
    """Where a tool's name shows that the project may run it."""

    automation: str
    """A pattern for the scripts and pipelines that are not read as commands."""
    common_words: list[str]
    """The names that count there only with a flag or a path."""
    requirements: str
    """A pattern for the files with one package to a line."""
    dependencies: dict[str, list[str]]
    """Where a file lists the packages for development."""


class Known(Struct, frozen=True, forbid_unknown_fields=True):
    others: str
    """A pattern for the checking commands that have no preset."""
    ordinary: str
    """A pattern for the programs that are no check, or that only start others."""
    flags: Flags
    tasks: dict[str, list[str]]
    mentions: Mentions
    tools: dict[str, Tool]
    hooks: dict[str, dict[str, Any]]
    hook_versions: list[HookVersions]
    types: dict[str, list[str]]
    actions: dict[str, Action]


KNOWN = msgspec.convert(
    tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")), Known
)
