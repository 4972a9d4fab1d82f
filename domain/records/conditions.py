"""Conditions on a record's fields, such as `customer.country=DE` or `total>=100`."""

import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from domain.errors import Invalid

_CONDITION = re.compile(r"([^=!<>]+)(==?|!=|<=?|>=?)(.*)", re.S)
_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Condition(NamedTuple):
    path: list[str]
    sign: str
    text: str
    # The same as JSON, if it is that.
    value: Any

    def holds(self, data: Any) -> bool:
        """A field that is missing counts as null. Text is compared with text, however it looks."""
        for name in self.path:
            data = data.get(name) if isinstance(data, dict) else None
        wanted = (
            self.text if isinstance(data, str) and not isinstance(self.value, str) else self.value
        )
        is_alike = _kind(data) is _kind(wanted)
        if order := _ORDERS.get(self.sign):
            return is_alike and _kind(data) in (str, float) and order(data, wanted)
        return (is_alike and data == wanted) != (self.sign == "!=")


def _kind(value: object) -> type:
    return float if type(value) is int else type(value)


def read_condition(typed: str) -> Condition:
    found = _CONDITION.fullmatch(typed)
    if found is None or not found[1].strip():
        raise Invalid("where must be a field, one of = != < <= > >=, and a value, as in total>=100")
    text = found[3].strip()
    try:
        value = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        value = text
    return Condition(found[1].strip().split("."), found[2], text, value)
