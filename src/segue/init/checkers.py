"""Segue's own settings, with the checkers that the project already uses. Start at `set_up`.

`scripts`, `tasks` and `hooks` find the project's commands, `uses` reads each, and `tables` words
them. `mentions` finds the tools that all these missed.
"""

import configparser
import dataclasses
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, count
from pathlib import Path

import yaml
from msgspec.structs import replace

from segue.checkers import presets
from segue.checkers.configuration import Configuration
from segue.checkers.settings import CheckSettings
from segue.init import hooks, mentions, pre_commit, scripts, tables, uses
from segue.init.known import KNOWN
from segue.init.plan import Plan
from segue.init.shell import Command
from segue.init.uses import Use
from segue.runtime import settings
from segue.runtime.project import Project

_NEW = "# Segue's settings. This file also marks the top of the project.\nversion = 1\n"
_MALFORMED = (
    yaml.YAMLError,
    configparser.Error,
    re.error,
    ValueError,
    SyntaxError,
    RecursionError,
    OSError,
)
_MISSHAPEN = AttributeError, LookupError, TypeError
_REMEDY = "a [checks.NAME] table with its `command`, and `output` as text, exit or rewrite"


def set_up(plan: Plan, project: Project, names: Sequence[str], checks: bool) -> set[str]:
    """Returns the tools that have a table. `names` are the project's files.

    A tool that is not installed gets none, since it would fail every `check`.
    """
    file = project.settings_file
    if not file.exists():
        plan.edit(file.name, "the settings", lambda _: _NEW)

    def add(name: str, table: tables.Table, text: str) -> str:
        return settings.with_value(file, text.encode(), ("checks", name), table).decode()

    present = project.settings.section("checks", dict[str, CheckSettings])
    has_table = {_tool_of(name, entry, plan.root) for name, entry in present.items()} | {*present}
    found = [*_found(plan.root, [*names, pre_commit.NAME], plan.left)]
    taken, missing, unclear = set(present), [], list[str]()
    added, outdated, unused = set(), list[str](), list[str]()
    for preset in sorted(KNOWN.tools, key=partial(_turn_of, found)):
        own = [use for use in found if use.preset == preset and use.command]
        clear = [use for use in own if not (use.is_unclear or use.is_idle)]
        if preset in has_table:
            merged = tables.merged(clear, plan.root, names)
            outdated += map(_quoted, _not_among(present, merged, plan.root))
            continue
        left = [use for use in own if not clear or (use.is_unclear and not use.is_idle)]
        unclear += map(_quoted, left[:1])
        if not clear and _is_configured(preset, plan.root, found):
            if not _gives_way(preset, plan.root, names, found):
                clear = uses.bare(preset, plan.root, names, found)
            elif not KNOWN.tools[preset].implied:
                unused.append(preset)
        for use in tables.merged(clear, plan.root, names):
            if not _is_installed(use, plan.root):
                missing.append(preset)
                continue
            added.add(preset)
            taken.add(name := next(name for name in _names(use) if name not in taken))
            table = ({} if name == preset else {"preset": preset}) | tables.table_of(use, plan.root)
            why = "it only finds compile errors, and is no full build" if use.only_compiles else ""
            why = why or ("" if own else "the files suggest it, but no command was found")
            purpose = f"the checker {name} ({why})" if why else f"the checker {name}"
            plan.edit(file.name, purpose, partial(add, name, table))
    rest = [
        use for use in found if (checks or added) and not (use.command or use.preset in has_table)
    ]
    others = [use.preset for use in rest if not use.is_unclear]
    unknown = [use.preset for use in rest if use.is_unclear]
    seen = {
        *map(_program_of, [*has_table, *added, *missing, *unused, *(use.preset for use in found)])
    }
    mentioned = [*mentions.in_project(plan.root, names)] if checks or added else []
    unread = [
        f"{tool} in {name}"
        for tool, name in dict(mentioned).items()
        if _program_of(tool) not in seen
    ]
    guessed = [
        f"{tool} in {name}"
        for tool, name in mentioned
        if tool in added - {use.preset for use in found}
        and re.fullmatch(KNOWN.mentions.automation, name)
    ]
    for tools, fact in (
        (missing, "{} (found here, but not installed): install each, and run this again"),
        (
            unclear,
            "{} (left out, as what it checks is not certain): write its table under [checks]",
        ),
        (unused, "{} (configured, but no command was found): to run one, add [checks.NAME]"),
        (outdated, "{} (run here with other words than its table has): compare the two"),
        (guessed, "{} (how it runs there was not read): give its table the same flags and paths"),
        (others, f"{{}} (used here, with no preset): to run one, give it {_REMEDY}"),
        (unknown, "{} (run here, and unknown): if one is a check, write its table under [checks]"),
        (
            unread,
            "{} (named, but no command was found): to run one, write its table under [checks]",
        ),
    ):
        if tools:
            plan.left.append(fact.format(", ".join(dict.fromkeys(tools))))
    return has_table | added


