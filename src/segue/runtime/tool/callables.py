"""Any callable as the code of a tool: its name, its parameters' types, and its hash.

It may be a function, a bound method, an object with `__call__`, a partial, or a wrapper of one.
"""

import inspect
import marshal
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from functools import cache, partial
from importlib.util import find_spec
from numbers import Number
from pathlib import Path, PurePath
from typing import Any, get_type_hints

from segue.ledger.records import digest
from segue.runtime.tool import modules

_SEGUE = Path(__file__).parents[2]
_STANDARD_LIBRARY = Path(os.__file__).parent
_CONSTANTS = (str, bytes, Number, PurePath, Enum, type(None))


def layers(function: Any) -> list[Any]:
    """`function`, then what it wraps, and so on down to the function that does the work."""
    found = [function]
    while len(found) < 100:
        if isinstance(last := found[-1], partial):
            found.append(last.func)
        elif inspect.ismethod(last):
            found.append(last.__func__)
        elif hasattr(last, "__wrapped__"):
            found.append(last.__wrapped__)
        elif inspect.isfunction(call := inspect.getattr_static(type(last), "__call__", None)):
            found.append(call)
        else:
            break
    return found


def name_of(function: Any) -> str:
    named = next(layer for layer in layers(function) if not isinstance(layer, partial))
    return str(getattr(named, "__name__", type(named).__name__))


def description_of(function: Any) -> str:
    own = [layer for layer in layers(function) if not isinstance(layer, partial)]
    return inspect.getdoc(own[0]) or inspect.cleandoc(own[-1].__doc__ or "")


def is_async(function: Any) -> bool:
    return inspect.iscoroutinefunction(function) or (
        not inspect.isfunction(function) and inspect.iscoroutinefunction(layers(function)[-1])
    )


def signature_of(function: Any) -> list[inspect.Parameter]:
    """The parameters that a call gives, each with its type. What a partial binds is not one."""
    inner = layers(function)
    typed = next((layer for layer in inner if getattr(layer, "__annotations__", None)), inner[-1])
    typed = typed if inspect.isroutine(typed) else inner[-1]
    hints = get_type_hints(typed, getattr(inner[-1], "__globals__", None), include_extras=True)
    bound = {name for layer in inner if isinstance(layer, partial) for name in layer.keywords}
    return [
        parameter.replace(annotation=hints.get(parameter.name, Any))
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name not in bound
    ]


def code_hash(function: Any) -> str:
    """The hash of a function's file, and of the project's modules that the file imports.

    Whole files count, since the function may call anything in them. So do the constants that a
    partial binds. A library's wrapper around the function does not.
    """
    inner = layers(function)
    code = getattr(inner[-1], "__code__", None)
    own = _file_of(inner[-1])
    used = [file for part in _parts(function, {}) if (file := _file_of(part))]
    files = [file for file in used if not _is_library(file)] or ([own] if own else [])
    sources = {file: file.read_bytes() for file in files}
    if not (own and own.is_relative_to(_SEGUE) and files == [own]):
        module = getattr(inner[-1], "__module__", "") if own in files else ""
        package = str(module).partition(".")[0]
        sources = modules.with_imports(sources, cache(partial(_folders_of, package)), strict=False)
    hashes = [digest(source) for source in sources.values()]
    if own is None:  # It was typed at a prompt, or is written in C.
        hashes.append(digest(marshal.dumps(code) if code else name_of(function).encode()))
    for layer in inner:
        if isinstance(layer, partial):
            bound = [*enumerate(layer.args), *sorted(layer.keywords.items())]
            constants = [pair for pair in bound if isinstance(pair[1], _CONSTANTS)]
            hashes.append(digest(repr(constants).encode()))
    return hashes[0] if len(hashes) == 1 else digest("".join(hashes).encode())


def _parts(value: Any, seen: dict[int, Any]) -> Iterator[Any]:
    """The functions, classes and modules that `value` holds, which its imports need not name."""
    if id(value) in seen:
        return
    seen[id(value)] = value
    held: list[Any] = []
    if inspect.ismodule(value):
        yield value
    elif isinstance(value, type):
        yield from value.__mro__
    elif isinstance(value, partial):
        held = [value.func, *value.args, *value.keywords.values()]
    elif inspect.ismethod(value):
        held = [value.__func__, value.__self__]
    elif inspect.isfunction(value) and not hasattr(value, "__wrapped__"):
        yield value
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # The variable is not assigned yet.
                held.append(cell.cell_contents)
        named = map(value.__globals__.get, value.__code__.co_names)
        yield from (part for part in named if inspect.ismodule(part) or inspect.isfunction(part))
    else:
        held = [inspect.getattr_static(value, "__wrapped__", None), type(value)]
    for part in held:
        yield from _parts(part, seen)


def _file_of(part: Any) -> Path | None:
    name: str | None
    if inspect.isfunction(part):
        name = part.__code__.co_filename
    else:
        module = sys.modules.get(part.__module__) if isinstance(part, type) else part
        name = vars(module).get("__file__") if inspect.ismodule(module) else None
    return Path(name).absolute() if name and os.path.isfile(name) else None  # noqa: PTH113


def _is_library(path: Path) -> bool:
    installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return installed or path.is_relative_to(_STANDARD_LIBRARY) or path.is_relative_to(_SEGUE)


def _folders_of(own_package: str, name: str) -> list[Path]:
    """Where Python finds a top-level module, if that is in the project or is the tool's package."""
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        return []
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    paths = [Path(place).absolute() for place in places if place]
    return [path.parent for path in paths if name == own_package or not _is_library(path)]
