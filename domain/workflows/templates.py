"""Evaluates a workflow's texts. Every function here raises `WorkflowError`, with file and line."""

import math
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from domain.workflows.expressions import Scope, evaluate_node
from domain.workflows.functions import require_fit
from domain.workflows.model import Data, Job, Place, Step, Text, WorkflowError
from domain.workflows.syntax import STATUS_FUNCTIONS, Node, parse_expression
from domain.workflows.values import ExpressionError, Value, is_true, to_number, to_text

# Braces inside a string do not close it.
_EMBEDDED = re.compile(r"\$\{\{((?>(?:'[^']*+'|[^'}]++|\}(?!\}))*))(\}\})?")


@contextmanager
def _blaming(place: Place) -> Iterator[None]:
    try:
        yield
    except ExpressionError as error:
        raise WorkflowError(place, str(error)) from None
    except RecursionError:
        raise WorkflowError(place, "A value is nested too deeply") from None


def parts_of(text: Text) -> list[str | Node]:
    parts: list[str | Node] = []
    end = 0
    with _blaming(text.place):
        for found in _EMBEDDED.finditer(text.value):
            if not found[2]:
                raise ExpressionError("A ${{ is never closed by }}")
            parts += [text.value[end : found.start()], parse_expression(found[1])]
            end = found.end()
    return [part for part in (*parts, text.value[end:]) if part != ""]


def as_condition(text: Text) -> Text:
    """An `if` may leave out the `${{ }}`."""
    value = text.value.strip() or "success()"
    return Text(value if "${{" in value else f"${{{{ {value} }}}}", text.place)


def evaluate(text: Text, scope: Scope) -> Value:
    """A text that is one `${{ }}` and no more keeps that value's type."""
    parts = parts_of(text)
    with _blaming(text.place):
        if len(parts) == 1 and isinstance(parts[0], Node):
            return evaluate_node(parts[0], scope)
        pieces, length = [], 0
        for part in parts:
            pieces.append(part if isinstance(part, str) else to_text(evaluate_node(part, scope)))
            require_fit(length := length + len(pieces[-1]))
        return "".join(pieces)


def render(text: Text, scope: Scope) -> str:
    return to_text(evaluate(text, scope))


def evaluate_data(data: Data, scope: Scope) -> Value:
    def expanded(value: Value) -> Value:
        if isinstance(value, list):
            return [expanded(item) for item in value]
        if isinstance(value, dict):
            return {key: expanded(item) for key, item in value.items()}
        return evaluate(Text(value, data.place), scope) if isinstance(value, str) else value

    return expanded(data.value)


def holds(condition: Text | None, scope: Scope) -> bool:
    """An `if`. Unless it calls a status function, it also needs `success()`."""
    if condition is None:
        return scope.success
    text = as_condition(condition)
    calls = {node.value for node in _nodes([text]) if node.kind == "call"}
    if calls.isdisjoint(STATUS_FUNCTIONS) and not scope.success:
        return False
    return is_true(evaluate(text, scope))


def is_on(switch: Text | None, scope: Scope, default: bool = False) -> bool:
    """Such as `continue-on-error`."""
    if switch is None:
        return default
    word = render(switch, scope).strip().lower()
    if word not in ("true", "false", ""):
        raise WorkflowError(switch.place, "This must be true or false")
    return word == "true"


def amount(text: Text | None, scope: Scope) -> float | None:
    """Such as `timeout-minutes`."""
    if text is None:
        return None
    number = to_number(render(text, scope))
    if not 0 < number < math.inf:
        raise WorkflowError(text.place, "This must be a number above 0")
    return number


def _nodes(texts: Iterable[Text]) -> Iterator[Node]:
    for text in texts:
        for part in parts_of(text):
            if isinstance(part, Node):
                yield from part.walk()


def secrets_named(texts: Iterable[Text], known: Collection[str]) -> set[str]:
    """Those of the known names, in upper case, that the texts use. A computed name may be any."""
    nodes = list(_nodes(texts))
    mentions = sum(node.kind == "context" and node.value == "secrets" for node in nodes)
    names = [
        to_text(node.operands[1].value).upper()
        for node in nodes
        if node.kind == "index"
        and node.operands[0][:2] == ("context", "secrets")
        and node.operands[1].kind == "literal"
    ]
    return set(known) if mentions > len(names) else set(names).intersection(known)


def secrets_of_step(step: Step, known: Collection[str]) -> set[str]:
    condition = [as_condition(step.condition)] if step.condition else []
    return secrets_named([*condition, *step.texts()], known)


def secrets_of_job(job: Job, workflow_env: dict[str, Text], known: Collection[str]) -> set[str]:
    shared = [*workflow_env.values(), *job.env.values(), *job.outputs.values()]
    return secrets_named(shared, known).union(*(secrets_of_step(s, known) for s in job.steps))
