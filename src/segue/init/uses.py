"""Reads a command as a use of a preset: with which flags, from where, and on which files."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from segue.checkers import commands, presets
from segue.checkers.configuration import Configuration, text_of
from segue.checks import patterns
from segue.init import jsonc, scripts, shell
from segue.init.known import KNOWN, Compiler
from segue.init.shell import Command

_VALUED = r"(--(with|from|group|only-group|extra|python|package)|-p)\ "
_LAUNCHER = re.compile(
    rf"""(?x)(( \w+=\S* | env | cross-env | node | python[\d.]*(\ -[bBEIOPsSu]+)*\ -\w*m
    | npx | bunx | uvx | pipx\ run
    | go\ (run|tool) | (npm|pnpm|yarn|bun|uv|uv\ tool|poetry|pdm|pipenv|pixi)(\ (run|exec|dlx|x))?
    | (hatch|rye)\ run | {_VALUED}\S+ | (?!{_VALUED})--\S* | -[yqs] )\ )*"""
)
_OWN_ENVIRONMENT = r"(poetry|pdm|pipenv|pixi) run $"
_INDIRECT = (
    r"(xargs|find|docker run) .*|(npm|pnpm|yarn|lerna) (?!exec ).*exec .*"
    r"|uv .*-(directory|project)\b.*"
)
"""What chooses a program's files or its folder for it."""
_HARMLESS = r"(NODE_OPTIONS|NODE_ENV|CI|\w*COLOR|TIMING|DEBUG)"
_DENIES = r"(-D|--deny)[ =]?warnings"
_PATTERN = r"[*?\[{(]|^[!#]|\.\.\.$"
_STARTS = {
    start: (name, own.split() or presets.load(name).command)
    for name, tool in KNOWN.tools.items()
    for start, own in (tool.commands or {" ".join(presets.load(name).command): ""}).items()
}


@dataclass(frozen=True)
class Use:
    """`preset` is the program's name if it has none. Paths are from the project's root."""

    preset: str
    command: tuple[str, ...] = ()
    folder: str | None = None
    paths: tuple[str, ...] = (".",)
    """Folders, whose files the preset chooses from, and gitignore patterns. Folders end in `/`."""
    files_regex: str = ""
    exclude_regex: str = ""
    names_files: bool = False
    fixes: bool = False
    is_idle: bool = False
    is_unclear: bool = False
    env: tuple[tuple[str, str], ...] = ()
    is_given_files: bool = field(default=False, compare=False)
    """Whether `paths` are the patterns of a hook, and not the words of its command."""
    only_compiles: bool = field(default=False, compare=False)
    written: str = field(default="", compare=False)
    """The command, as the project has it."""


def read(command: Command, root: Path, is_given_files: bool = False) -> Use | None:
    """`is_given_files` if something adds the names of files to it."""
    for at, word in enumerate(command.words[:20]):
        program = re.sub(r"^\$\{\w+\}|(?<=.)@.*|\.(c?js|exe)$", "", word).rpartition("/")[2]
        before = "".join(f"{_plain(word)} " for word in command.words[:at])
        after = command.words[at + 1 :]
        is_direct = _LAUNCHER.fullmatch(before) and not re.fullmatch(_INDIRECT, before)
        if not (is_direct or re.fullmatch(_INDIRECT, before)):
            continue
        rest = [word for word in after if not word.startswith("+")]
        for start, arguments in ((" ".join([program, *rest[:1]]), rest[1:]), (program, rest)):
            if start in _STARTS:
                use = _use(*_STARTS[start], arguments, command, root, is_given_files)
                if not (is_direct and rest == after):
                    return replace(use, is_unclear=True)
                return _launched(_with_variables(use, command, at), before, root)
            if re.fullmatch(KNOWN.others, start):
                env, written = tuple(command.env.items()), " ".join(command.words)
                return Use(start, folder=command.folder, env=env, written=written)
    return None


def unknown(command: Command) -> Use | None:
    """For a command that `read` does not know: its program, unless that is surely no check."""
    line = "".join(f"{_plain(word)} " for word in command.words[:20])
    start = _LAUNCHER.match(line)
    rest = re.match(r"((cargo|go) (\+\S+ )?)?\S*", line[start.end() if start else 0 :])
    program = re.sub(r" \+\S+", "", rest[0]).strip() if rest else ""
    if script := re.search(r"(?:^| )(?:python[\d.]*|node) ([\w.-]+\.(?:py|[cm]?js)) ", line):
        return Use(script[1], is_unclear=True) if command.may_fail else None
    is_task = re.match(
        r"(hatch|pdm|pixi|rye) |(npm|pnpm|yarn|bun) (?!exec|dlx)|uv (?!run|tool run)", line
    )
    if is_task or not command.may_fail or re.fullmatch(KNOWN.ordinary, program):
        return None
    name = r"[a-z][a-z\d.-]+" if f" -m {program} " in line else r"(action:|\w+ )?[a-z][a-z\d-]+"
    return Use(program, is_unclear=True) if re.fullmatch(name, program) else None


