"""An approval's upper bounds on numbers. A nested one is named with dots: `order.items.0.price`."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from segue.runtime.values import is_number, quoted


def value_at(args: Mapping[str, Any], name: str) -> Any:
    """None if there is no such field."""
    place = _place(args, name)
    return place and place[0][place[1]]


def _place(value: Any, name: str) -> tuple[Any, str | int] | None:
    """The dictionary or list that holds the field, and its key there. A key may hold dots."""
    if not isinstance(value, dict | list):
        return None
    keys = list(value if isinstance(value, dict) else range(len(value)))
    for key in sorted(keys, key=lambda key: str(key) != name):
        if str(key) == name:
            return value, key
        if name.startswith(f"{key}.") and (found := _place(value[key], name[len(f"{key}.") :])):
            return found
    return None


def exact(number: float) -> str:
    """Every digit, and no `.0`."""
    return repr(number).removesuffix(".0")


def exceeded(args: Mapping[str, Any], bounds: Mapping[str, float]) -> list[str]:
    return [
        f"{name} is {quoted(given, 80)}, over the bound of {exact(bound)}"
        for name, bound in bounds.items()
        if not (is_number(given := value_at(args, name)) and given <= bound)
    ]


def without_bounded(args: dict[str, Any], bounds: Mapping[str, float]) -> dict[str, Any]:
    """`args` with each bounded field blanked, so that the rest can be compared exactly."""
    rest = deepcopy(args) if bounds else args
    for name in bounds:
        if place := _place(rest, name):
            place[0][place[1]] = None
    return rest
