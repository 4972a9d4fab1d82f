"""Evaluates expressions."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from domain.workflows.functions import FUNCTIONS
from domain.workflows.syntax import Node
from domain.workflows.values import (
    ExpressionError,
    Value,
    are_equal,
    comparable,
    is_true,
    member,
)

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Scope:
    """All that an expression can see. To use a context that is left out is an error."""

    contexts: Mapping[str, Value]
    # What the status functions answer.
    success: bool = True
    failure: bool = False
    cancelled: bool = False
    hash_files: Callable[[Sequence[str]], str] | None = None


class _Filtered(list[Value]):
    """The result of `.*`, where a further index applies to each item."""


def evaluate_node(node: Node, scope: Scope) -> Value:
    match node.kind:
        case "literal":
            return node.value
        case "context":
            if node.value not in scope.contexts:
                raise ExpressionError(f"The context {node.value} is not available here")
            return scope.contexts[node.value]
        case "and" | "or":
            for operand in node.operands:
                value = evaluate_node(operand, scope)
                if is_true(value) == (node.kind == "or"):
                    break
            return value
        case "call" if node.value == "case":
            return _choose(node.operands, scope)
    values = [evaluate_node(operand, scope) for operand in node.operands]
    match node.kind:
        case "not":
            return not is_true(values[0])
        case "compare":
            return _compare(node.value, *values)
        case "index":
            return _index(*values)
        case "star":
            return _star(values[0])
    return _call(node.value, values, scope)


def _choose(operands: Sequence[Node], scope: Scope) -> Value:
    for predicate, result in zip(operands[::2], operands[1::2], strict=False):
        if is_true(evaluate_node(predicate, scope)):
            return evaluate_node(result, scope)
    return evaluate_node(operands[-1], scope)


def _compare(sign: str, left: Value, right: Value) -> bool:
    if sign in _ORDERINGS:
        return bool(_ORDERINGS[sign](*comparable(left, right)))
    return are_equal(left, right) == (sign == "==")


def _index(container: Value, key: Value) -> Value:
    if not isinstance(container, _Filtered):
        return member(container, key)
    found = (member(item, key) for item in container)
    return _Filtered(value for value in found if value is not None)


def _star(container: Value) -> Value:
    children = _Filtered()
    for parent in container if isinstance(container, _Filtered) else [container]:
        if isinstance(parent, list | Mapping):
            children += parent.values() if isinstance(parent, Mapping) else parent
    return children


def _call(name: str, arguments: list[Value], scope: Scope) -> Value:
    if name in FUNCTIONS:
        return FUNCTIONS[name][0](*arguments)
    if name != "hashfiles":
        return name == "always" or getattr(scope, name)
    if scope.hash_files is None:
        raise ExpressionError("hashFiles() is available only in a step")
    return scope.hash_files([str(pattern) for pattern in arguments])