def bare(name: str, root: Path, names: Sequence[str], found: Sequence[Use]) -> list[Use]:
    """For a preset that is configured, and that no clear command is known of."""
    compiler = KNOWN.tools[name].stands_for
    if compiler and (others := _in_its_place(name, compiler.beside, root, found)):
        modules = Configuration(root, presets.load(name))
        builds = [use for use in others if use.folder and modules.marks_in(root / use.folder)]
        # A formatter's run shows only the folder, and not the variables of its build.
        built = {use.folder for use in builds if not use.command}
        builds = [use for use in builds if not (use.command and use.folder in built)]
        builds += [] if any(use.folder == "." for use in builds) else [Use(name, folder=".")]
        return [_compiling(name, compiler, use, root) for use in builds]
    if name == "tsc":  # Any deeper configuration that is no package's may be a test's sample.
        members = patterns.parse(scripts.workspaces(root))
        folders = (path.rpartition("/")[0] for path in names if path.endswith("/tsconfig.json"))
        return [Use(name, folder=".")] + [
            Use(name, folder=folder, paths=(f"/{folder}/",))
            for folder in folders
            if "/" not in folder or patterns.ignores(members, folder, True)
        ]
    if name != "markdownlint":
        return [Use(name, folder=".")]
    # Its two programs choose their files otherwise than the preset does.
    start = ["markdownlint-cli2"] if any(root.glob(".markdownlint-cli2.*")) else [name]
    return [_use(name, start, [], Command(start), root, is_given=False)]


def _compiling(name: str, compiler: Compiler, build: Use, root: Path) -> Use:
    """The preset's command that compiles what `build` does."""
    *start, last = compiler.command.split()
    flags = " ".join(re.findall(compiler.flags, build.written)).split()
    counts, folder = KNOWN.tools[name].variables, build.folder or "."
    env = sorted(pair for pair in build.env if re.fullmatch(counts, pair[0]) and "$" not in pair[1])
    return Use(
        name,
        (*start, *flags, last),
        folder,
        tuple(_paths(root, folder, ".")),
        env=(*env,),
        only_compiles=True,
    )


def _in_its_place(name: str, others: str, root: Path, found: Sequence[Use]) -> list[Use]:
    """The uses of the `others`, if the project neither runs nor configures this linter."""
    used = [use.preset for use in found]
    configured = [*(path.name for path in root.glob(f"*{name}.toml")), text_of(root / "Cargo.toml")]
    is_wanted = name in " ".join([*used, *configured])
    return [] if is_wanted else [use for use in found if re.match(others, use.preset)]


def _plain(word: str) -> str:
    """A launcher without its folder, and a variable without the spaces in its value."""
    name = re.sub(r"^\$\{\w+\}(?=\w)", "", word).rpartition("/")[2]
    return word.replace(" ", "") if "=" in word else name


def _with_variables(use: Use, command: Command, at: int) -> Use:
    """Those of its pipeline, and those before its program, which is the word `at`."""
    pairs = (re.fullmatch(r"(?s)([A-Z_]+)=(.*)", word) for word in command.words[:at])
    own, counts = {pair[1]: pair[2] for pair in pairs if pair}, KNOWN.tools[use.preset].variables
    env = {key: value for key, value in (command.env | own).items() if re.fullmatch(counts, key)}
    is_unknown = any(not re.fullmatch(_HARMLESS, key) for key in own.keys() - env.keys())
    is_unclear = use.is_unclear or is_unknown or "$" in "".join(env.values())
    use = replace(use, env=tuple(sorted(env.items())), is_unclear=is_unclear)
    # The preset goes on past denied warnings only if its command shows that they are denied.
    if re.search(_DENIES, env.get("RUSTFLAGS", "")) and not re.search(
        _DENIES, " ".join(use.command)
    ):
        dashes = () if "--" in use.command else ("--",)
        return replace(use, command=(*use.command, *dashes, "-Dwarnings"))
    return use


def _launched(use: Use, before: str, root: Path) -> Use:
    """With the launcher among the words before its program, if it needs that."""
    launcher = re.search(_OWN_ENVIRONMENT, before)
    if (
        launcher
        and shutil.which(launcher[1])
        and not (root / (use.folder or "") / ".venv").exists()
    ):
        return replace(use, command=(launcher[1], "run", *use.command))
    return use


