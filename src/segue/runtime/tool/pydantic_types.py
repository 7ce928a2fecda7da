"""Parameters whose types are Pydantic's. It is imported only for a tool that already uses it."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any, get_args

import msgspec

if TYPE_CHECKING:
    from pydantic import TypeAdapter


def is_field(value: object) -> bool:
    """Whether a parameter's default is a `pydantic.Field(...)`."""
    return (type(value).__module__, type(value).__name__) == ("pydantic.fields", "FieldInfo")


def is_secret(kind: object) -> bool:
    named = getattr(kind, "__module__", None), getattr(kind, "__name__", None)
    return named in (("pydantic.types", "SecretStr"), ("pydantic.types", "SecretBytes"))


def adapter_for(kind: Any) -> "TypeAdapter[Any] | None":
    """What checks a type that has a Pydantic model or constraint in it; None for any other."""
    if not any(map(_is_pydantic, types_in(kind))) or not find_spec("pydantic"):
        return None
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def types_in(kind: Any, seen: set[int] | None = None) -> Iterator[Any]:
    """`kind`, its arguments and annotations, and the same for the fields of a model."""
    seen = set() if seen is None else seen
    if id(kind) in seen:
        return
    seen.add(id(kind))
    yield kind
    inner = list(get_args(kind))
    if isinstance(kind, type):
        for field in getattr(kind, "__pydantic_fields__", {}).values():
            inner += [field.annotation, *field.metadata]
        if dataclasses.is_dataclass(kind):
            inner += [field.type for field in dataclasses.fields(kind)]
    for part in inner:
        yield from types_in(part, seen)


def _is_pydantic(kind: Any) -> bool:
    module = (kind if isinstance(kind, type) else type(kind)).__module__.partition(".")[0]
    marks = "__pydantic_fields__", "__get_pydantic_core_schema__"
    is_model = isinstance(kind, type) and any(hasattr(kind, mark) for mark in marks)
    return is_model or module in ("pydantic", "pydantic_core", "annotated_types")


def convert(adapter: "TypeAdapter[Any]", value: Any, place: Callable[[str], Path]) -> Any:
    """A JSON value as its type, with each path put where `place` says."""
    from pydantic import ValidationError

    try:
        made = adapter.validate_json(msgspec.json.encode(value))
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:5]:
            where = ".".join(map(str, problem["loc"]))
            problems.append(f"{problem['msg']} - at `$.{where}`" if where else problem["msg"])
        raise msgspec.ValidationError("; ".join(problems)) from None
    except Exception as error:  # A validator's own fault, which Pydantic lets through.
        raise msgspec.ValidationError(f"{type(error).__name__}: {error}") from None
    return _placed(made, place)


def _placed(value: Any, place: Callable[[str], Path]) -> Any:
    if isinstance(value, PurePath):
        if "\0" in str(value):
            raise msgspec.ValidationError("Expected a path")
        return place(str(value))
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(_placed(inner, place) for inner in value)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(_placed(inner, place) for inner in value)
    if isinstance(value, dict):
        value.update({key: _placed(inner, place) for key, inner in value.items()})
    for fields in ("__pydantic_fields__", "__dataclass_fields__"):
        for name in getattr(type(value), fields, ()):
            if (held := getattr(value, name, None)) is not (placed := _placed(held, place)):
                object.__setattr__(value, name, placed)  # It may be frozen.
    return value


def schemas(adapters: "Mapping[str, TypeAdapter[Any]]") -> tuple[dict[str, Any], dict[str, Any]]:
    """The JSON Schema of each, and the definitions that they refer to."""
    from pydantic import TypeAdapter

    own, shared = TypeAdapter.json_schemas(
        [(name, "validation", adapter) for name, adapter in adapters.items()]
    )
    return {name: schema for (name, _), schema in own.items()}, shared.get("$defs", {})
