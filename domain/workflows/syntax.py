"""Parses what stands inside `${{ }}`."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from domain.workflows.functions import FUNCTIONS
from domain.workflows.values import ExpressionError, Value, parse_number

# GitHub's limits.
MAX_LENGTH = 21_000
MAX_DEPTH = 50

CONTEXTS = frozenset(
    {"github", "env", "vars", "job", "steps", "runner", "secrets", "strategy", "matrix", "needs"}
    | {"inputs"}
)
STATUS_FUNCTIONS = ("success", "failure", "cancelled", "always")

_ARITIES = (
    {name: (least, most) for name, (_, least, most) in FUNCTIONS.items()}
    | dict.fromkeys(STATUS_FUNCTIONS, (0, 0))
    | {"hashfiles": (1, 255), "case": (3, 255)}
)
_KEYWORDS: dict[str, Value] = {
    "true": True,
    "false": False,
    "null": None,
    "NaN": float("nan"),
    "Infinity": float("inf"),
}
_GRAMMAR = r"""
    ?either: both ("||" both)*
    ?both: equality ("&&" equality)*
    ?equality: ordering | equality EQUALITY ordering -> compare
    ?ordering: unary | ordering ORDERING unary -> compare
    ?unary: postfix | "!" unary -> negate
    ?postfix: atom
        | postfix "." NAME -> dotted
        | postfix "[" either "]" -> index
        | postfix ("." "*" | "[" "*" "]") -> star
    ?atom: NAME -> name
        | NAME "(" (either ("," either)*)? ")" -> call
        | NUMBER -> number
        | STRING -> string
        | "(" either ")"
    EQUALITY: "==" | "!="
    ORDERING: "<=" | ">=" | "<" | ">"
    NAME: /[A-Za-z_][A-Za-z0-9_-]*/
    NUMBER: /0x[0-9a-fA-F]{1,16}|0o[0-7]{1,21}|[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
    STRING: /'[^']*('' [^']*)*'/x
    %ignore /\s+/
"""


class Node(NamedTuple):
    kind: str
    # A literal's value, or the name of a context, a function or a comparison.
    value: Value
    operands: tuple["Node", ...] = ()
    depth: int = 1

    def walk(self) -> Iterator["Node"]:
        yield self
        for operand in self.operands:
            yield from operand.walk()


def _over(kind: str, value: Value, *operands: Node) -> Node:
    depth = 1 + max((operand.depth for operand in operands), default=0)
    if depth > MAX_DEPTH:
        raise ExpressionError(f"An expression may be nested {MAX_DEPTH} deep")
    return Node(kind, value, operands, depth)


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    def either(self, *operands: Node) -> Node:
        return _over("or", None, *operands)

    def both(self, *operands: Node) -> Node:
        return _over("and", None, *operands)

    def compare(self, left: Node, operator: Token, right: Node) -> Node:
        return _over("compare", str(operator), left, right)

    def negate(self, operand: Node) -> Node:
        return _over("not", None, operand)

    def dotted(self, container: Node, name: Token) -> Node:
        return self.index(container, Node("literal", str(name)))

    def index(self, container: Node, key: Node) -> Node:
        return _over("index", None, container, key)

    def star(self, container: Node) -> Node:
        return _over("star", None, container)

    def name(self, name: Token) -> Node:
        if name in _KEYWORDS:
            return Node("literal", _KEYWORDS[name])
        if name.lower() not in CONTEXTS:
            raise ExpressionError(f"There is no context {name}; text goes in single quotes")
        return Node("context", name.lower())

    def call(self, name: Token, *arguments: Node) -> Node:
        if name.lower() not in _ARITIES:
            raise ExpressionError(f"There is no function {name}()")
        least, most = _ARITIES[name.lower()]
        lacks_default = name.lower() == "case" and len(arguments) % 2 == 0
        if lacks_default or not least <= len(arguments) <= most:
            raise ExpressionError(f"{name}() cannot take {len(arguments)} arguments")
        return _over("call", name.lower(), *arguments)

    def number(self, digits: Token) -> Node:
        return Node("literal", parse_number(digits))

    def string(self, quoted: Token) -> Node:
        return Node("literal", quoted[1:-1].replace("''", "'"))


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="either", parser="lalr", transformer=_Builder())


@lru_cache(maxsize=2048)
def parse_expression(source: str) -> Node:
    if len(source) > MAX_LENGTH:
        raise ExpressionError(f"An expression may have {MAX_LENGTH:,} characters")
    try:
        node: object = _parser().parse(source)
    except UnexpectedInput:
        raise ExpressionError(f"This is not an expression: {source.strip()[:200]}") from None
    assert isinstance(node, Node)
    return node
