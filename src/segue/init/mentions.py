"""The tools that a project names where `init` cannot read how it runs them."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from segue.checkers.configuration import text_of
from segue.init import uses
from segue.init.known import KNOWN
from segue.init.shell import Command
from segue.init.tasks import tables_at

_REQUIREMENT = re.compile(r"(?:@[\w-]+/)?([\w.-]+)")
_LINE = re.compile(r"""(?m)(?:^[ \t-]*(?:\w+:)?|["'`]|&&)[ \t]*([\w./-]+(?: [\w./-]+){0,4})""")
"""A few words where a command may begin, in a script or a pipeline of any language."""


def in_project(root: Path, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each tool, with a file that names it."""
    for name in names:
        if re.fullmatch(KNOWN.mentions.automation, name):
            text = re.sub(r"""["'], *["']""", " ", text_of(root / name))  # A list of words.
            found = [line.split() for line in _LINE.findall(f"{text_of(root / name)}\n{text}")]
            commands = [words for words in found if not _may_be_prose(words)]
        else:
            commands = [[package] for package in _dependencies(root, name)]
        for words in commands:
            if use := uses.read(Command(words), root):
                yield use.preset, name


def _may_be_prose(words: list[str]) -> bool:
    has_argument = any(re.search(r"^-|[./]|^check$", word) for word in words[1:2])
    return words[0] in KNOWN.mentions.common_words and not has_argument


def _dependencies(root: Path, name: str) -> list[str]:
    listed = list[object]()
    if re.fullmatch(KNOWN.mentions.requirements, name):
        listed += text_of(root / name).splitlines()
    elif places := KNOWN.mentions.dependencies.get(name.rpartition("/")[2]):
        with suppress(ValueError, RecursionError):  # The search for commands has reported it.
            text = text_of(root / name)
            document = tomllib.loads(text) if name.endswith(".toml") else json.loads(text)
            listed += (item for at in places for table in tables_at(document, at) for item in table)
    found = (_REQUIREMENT.match(item) for item in listed if isinstance(item, str))
    return [package[1].lower() for package in found if package]
