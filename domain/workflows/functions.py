"""The functions of the expression language that depend on their arguments alone."""

import json
import re
from collections.abc import Callable, Mapping

import msgspec

from domain.workflows.values import ExpressionError, Value, are_equal, to_text

MAX_TEXT = 2 << 20

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([0-9]{1,3})\}|[{}]")


def require_fit(length: int) -> None:
    if length > MAX_TEXT:
        raise ExpressionError(f"The result would be over {MAX_TEXT >> 20} MiB")


def _are_scalars(*values: Value) -> bool:
    return not any(isinstance(value, list | Mapping) for value in values)


def _folded(value: Value) -> str:
    return to_text(value).upper()


def _contains(search: Value, item: Value) -> bool:
    if isinstance(search, list):
        return any(are_equal(each, item) for each in search)
    return _are_scalars(search, item) and _folded(item) in _folded(search)


def _starts_with(text: Value, start: Value) -> bool:
    return _are_scalars(text, start) and _folded(text).startswith(_folded(start))


def _ends_with(text: Value, end: Value) -> bool:
    return _are_scalars(text, end) and _folded(text).endswith(_folded(end))


def _format(template: Value, *arguments: Value) -> str:
    length = 0

    def fill(found: re.Match[str]) -> str:
        nonlocal length
        if found[0] in ("{{", "}}"):
            return found[0][0]
        if found[1] is None or int(found[1]) >= len(arguments):
            raise ExpressionError(f"format() has no value for {found[0]}")
        text = to_text(arguments[int(found[1])])
        require_fit(length := length + len(text))
        return text

    return _PLACEHOLDER.sub(fill, to_text(template))


def _join(items: Value, separator: Value = ",") -> str:
    if not isinstance(items, list):
        return to_text(items) if _are_scalars(items) else ""
    require_fit(len(items) * len(to_text(separator)))
    return to_text(separator).join(map(to_text, items))


def _to_json(value: Value) -> str:
    text = json.dumps(value, indent=2, ensure_ascii=False, default=dict)
    require_fit(len(text))
    return text


def _from_json(text: Value) -> Value:
    try:
        return msgspec.json.decode(to_text(text))
    except (msgspec.DecodeError, RecursionError) as error:
        raise ExpressionError(f"fromJSON() was not given JSON: {error}") from None


# By name in lower case: the function, and the least and most arguments that it takes.
FUNCTIONS: dict[str, tuple[Callable[..., Value], int, int]] = {
    "contains": (_contains, 2, 2),
    "startswith": (_starts_with, 2, 2),
    "endswith": (_ends_with, 2, 2),
    "format": (_format, 1, 255),
    "join": (_join, 1, 2),
    "tojson": (_to_json, 1, 1),
    "fromjson": (_from_json, 1, 1),
}
