"""A declared command's flags: adds them to a parser, and reads their values as its arguments."""

import argparse
import inspect
import re
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import msgspec

from segue.contract import SegueError
from segue.declaration import Command, Flag, Word

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def declare(command: Command, parser: argparse.ArgumentParser, only: Collection[str] = ()) -> None:
    parser.description = command.summary
    signature = inspect.signature(command.function).parameters
    for name in only or command.parameters:
        declared = command.parameters[name]
        required = signature[name].default is inspect.Parameter.empty
        if isinstance(declared, Word):
            count = "*" if declared.many else None if required else "?"
            parser.add_argument(name, metavar=declared.shape, nargs=count, help=declared.help)
        else:
            _add_flag(parser, name, declared, required)


def _add_flag(parser: argparse.ArgumentParser, name: str, flag: Flag, required: bool) -> None:
    spelling = flag.spelling or f"--{name.replace('_', '-')}"
    add = partial(parser.add_argument, spelling, dest=name, help=flag.help, default=None)
    if not (flag.shape or flag.choices):
        add(action="store_true")
    elif flag.alone:
        add(nargs="?", const=flag.alone, metavar=flag.shape)
    else:
        add(
            action="append" if flag.many else "store",
            type=_READERS.get(flag.shape, str),
            choices=flag.choices or None,
            metavar=flag.shape or None,
            required=required,
        )


def arguments(command: Command, options: argparse.Namespace) -> dict[str, Any]:
    """Only those that were given, so that the function's own defaults hold."""
    signature, given = inspect.signature(command.function).parameters, {}
    for name, declared in command.parameters.items():
        if (value := getattr(options, name, None)) in (None, []):
            continue
        if declared.many:
            value = _GATHERERS.get(declared.shape, list)(value)
        given[name] = True if signature[name].default is False else value
    return given


def json_object(text: str | bytes) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise argparse.ArgumentTypeError(
            f"""give a JSON object, as '{{"a": 1}}' ({error})"""
        ) from None


def _duration(text: str) -> float:
    """Seconds."""
    if found := re.fullmatch(r"(\d+(?:\.\d+)?)([smhd])|0", text):
        return float(found[1]) * _UNITS[found[2]] if found[1] else 0.0
    raise argparse.ArgumentTypeError("give a duration such as 90s, 30m, 2h or 7d")


def _page(text: str) -> int:
    if re.fullmatch(r"[1-9]\d{0,8}", text):
        return int(text)
    raise argparse.ArgumentTypeError("pages count from 1")


def _pairs(texts: list[str], shape: str) -> dict[str, str]:
    """`NAME=VALUE` words as a dictionary."""
    found: dict[str, str] = {}
    for text in texts:
        name, _, value = text.partition("=")
        if not name or not value:
            raise SegueError(f"{text!r} is not of the form {shape}.", "Correct it, and try again.")
        if found.setdefault(name, value) != value:
            raise SegueError(f"{name} is given twice, with different values.", "Give it once.")
    return found


def _bounds(texts: list[str]) -> dict[str, float]:
    try:
        return {name: float(value) for name, value in _pairs(texts, "NAME=NUMBER").items()}
    except ValueError:
        raise SegueError("A bound must be a number.", "Give one as: --max price=500") from None


def _files(texts: list[str]) -> dict[str, str]:
    split = (text.partition("=") for text in texts)
    return {path: source or path for path, _, source in split}


_READERS: dict[str, Callable[[str], Any]] = {
    "JSON": json_object,
    "DURATION": _duration,
    "PAGE": _page,
    "P": float,
}
"""How one value is read, by the shape that its flag declares. Any other shape is text."""

_GATHERERS: dict[str, Callable[[list[str]], Any]] = {
    "NAME=NUMBER": _bounds,
    "PATH[=SOURCE]": _files,
    "ID=WORD": partial(_pairs, shape="ID=WORD"),
}
"""How all the values of a repeated flag become one argument. Any other shape gives their list."""