def new_commands(
    project: Project, changed: Sequence[str], earlier_text: Callable[[str], str]
) -> Iterator[str]:
    """Those of a preset that a change to these files has added or reworded, and no table has."""
    root, present = project.root, project.settings.section("checks", dict[str, CheckSettings])
    for name in {pre_commit.NAME, *dict(scripts.readers(root, changed))}.intersection(changed):
        own = (use for use in _found(root, [name], []) if not use.is_idle)
        reworded = [
            use for use in own if any(word not in earlier_text(name) for word in use.command)
        ]
        yield from map(_quoted, _not_among(present, reworded, root))


def _turn_of(found: Sequence[Use], preset: str) -> int:
    """The order in which the project fixes files. Where it shows none, formatters go last."""
    fixers = [use.preset for use in found if use.fixes or use.is_given_files]
    if preset in fixers:
        return fixers.index(preset)
    return len(fixers) if presets.load(preset).output == "names" else -1


def _found(root: Path, names: Sequence[str], left: list[str]) -> Iterator[Use]:
    def read(reader: scripts.Reader, name: str) -> Iterator[Use]:
        for written in reader(root, name):
            for command in scripts.followed(written, root):
                # A shell script's own functions would look like programs.
                is_program = command is written or "--check" in command.words
                own = uses.unknown(command) if is_program else None
                if use := uses.read(command, root) or own:
                    yield dataclasses.replace(use, is_given_files=command.is_given_files)

    sources = (
        [(pre_commit.NAME, hooks.read(root, pre_commit.NAME))] if pre_commit.NAME in names else []
    )
    sources += [(name, read(reader, name)) for name, reader in scripts.readers(root, names)]
    malformed = []
    for name, found in sources:
        try:
            yield from found
        except (*_MALFORMED, *_MISSHAPEN):
            malformed.append(name)
    for name in dict.fromkeys(malformed):
        left.append(f"the tools in {name}, which is malformed: correct it, and run this again")


def _not_among(present: Mapping[str, CheckSettings], found: list[Use], root: Path) -> Iterator[Use]:
    """The commands that no table has, as after a change to the project's scripts."""
    for use in found:
        usual = presets.load(use.preset).command
        words, env = tables.table_of(use, root).get("command", usual), dict(use.env).items()
        own = (
            entry for name, entry in present.items() if _tool_of(name, entry, root) == use.preset
        )
        # A table may put a launcher first.
        alike = (entry for entry in own if (entry.command or usual)[-len(words) :] == words)
        if not any(env <= entry.env.items() for entry in alike):
            yield use


def _quoted(use: Use) -> str:
    return f"`{use.written[:80]}`"


def _tool_of(name: str, entry: CheckSettings, root: Path) -> str:
    use = uses.read(Command(entry.command or []), root)
    return entry.preset or (use.preset if use else name)


def _program_of(tool: str) -> str:
    """Cargo's and Go's subcommands are programs of their own."""
    program = presets.load(tool).command[0] if tool in KNOWN.tools else tool
    return tool if program in ("cargo", "go") else program


def _is_configured(name: str, root: Path, found: Sequence[Use]) -> bool:
    """Whether its configuration counts: a command of the same program would say more."""
    preset, tool = presets.load(name), KNOWN.tools[name]
    programs = {_program_of(use.preset) for use in found if use.command}
    signs = Configuration(root, replace(preset, config=tool.signs or preset.config))
    return bool(signs.marks_in(root)) and (tool.implied or _program_of(name) not in programs)


def _gives_way(name: str, root: Path, names: Sequence[str], found: Sequence[Use]) -> bool:
    used = {use.preset for use in found}
    used |= {"*" for use in found if use.command and not use.is_idle}
    if KNOWN.tools[name].needs_mention and "*" in used:
        return name not in used and name not in dict(mentions.in_project(root, names))
    return name not in used and any(
        other in used or (other == "golangci-lint" and _is_configured(other, root, found))
        for other in KNOWN.tools[name].yields_to
    )


def _is_installed(use: Use, root: Path) -> bool:
    program = tables.program_of(use, root)
    preset = program.preset.varied("if_config", program.configuration.text_in(root))
    word = (program.settings.command or preset.command)[0]
    folders = [use.folder or "", *(path.strip("/") for path in use.paths if uses.is_folder(path))]
    return any(program.locate(word, root / folder) for folder in folders)


def _names(use: Use) -> Iterator[str]:
    place = re.sub(r"[^A-Za-z0-9_]+", "-", Path(use.folder or "").name).strip("-")
    numbered = (f"{use.preset}-{number}" for number in count(2))
    return chain([use.preset], [f"{use.preset}-{place}"] if place else [], numbered)
