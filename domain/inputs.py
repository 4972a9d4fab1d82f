"""Turns what a user sent into an operation's input, or into an error that names the field."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, TypeVar, get_args, get_type_hints

import msgspec
from msgspec import Meta

from domain.errors import Invalid


class Input(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Base of every operation's input. `__post_init__` may tidy fields with `tidy`."""

    def tidy(self, field: str, value: object) -> None:
        msgspec.structs.force_setattr(self, field, value)


AnyInput = TypeVar("AnyInput", bound=Input)


def rule(wording: str, pattern: str, max_length: int) -> Meta:
    """A text constraint with the words that explain it when it is broken."""
    return Meta(pattern=pattern, max_length=max_length, extra={"rule": wording})


def line(max_length: int) -> Meta:
    """One line that is not blank and holds no control characters but tabs."""
    pattern = r"^(?=\s*\S)[^\x00-\x08\x0a-\x1f\x7f-\x9f]*$(?!\n)"
    return rule(f"must be one line of 1 to {max_length} characters", pattern, max_length)


def about(description: str) -> Meta:
    """Help for a field, shown by the CLI and in the OpenAPI document."""
    return Meta(description=description)


MAX_LIMIT = 1000

Markdown = Annotated[str, Meta(max_length=262_144)]
Locator = Annotated[str, Meta(min_length=1, max_length=400)]
Limit = Annotated[int, Meta(ge=1, le=MAX_LIMIT), about("The most items to return")]
# For lists whose items are each read from streams of their own.
SmallLimit = Annotated[int, Meta(ge=1, le=100), about("The most items to return")]
Cursor = Annotated[str, Meta(max_length=400), about("The `next_cursor` of the previous page")]
NumberCursor = Annotated[
    str,
    rule("must be the next_cursor of an earlier page", r"^[0-9]+$(?!\n)", 18),
    about("The `next_cursor` of the previous page"),
]

# Well short of where any code that walks a value would run out of stack.
MAX_NESTING = 64

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_LOCATION = re.compile(r"(?P<problem>.*) - at `\$\.(?P<path>(?P<field>\w+)[^`]*)`", re.DOTALL)
_WHOLE_FIELD = re.compile(r"Object (?P<kind>missing required|contains unknown) field `(.*)`")


def parse_input(kind: type[AnyInput], fields: Mapping[str, Any]) -> AnyInput:
    """Numbers and booleans may be spelled as text, as URLs, forms and shells give them."""
    for name, value in fields.items():
        _check_storable(name, value)
    try:
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError as error:
        raise Invalid(_explain(kind, str(error))) from None


def _check_storable(name: str, field: object) -> None:
    level = [name, field]
    for _ in range(MAX_NESTING + 1):
        beneath: list[object] = []
        for value in level:
            if isinstance(value, str):
                if "\0" in value if value.isascii() else _UNSTORABLE.search(value):
                    raise Invalid(f"{name[:60]!a} must be valid Unicode without NUL characters")
            elif isinstance(value, list):
                beneath += value
            elif isinstance(value, dict):
                beneath += [*value, *value.values()]
        if not beneath:
            return
        level = beneath
    raise Invalid(f"{name[:60]!a} may be nested at most {MAX_NESTING} deep")


def _explain(kind: type[Input], message: str) -> str:
    if located := _LOCATION.fullmatch(message):
        problem = located["problem"][:120]
        wording = _rules(kind).get(located["field"])
        if wording and problem.startswith("Expected `str`") and ", got" not in problem:
            return f"{located['path']} {wording}"
        return f"{located['path']}: {problem[0].lower()}{problem[1:]}"
    if whole := _WHOLE_FIELD.fullmatch(message):
        problem = "is required" if whole["kind"] == "missing required" else "is not a known field"
        return f"{whole[2][:60]} {problem}"
    return message[:200]


@cache
def _rules(kind: type[Input]) -> dict[str, str | None]:
    hints = get_type_hints(kind, include_extras=True)
    return {field: _rule_of(hint) for field, hint in hints.items()}


def _rule_of(hint: object) -> str | None:
    if isinstance(hint, Meta):
        return (hint.extra or {}).get("rule")
    return next(filter(None, map(_rule_of, get_args(hint))), None)
