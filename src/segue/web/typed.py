"""What a person typed into one control, as a value; or in plain words, why it is none."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from datetime import date, datetime, time
from typing import Any
from uuid import UUID

import msgspec

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_SECRET = "^env:"
_FORMATS: dict[str, tuple[Callable[[str], object], str]] = {
    "date": (date.fromisoformat, "a date, such as 2031-05-04"),
    "time": (time.fromisoformat, "a time, such as 14:30:00"),
    "date-time": (datetime.fromisoformat, "a date and time, such as 2031-05-04T14:30:00-03:00"),
    "uuid": (UUID, "a UUID: 32 hexadecimal digits"),
}
_LIMITS: dict[str, tuple[Callable[[Any, Any], object], str]] = {
    "minimum": (operator.ge, "Give {} or more."),
    "maximum": (operator.le, "Give {} or less."),
    "exclusiveMinimum": (operator.gt, "Give more than {}."),
    "exclusiveMaximum": (operator.lt, "Give less than {}."),
    "minLength": (lambda text, least: len(text) >= least, "Type {} or more characters."),
    "maxLength": (lambda text, most: len(text) <= most, "Type no more than {} characters."),
    "minItems": (lambda items, least: len(items) >= least, "List {} or more."),
    "maxItems": (lambda items, most: len(items) <= most, "List no more than {}."),
}


class Unfit(Exception):
    """Its message stands beside the control."""


def number(typed: str) -> float:
    """A comma is a decimal mark too, except where it could as well separate thousands."""
    typed = typed.strip()
    if _MAY_BE_THOUSANDS.fullmatch(typed):
        whole, fraction = typed.replace(",", ""), typed.replace(",", ".")
        raise Unfit(f"That could be read two ways. Type {whole} or {fraction}.")
    if not _NUMBER.fullmatch(typed):
        raise Unfit("Type a number, such as 1050 or 10.5, with nothing between the thousands.")
    if not math.isfinite(value := float(typed.replace(",", "."))):
        raise Unfit("That number is too large.")
    return int(typed) if typed.lstrip("+-").isdecimal() else value


def integer(typed: str) -> float:
    if not re.fullmatch(r"[-+]?\d+", typed.strip(), re.ASCII):
        raise Unfit("Type a whole number, in digits alone.")
    return number(typed)


def json(typed: str) -> Any:
    try:
        return msgspec.json.decode(typed)
    except (RecursionError, msgspec.DecodeError):
        raise Unfit('Type it as JSON, such as "text", 12 or ["a", "b"].') from None


def within(schema: Mapping[str, Any], value: Any) -> Any:
    """`value`, if it keeps the limits that have a message here. The tool checks the others."""
    for keyword, (holds, message) in _LIMITS.items():
        if keyword in schema and not holds(value, schema[keyword]):
            raise Unfit(message.format(schema[keyword]))
    if (form := schema.get("format")) in _FORMATS:
        parse, meaning = _FORMATS[form]
        try:
            parse(value)
        except ValueError:
            raise Unfit(f"Give {meaning}.") from None
    return value


def expected(schema: Mapping[str, Any]) -> str:
    """What to say of a value that the tool refuses."""
    if schema.get("pattern", "").startswith(_SECRET):
        return "A secret is never typed here. Name the variable that holds it, as env:NAME."
    if "pattern" in schema:
        return f"That is not in the form that the tool takes, which is {schema['pattern']}"
    if "multipleOf" in schema:
        return f"Give a multiple of {schema['multipleOf']}."
    if (form := schema.get("format")) in _FORMATS:
        return f"Give {_FORMATS[form][1]}."
    return "The tool does not take that here. Check each part of it."
