"""Splits a script into its simple commands, without running it. What is unknown keeps its `$`."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_HERE_DOCUMENT = r"""(?ms)<<-?\s*['"]?(\w+)['"]?.*?^\s*\1$"""
_SUBSTITUTION = r"\$\((?:shell )?([^()]*)\)|`([^`]*)`"
_TOKEN = re.compile(
    r"""\#.* | [\d&]?[<>]+&?[ \t]*[^\s;&|()]* | (?P<operator>&&|\|\||[;&|()\n])
    | (?P<word>(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()<>'"\\])+)""",
    re.VERBOSE,
)
_CONSTANT = r"""(?m)^(?:export |readonly )?(\w+)=([\w./-]*|"[\w./= -]*"|'[\w./= -]*')$"""
_KEYWORDS = "if", "!", "then", "else", "do", "{", "time", "exec"


class Command(NamedTuple):
    """`folder` is from the project's root."""

    words: list[str]
    folder: str = "."
    may_fail: bool = True
    is_given_files: bool = False
    """Whether its patterns are those by which a hook or git chooses files, and not the shell's."""
    env: dict[str, str] = {}  # noqa: RUF012
    """The variables that its pipeline sets, or that its script has exported."""


def commands(script: str, root: Path, folder: str = ".") -> Iterator[Command]:
    script = re.sub(r"\$\{\{.*?\}\}", "$_", script.replace("\\\n", " "))
    script = re.sub(r"""(?m)^\s*#.*|"?\$[@*]"?""", "", re.sub(_HERE_DOCUMENT, "", script))
    script, inner, listed = _with_constants(script), list[str](), set[str]()

    def set_aside(found: re.Match[str]) -> str:
        inner.append(found[1] or found[2] or "")
        if globs := _listed_by_git(inner[-1]):
            listed.update(globs)
            return shlex.join(globs)
        return "$_"

    while re.search(_SUBSTITUTION, script):
        script = re.sub(_SUBSTITUTION, set_aside, script)
    folders, words, env = [folder], list[str](), dict[str, str]()
    text = "".join(f"({part})\n" for part in inner) + f"{script}\n"
    outside, is_conditional = list[dict[str, str]](), False
    for token in _TOKEN.finditer(text):
        # What is exported on a condition holds only in its block.
        if token["word"] == "if" and not words:
            outside.append(env)
        elif token["word"] in ("elif", "else", "fi") and outside and not words:
            env = outside.pop() if token["word"] == "fi" else outside[-1]
        if token["word"] and (words or token["word"] not in _KEYWORDS):
            words.append(_expanded(token["word"], root / folders[-1]))
        if not token["operator"]:
            continue
        if words[:1] in (["cd"], ["pushd"], ["popd"]):
            is_back = words[-1] in ("popd", "-")
            folders[-1] = folder if is_back else joined(folders[-1], words[-1])
        elif words[:1] == ["export"]:
            env = env | dict(
                word.split("=", 1) for word in words if "=" in word and not is_conditional
            )
        elif words and (token[0] != ")" or folders[1:]):  # Or else it is a label of a `case`.
            is_excused = re.compile(r"\|\|\s*(true|:|exit 0)(?!\w)").match(text, token.start())
            yield Command(words, folders[-1], not is_excused, bool(listed & {*words}), env)
        is_conditional = words[:1] in (["["], ["[["], ["test"]) and token[0] in ("&&", "||")
        words = []
        if token[0] == "(":
            folders.append(folders[-1])
        elif token[0] == ")" and folders[1:]:
            folders.pop()


def _listed_by_git(command: str) -> list[str]:
    """The patterns of a plain `git ls-files`, to which a `*` matches in any folder below."""
    plain = re.fullmatch(r"""git ls-files(?: --)?((?: (["']?)[\w.*][\w./*-]*\2)+) *""", command)
    names = shlex.split(plain[1]) if plain else []
    return [re.sub(r"(^|/)\*+(?=[^*/]*$)", r"\1**/*", name) for name in names]


def _with_constants(script: str) -> str:
    """With the value in place of each variable that is set just once, and to plain text."""
    names = re.findall(r"\b(\w+)\+?=", script)
    constants = re.findall(_CONSTANT, script)
    values = {name: value.strip("'\"") for name, value in constants if names.count(name) == 1}
    return re.sub(
        r"\$(?:(\w+)|\{(\w+)\})", lambda used: values.get(used[1] or used[2], used[0]), script
    )


def _expanded(word: str, folder: Path) -> str:
    """To `sh`, a `**` with no quotes is a `*`. The program gets it only if that matches nothing."""
    plain = "".join(shlex.split(word))
    if "**" in word and plain == word and not word.startswith("/"):
        shallow = re.sub(r"\*+", "*", word)
        return shallow if next(folder.glob(shallow), None) else word
    return plain


def joined(folder: str, name: str) -> str:
    return os.path.normpath(Path(folder, name)).replace(os.sep, "/")


def unbraced(glob: str) -> list[str]:
    """`*.{js,ts}` is `*.js` and `*.ts`, and so is `*.@(js|ts)`."""
    if not (found := re.search(r"\{([^{}]*,[^{}]*|\w+)\}|[@+]?\(([^()]*\|[^()]*)\)", glob)):
        return [glob]
    head, tail = glob[: found.start()], glob[found.end() :]
    choices = re.split("[,|]", found[1] or found[2])
    return [whole for choice in choices for whole in unbraced(head + choice + tail)]
