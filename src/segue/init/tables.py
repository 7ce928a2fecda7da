"""From the uses of one preset to the fewest and shortest `[checks]` tables that do the same."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from segue.checkers import commands, presets
from segue.checkers.configured import program_for
from segue.checkers.program import Program
from segue.checkers.settings import CheckSettings
from segue.checks import patterns
from segue.init.known import KNOWN
from segue.init.uses import Use, is_folder

Table = dict[str, Any]


def merged(uses: Sequence[Use], root: Path, names: Sequence[str]) -> list[Use]:
    """A use has no `folder` where Segue would choose the same for any file of the project."""
    checks = [use for use in uses if not use.fixes]
    wanted = [use for use in uses if not (use.fixes and any(_checks(it, use) for it in checks))]
    wanted = [use for use in wanted if not any(_is_part(use, other) for other in wanted)]
    wanted = [_beside(use, wanted, root) for use in wanted]

    def freed(use: Use) -> Use:
        preset = presets.load(use.preset)
        # A configuration that someone adds in a folder would move Segue's run, and not theirs.
        stays = (
            {other.folder for other in wanted} == {"."} and preset.config and not preset.outermost
        )
        is_free = use.folder is not None and not (stays or _targets(use, root))
        return replace(use, folder=None) if is_free and _runs_there(use, root, names) else use

    return _fewest(map(freed, _fewest(wanted)))


def _beside(use: Use, others: Sequence[Use], root: Path) -> Use:
    """A hook's patterns, less the paths of a like command, which fails if one of those is gone."""
    if not use.is_given_files or "." in use.paths:
        return use
    alike = (other for other in others if other.command == use.command and not other.is_given_files)
    paths = [path for other in alike if _targets(other, root) for path in other.paths]
    left = (f"!{path}**" if is_folder(path) else f"!{path}" for path in paths)
    return replace(use, paths=(*use.paths, *left))


def _fewest(uses: Iterable[Use]) -> list[Use]:
    kept = list[Use]()
    for use in dict.fromkeys(uses):
        for index, other in enumerate(kept):
            if both := _joined(other, use):
                kept[index] = both
                break
        else:
            kept.append(use)
    return kept


def _checks(checking: Use, fixing: Use) -> bool:
    """Whether the one stands for the other. `biome lint` does not for `biome check --write`."""
    return checking.folder in (fixing.folder, ".") and _part_of(checking) in ("", _part_of(fixing))


def _part_of(use: Use) -> str:
    return next((word for word in use.command[1:2] if word in KNOWN.tools[use.preset].parts), "")


def _is_part(use: Use, other: Use) -> bool:
    if not _part_of(use):
        return False
    whole = replace(use, command=(*presets.load(use.preset).command, *use.command[2:]))
    return _joined(other, whole) == other


def _joined(one: Use, other: Use) -> Use | None:
    flag = presets.load(one.preset).excluding
    words, others = ([word for word in use.command if word != flag] for use in (one, other))
    if (words, one.folder, one.env) != (others, other.folder, other.env):
        return None
    if (one.files_regex, one.exclude_regex, one.paths) == (
        other.files_regex,
        other.exclude_regex,
        other.paths,
    ):
        return other if other.names_files and not one.names_files else one
    plain = [
        use
        for use in (one, other)
        if not (use.files_regex or use.exclude_regex or "!" in "".join(use.paths))
    ]
    if whole := [use for use in plain if "." in use.paths]:
        return whole[0]
    if len(plain) < 2:
        return None
    paths = tuple(dict.fromkeys(one.paths + other.paths))
    is_given = one.is_given_files or other.is_given_files
    names_files = one.names_files and other.names_files
    return replace(one, paths=paths, names_files=names_files, is_given_files=is_given)


def program_of(use: Use, root: Path) -> Program:
    return program_for(root, use.preset, CheckSettings(**table_of(use, root)))


def _runs_there(use: Use, root: Path, names: Iterable[str]) -> bool:
    program = program_of(replace(use, folder=None), root)
    wanted = patterns.parse(_globs(use))
    one_a_folder = {
        name.rpartition("/")[0]: name for name in names if patterns.ignores(wanted, name, False)
    }
    folders = {program.folder_for(root / name) for name in one_a_folder.values()}
    # The paths in a command count from where it runs, and Segue looks for them from the root.
    has_paths = use.folder != "." and any(
        re.search("[./]", word) for word in use.command if word != "./..."
    )
    return folders <= {root / (use.folder or "")} and not has_paths


def table_of(use: Use, root: Path) -> Table:
    return _command_and_files(use, root) | ({"env": dict(use.env)} if use.env else {})


def _command_and_files(use: Use, root: Path) -> Table:
    preset = presets.load(use.preset)
    command = list(use.command or preset.command)
    if targets := _targets(use, root):
        place = {"folder": use.folder} if use.folder != "." else {}
        regex = {"exclude_regex": use.exclude_regex} if use.exclude_regex else {}
        return {"command": [*command, *targets]} | place | regex
    walks = preset.walks or any(variant.get("walks") for variant in preset.variants)
    # To the other presets, it makes no difference who names the files.
    if use.names_files and (walks or preset.scope == "project" or preset.takes_python):
        command.append("{files}")
    table: Table = {"command": command} if command != preset.command else {}
    if use.folder is not None:
        table["folder"] = use.folder
    if not all(map(is_folder, use.paths)):
        table["files"] = _globs(use)
    elif "." not in use.paths and use.paths != (f"/{use.folder}/",):
        folders = [re.escape(path.strip("/")).replace("\\-", "-") for path in use.paths]
        table["files_regex"] = f"^({'|'.join(folders)})/" if folders[1:] else f"^{folders[0]}/"
    regexes = {"files_regex": use.files_regex, "exclude_regex": use.exclude_regex}
    return table | {key: regex for key, regex in regexes.items() if regex}


def _targets(use: Use, root: Path) -> list[str]:
    """The paths and the shell's patterns that its command names, if each leads somewhere."""
    preset, folder = presets.load(use.preset), root / (use.folder or "")
    unfit = r"[*?\[]" if preset.reads_patterns or use.is_given_files else r"\*\*"
    if use.is_given_files and preset.needs_files:  # Its folders stand for the files in them.
        return []
    names = [path.strip("/") for path in use.paths if path[0] == "/" and not re.search(unfit, path)]
    paths, found = [root / name for name in names], commands.expanded(preset, names, root)
    is_plain = len(paths) == len(use.paths) and all((root / name).exists() for name in found)
    is_taken = commands.names_files(preset.arguments) and not use.files_regex
    if not (is_plain and is_taken) or use.folder is None or folder in paths:
        return []
    return [commands.name_from(folder, path) for path in paths]


def _globs(use: Use) -> list[str]:
    """With each folder as the kinds of file in it that the preset takes. Exceptions come last."""
    globs, kinds = list[str](), ["*"] if use.is_given_files else presets.load(use.preset).files
    for path in use.paths:
        inside = [kind if path == "." or kind[0] == "!" else f"{path}**/{kind}" for kind in kinds]
        globs += inside if is_folder(path) else [re.sub(r"^(!?)/\*\*/([^/]+)$", r"\1\2", path)]
    return sorted(dict.fromkeys(globs), key=lambda glob: glob.startswith("!"))
