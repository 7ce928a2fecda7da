"""The words of a checker's command: the project's own, with those that its preset adds."""

import glob
import os
import re
import sys
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from segue.checkers.configuration import text_of
from segue.checkers.presets import Preset
from segue.contract import SegueError

_LAUNCHERS = re.compile(
    r"python[\d.]*|node|np[mx]|pnpm|yarn|bunx?|uvx?|pipx|poetry|pdm|hatch|(?:ba)?sh|run|exec|-.*"
)
_TAKES_PATH = (
    r"--(?!no-|force-|ignore-missing|with-|follow-)[\w.-]*"
    r"(config|configuration|(ex|in)clude|ignores?|skip|select|path|pattern|dir|file|location|words"
    r"|plugin|project|package|rules|output|src|party|ext|rcfile)"
)
_LONGEST_COMMAND = 7000 if sys.platform == "win32" else 100_000


def program_of(command: Sequence[str]) -> str:
    """The name of the program behind a launcher: `prettier`, in `npx prettier`."""
    names = (Path(word).stem for word in command)
    return next((name for name in names if not _LAUNCHERS.fullmatch(name)), "")


def own_words(preset: Preset, given: Sequence[str] | None) -> list[str]:
    """The project's command, without what would make it write, and with its subcommand."""
    if given is None:
        return preset.command
    words = [word for word in given if word not in ("{files}", "{file}")]
    # A flag and its value may be two words.
    for index in reversed(range(1, len(words)) if preset.drops else ()):
        pair = "=".join(words[index : index + 2])
        if "=-" not in pair and "=" not in words[index] and re.fullmatch(preset.drops, pair):
            del words[index : index + 2]
        elif re.fullmatch(preset.drops, words[index]):
            del words[index]
    at, subcommand = _after_program(preset, words), preset.command[1:2]
    is_missing = subcommand and not subcommand[0].startswith("-") and subcommand[0] not in words
    if at and is_missing and "".join(words[at : at + 1])[:1] in ("", "-", "."):
        words[at:at] = subcommand
    return words


def runs_directly(preset: Preset, words: Sequence[str]) -> bool:
    return _after_program(preset, words) > 0


def _after_program(preset: Preset, words: Sequence[str]) -> int:
    """The index past the program's own name; 0 if a script stands for it."""
    named = [n for n, word in enumerate(words, 1) if Path(word).stem == preset.command[0]]
    return named[-1] if named else 0


def with_arguments(preset: Preset, words: Sequence[str], added: Sequence[str]) -> list[str]:
    """`added` goes before a `--`, after which the program would pass it on to another."""
    at = _after_program(preset, words)
    end = words.index("--", at) if at and "--" in words[at:] else len(words)
    new = (word for word in added if word not in words[at:] or not word.startswith("-"))
    return [*words[:end], *new, *words[end:]]


def with_default(preset: Preset, words: Sequence[str], flag: str) -> list[str]:
    """`flag` goes first, so that one of the project's own overrides it."""
    if not (flag and (at := _after_program(preset, words))):
        return list(words)
    if preset.command[1:] and preset.command[1] in words[at : at + 1]:  # Its subcommand.
        at += 1
    return [*words[:at], flag, *words[at:]]


def formatting(preset: Preset, words: Sequence[str]) -> list[str]:
    """The command that formats standard input. `{flags}` are the words after a `--`."""
    at = _after_program(preset, words)
    flags = words[words.index("--", at) + 1 :] if "--" in words[at:] else []
    parts = {"{command}": words, "{program}": words[:at], "{flags}": flags}
    return [word for part in preset.format for word in parts.get(part, [part])]


def takes_path(preset: Preset, flag: str) -> bool:
    """Whether a path after this word is its value, and not a file to check."""
    return bool(re.fullmatch(_TAKES_PATH, flag) or re.fullmatch(preset.valued, flag))


def apart_from_targets(
    preset: Preset, words: Sequence[str], folder: Path
) -> tuple[list[str], list[str]]:
    """The command without the folders and patterns that it is to check, and those."""
    at = _after_program(preset, words) or len(words)
    if preset.command[1:] and "".join(words[at : at + 1]).isalpha():
        at += not (folder / words[at]).exists()  # A subcommand, such as Biome's `ci`.
    rest, targets, may_be_value = list(words[:at]), list[str](), False
    for before, word in pairwise(words[at - 1 :]):
        if word.startswith("-") or word in preset.command or takes_path(preset, before):
            is_target = False
        elif may_be_value and "*" not in word:
            is_target = os.path.exists(folder / word) or _is_committed(folder, word)  # noqa: PTH110
        else:
            is_target = True
        (targets if is_target else rest).append(word)
        if is_target or word.startswith("-"):
            may_be_value = not is_target and "=" not in word and word != "--"
    return rest, targets


def expanded(preset: Preset, targets: Sequence[str], folder: Path) -> list[str]:
    """With the paths that `sh` would put for each pattern, unless the program reads patterns."""
    names = list[str]()
    for word in targets:
        is_plain = preset.reads_patterns or os.path.lexists(folder / word)
        found = [] if is_plain else glob.glob(word, root_dir=folder)  # noqa: PTH207
        names += [name_from(folder, folder / name) for name in sorted(found)] or [word]
    return names


def is_pattern(preset: Preset, target: str) -> bool:
    return preset.reads_patterns and "*" in target


def _is_committed(folder: Path, word: str) -> bool:
    """Tells a deleted path after a flag from that flag's value."""
    from segue.runtime.system.git import git

    if not word.isdecimal():
        with suppress(SegueError):
            return bool(git(folder, "cat-file", "-t", f"HEAD:./{word}"))
    return False


def names_files(words: Sequence[str]) -> bool:
    return any("{file}" in word or "{files}" in word for word in words)


def batches(words: Sequence[str], names: Sequence[str]) -> Iterator[Sequence[str]]:
    """The files of each run: one, all, or as many as fit on a command line."""
    if any("{file}" in word for word in words):
        yield from ([name] for name in names)
        return
    batch, size = list[str](), 0
    for name in names:
        if batch and size + len(name) > _LONGEST_COMMAND and names_files(words):
            yield batch
            batch, size = [], 0
        batch.append(name)
        size += len(name) + 3
    if batch:
        yield batch


def filled(words: Sequence[str], names: Sequence[str], values: Mapping[str, str]) -> list[str]:
    """In one step, so that a file's name is never read as a placeholder."""

    def fill(word: str, name: str) -> str:
        known = {**values, "file": name, "files": name}
        return re.sub(r"\{(\w+)\}", lambda at: known.get(at[1], at[0]), word)

    return [
        fill(word, name) for word in words for name in (names if "{files}" in word else names[:1])
    ]


def name_from(folder: Path, path: Path) -> str:
    """A file's argument, which no program takes for a flag."""
    name = os.path.relpath(path, folder).replace(os.sep, "/")
    return f"./{name}" if name.startswith(("-", "@", "!", "#")) else name


def edition_of(path: Path) -> str:
    """That of a Rust file, which `cargo fmt` would tell rustfmt."""
    inherits = False
    for folder in path.parents:
        with suppress(tomllib.TOMLDecodeError, AttributeError):
            manifest = tomllib.loads(text_of(folder / "Cargo.toml"))
            if "package" in manifest and not inherits:
                if isinstance(edition := manifest["package"].get("edition", "2015"), str):
                    return edition
                inherits = True
            if inherits and "workspace" in manifest:
                return str(manifest["workspace"].get("package", {}).get("edition", "2015"))
    return "2021"
