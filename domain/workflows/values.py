"""The values of the expression language, which are JSON's, and how it coerces them."""

import math
import re
from collections.abc import Mapping
from typing import Any

Value = Any

_DECIMAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[-+]?Infinity")
_RADIX = re.compile(r"0x[0-9a-fA-F]{1,16}|0o[0-7]{1,21}")
_EXACT_INTEGERS = 2**53


class ExpressionError(Exception):
    pass


def is_true(value: Value) -> bool:
    if isinstance(value, list | Mapping):
        return True
    return bool(value) and not (isinstance(value, float) and math.isnan(value))


def parse_number(text: str) -> int | float | None:
    if _RADIX.fullmatch(text):
        return int(text, 0)
    if not _DECIMAL.fullmatch(text):
        return None
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < _EXACT_INTEGERS else number


def to_number(value: Value) -> int | float:
    if isinstance(value, int | float):
        return value
    if value is None:
        return 0
    number = parse_number(value.strip() or "0") if isinstance(value, str) else None
    return math.nan if number is None else number


def to_text(value: Value) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case int():
            return str(value)
        case float():
            return f"{value:.15G}".replace("INF", "Infinity").replace("NAN", "NaN")
    return "Array" if isinstance(value, list) else "Object"


def comparable(left: Value, right: Value) -> tuple[Any, Any]:
    """Two strings ignore case. Anything else is compared as numbers."""
    if isinstance(left, str) and isinstance(right, str):
        return left.upper(), right.upper()
    return to_number(left), to_number(right)


def are_equal(left: Value, right: Value) -> bool:
    if isinstance(left, list | Mapping):
        return left is right
    first, second = comparable(left, right)
    return bool(first == second)


def member(container: Value, key: Value) -> Value:
    """What is not there is null. Names ignore case."""
    if isinstance(container, Mapping):
        name = to_text(key)
        if name in container:
            return container[name]
        return next((container[each] for each in container if each.upper() == name.upper()), None)
    if isinstance(container, list) and 0 <= (index := to_number(key)) < len(container):
        return container[int(index)]
    return None