def _use(
    name: str, start: list[str], words: list[str], command: Command, root: Path, is_given: bool
) -> Use:
    preset, tool, folder = presets.load(name), KNOWN.tools[name], command.folder
    flags, targets = _split(name, words, root / folder)
    if start == ["markdownlint-cli2"] and not is_given:
        targets += _configured_globs(root / folder)
    globs = [glob for target in targets for glob in shell.unbraced(target)]
    paths = [path for glob in globs for path in _paths(root, folder, glob)]
    takes_files = commands.names_files(preset.arguments)
    if not takes_files:
        paths = []  # It also reads what they import.
    if all(path.startswith("!") for path in paths):
        paths[:0] = _paths(root, folder, ".")

    def has(pattern: str) -> bool:
        return any(re.fullmatch(pattern, word) for word in words)

    is_unclear = (
        re.search(rf"\$|\{{\}}|[!@+*?]\(|{tool.unclear}", " ".join([*start, *flags, *globs]))
        or not (root / folder).is_dir()
        or re.search(r"(^|\n!?/)(\.\./|\.\.$|/)", "\n".join([folder, *paths]))
        or (not takes_files and any("*" in target for target in targets))
    )
    # What looks like a flag's value may be a variable that holds the paths.
    is_aimless = tool.needs_paths and not (targets or is_given or is_unclear)
    skips_hidden = start == ["markdownlint"] and not (is_given or has("--dot|-d"))
    return Use(
        name,
        (*start, *flags),
        folder,
        tuple(paths),
        exclude_regex=r"(^|/)\." if skips_hidden and "/." not in "".join(paths) else "",
        names_files=is_given or (takes_files and not any(map(is_folder, paths))),
        fixes=has(KNOWN.flags.fixing) or bool(tool.checking and not has(tool.checking)),
        is_idle=bool(has(KNOWN.flags.idle) or has(tool.idle) or is_aimless or not command.may_fail),
        is_unclear=bool(is_unclear),
        is_given_files=is_given,
        written=" ".join(command.words).replace("$_", "$…"),
    )


def _split(name: str, words: Sequence[str], folder: Path) -> tuple[list[str], list[str]]:
    """The words that change its findings, and the paths. A tool that takes no files keeps those."""
    preset, tool = presets.load(name), KNOWN.tools[name]
    takes_files = commands.names_files(preset.arguments)

    def is_noise(word: str) -> bool:
        return any(
            re.fullmatch(pattern, word) for pattern in (preset.drops, tool.noise, KNOWN.flags.noise)
        )

    flags, targets, rest = list[str](), list[str](), [word for word in words if word]
    while rest:
        group = [word := rest.pop(0)]
        if word == "--" and takes_files:
            continue
        if not word.startswith("-"):
            targets.append(word)
            if takes_files:
                continue
        elif rest and "=" not in word and not rest[0].startswith("-"):
            is_path = re.search(_PATTERN, rest[0]) or os.path.exists(folder / rest[0])  # noqa: PTH110
            takes_any = not is_noise(word) or is_noise(f"{word}={rest[0]}")
            if takes_any and (commands.takes_path(preset, word) or not is_path):
                group.append(rest.pop(0))
        if group == targets[-1:] or not is_noise("=".join(group)):
            flags += group
    if len(targets) == 1 and is_noise(targets[0]):  # Beside other paths, it is no default.
        flags = [word for word in flags if word != targets[0]]
    return flags[:-1] if flags[-1:] == ["--"] else flags, targets


def is_folder(path: str) -> bool:
    return path == "." or path.endswith("/")


def _paths(root: Path, folder: str, glob: str) -> Iterator[str]:
    if glob.startswith(("!", "#")):
        name = shell.joined(folder, glob[1:])
        yield from [f"!/{name}"] if name.endswith("**") else [f"!/{name}", f"!/{name}/**"]
        return
    name = shell.joined(folder, re.sub(r"(^|/)(\.\.\.|\*\*|\*\*/\*)$", "", glob))
    if os.path.islink(root / name) and (real := (root / name).resolve()).is_relative_to(root):  # noqa: PTH114
        name = real.relative_to(root).as_posix()  # A check of a folder meets only the target.
    if name == ".":
        yield name
    else:
        yield f"/{name}/" if os.path.isdir(root / name) else f"/{name}"  # noqa: PTH112


def _configured_globs(folder: Path) -> list[str]:
    """markdownlint-cli2 adds those of its configuration to its arguments."""
    with suppress(jsonc.Unmergeable, yaml.YAMLError, AttributeError, TypeError):
        text = text_of(folder / ".markdownlint-cli2.jsonc")
        own = (
            jsonc.get(text, [])
            if text
            else yaml.safe_load(text_of(folder / ".markdownlint-cli2.yaml"))
        )
        return [str(glob) for glob in own.get("globs", ())]
    return []
