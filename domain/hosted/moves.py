"""What a hosted run does next. It follows from the transcript alone, so any worker can go on."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from domain.hosted.model import Limits
from domain.hosted.transcript import Brief, Call, Mishap, Reply, Returned, Step
from domain.tools.catalogue import TOOLS

MAX_SAME_CALLS = 3
MAX_MISHAPS_IN_A_ROW = 5

_WRITING_TOOLS = {
    name for each in TOOLS.values() if each.mutates for name in (each.name, each.mcp_name)
}


class AskModel(NamedTuple):
    pass


class MakeCall(NamedTuple):
    call: Call
    # Its idempotency key.
    key: str


class GiveUp(NamedTuple):
    reason: str


def calls_in(steps: Sequence[Step]) -> list[Call]:
    return [call for step in steps if isinstance(step, Reply) for call in step.calls]


def next_move(steps: Sequence[Step], limits: Limits) -> AskModel | MakeCall | GiveUp:
    calls, answers = calls_in(steps), [step for step in steps if isinstance(step, Returned)]
    if len(answers) < len(calls):
        call, earlier = calls[len(answers)], calls[: len(answers)]
        if sum(_is_same(call, each) for each in earlier) >= MAX_SAME_CALLS:
            return GiveUp(f"the model made the same call more than {MAX_SAME_CALLS} times")
        return MakeCall(call, f"call {_first_of_its_kind(call, earlier, answers)}")
    turns = sum(isinstance(step, Reply) for step in steps)
    if _is_scripted(steps) and answers and answers[-1].is_error:
        # A script cannot notice, and would go on to report what never happened.
        return GiveUp(f"the call in turn {turns} of its script failed")
    if turns >= limits.turns:
        return GiveUp(f"it used all its {limits.turns} turns")
    if mishaps_in_a_row(steps) >= MAX_MISHAPS_IN_A_ROW:
        return GiveUp(f"the model's provider failed {MAX_MISHAPS_IN_A_ROW} times in a row")
    return AskModel()


def _is_scripted(steps: Sequence[Step]) -> bool:
    return any(isinstance(step, Brief) and step.script for step in steps)


def mishaps_in_a_row(steps: Sequence[Step]) -> int:
    return len(list(takewhile(lambda step: isinstance(step, Mishap), reversed(steps))))


def _is_same(one: Call, other: Call) -> bool:
    return _meaning(one) == _meaning(other)


def _meaning(call: Call) -> tuple[str, object]:
    """A model may space, order and spell one call in several ways, and add a key or nulls."""
    given = call.parsed()
    if given is None:
        return call.tool, call.arguments
    given.pop("idempotency_key", None)
    meant = {name: value for name, value in given.items() if value is not None}
    return call.tool.replace(".", "_"), meant


def _first_of_its_kind(call: Call, earlier: Sequence[Call], answers: Sequence[Returned]) -> int:
    """A write that a model repeats, with no other write between, is one write."""
    first = len(earlier)
    for index, each in reversed(list(enumerate(earlier))):
        if answers[index].is_withdrawn:
            break
        if _is_same(call, each):
            first = index
        elif each.tool in _WRITING_TOOLS:
            break
    return first
