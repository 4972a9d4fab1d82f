"""`--where`: a small condition over an event's scalar fields. It has no loops and no calls."""

import operator
import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from domain.errors import Invalid

MAX_LENGTH = 1000
MAX_DEPTH = 16

Scalar = str | int | float | bool
Fields = Mapping[str, Scalar]

_GRAMMAR = r"""
    ?any: all (_OR all)*
    ?all: term (_AND term)*
    ?term: _NOT term -> negation
        | "(" any ")"
        | _value COMPARISON _value -> comparison
        | FIELD -> flag
    _value: FIELD | TEXT | NUMBER | TRUTH

    _OR: /or\b/i
    _AND: /and\b/i
    _NOT: /not\b/i
    TRUTH: /(true|false)\b/i
    FIELD: /(event|payload)(\.[a-z_][a-z0-9_]*)+/i
    COMPARISON: /[=!<>]=|[<>]/
    TEXT: /'([^'\\]|\\.)*'|"([^"\\]|\\.)*"/s
    NUMBER: /-?[0-9]{1,18}(\.[0-9]{1,18})?(?![\w.])/
    %ignore /\s+/
"""

_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_KINDS = {str: "text", int: "a number", float: "a number", bool: "true or false"}
_HINT = (
    "compare event.FIELD or payload.FIELD with 'text', a number, true or false, using "
    "== != < <= > >=, AND, OR, NOT and parentheses"
)


class BadField(Exception):
    """The condition cannot be decided for this event. Its message never holds a field's value."""


class Condition(NamedTuple):
    tree: Tree[Token]

    def holds(self, fields: Fields) -> bool:
        return _holds(self.tree, fields)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="any", parser="lalr")


def parse_where(text: str) -> Condition:
    if len(text) > MAX_LENGTH:
        raise Invalid(f"where may have {MAX_LENGTH:,} characters")
    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        has_ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        place = f"cannot be read at character {(error.pos_in_stream or 0) + 1}"
        raise Invalid(f"where {'ends too soon' if has_ended else place}: {_HINT}") from None
    _check(tree, MAX_DEPTH)
    return Condition(tree)


def _parts(tree: Tree[Token]) -> list[Tree[Token]]:
    return [child for child in tree.children if isinstance(child, Tree)]


def _tokens(tree: Tree[Token]) -> list[Token]:
    return [child for child in tree.children if isinstance(child, Token)]


def _check(tree: Tree[Token], depth_left: int) -> None:
    if depth_left == 0:
        raise Invalid(f"where may be nested {MAX_DEPTH} deep")
    if tree.data == "comparison" and all(token.type != "FIELD" for token in _tokens(tree)):
        raise Invalid("Each comparison in where must name a field, without quotes")
    for part in _parts(tree):
        _check(part, depth_left - 1)


def _holds(tree: Tree[Token], fields: Fields) -> bool:
    # A generator, so that what follows the deciding part is never looked at.
    parts = (_holds(part, fields) for part in _parts(tree))
    match tree.data:
        case "any":
            return any(parts)
        case "all":
            return all(parts)
        case "negation":
            return not next(parts)
        case "flag":
            (field,) = _tokens(tree)
            return _compare(field, "==", Token("TRUTH", "true"), fields)
    left, comparison, right = _tokens(tree)
    return _compare(left, comparison, right, fields)


def _compare(left: Token, comparison: str, right: Token, fields: Fields) -> bool:
    one, other = _value(left, fields), _value(right, fields)
    kind, other_kind = _KINDS[type(one)], _KINDS[type(other)]
    if kind != other_kind:
        raise BadField(f"{left} is {kind}, but {right} is {other_kind}")
    if isinstance(one, bool) and comparison not in ("==", "!="):
        raise BadField(f"{left} is {kind}, which {comparison} cannot compare")
    return bool(_COMPARISONS[comparison](one, other))


def _value(token: Token, fields: Fields) -> Scalar:
    match token.type:
        case "TEXT":
            return re.sub(r"\\(.)", r"\1", token[1:-1], flags=re.S)
        case "NUMBER":
            return float(token) if "." in token else int(token)
        case "TRUTH":
            return token.lower() == "true"
    name = token.lower()
    if name not in fields:
        family = name.partition(".")[0]
        present = ", ".join(sorted(each for each in fields if each.startswith(family))) or "none"
        raise BadField(f"{token} is missing from this event, which has {present}")
    return fields[name]
