"""The steps that a worker records, as the run itself. No transport reaches them."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from domain.access import the_organisation
from domain.agents.authority import USE_TOOLS
from domain.agents.model import AGENT_DATA
from domain.agents.runs import RunStatus
from domain.hosted.model import Charge
from domain.hosted.transcript import Step, Trace, TraceBlock
from domain.inputs import Input
from domain.operations import Command


class ShownStep(Struct, omit_defaults=True):
    # brief, reply, call, correction or mishap
    kind: str
    text: str
    # For a call, whose `text` is what it returned.
    tool: str | None = None
    arguments: str | None = None
    is_error: bool = False


class Result(Struct):
    # The run's.
    id: str
    # The trace's, which is made from its content. A run that gave no answer has none.
    ref: str | None
    web_url: str
    status: RunStatus
    reason: str
    is_erased: bool
    answer: str | None
    blocks: tuple[TraceBlock, ...]
    steps: list[ShownStep]
    model: str | None
    budget_minor_units: int
    cost_minor_units: int
    # The part of the cost that is the reservations of calls whose usage never came.
    unconfirmed_minor_units: int
    input_tokens: int
    output_tokens: int
    started_at: datetime
    ended_at: datetime | None


class Claim(Input, frozen=True):
    pass


class Fenced(Input, frozen=True):
    attempt: int


class Reserve(Fenced, frozen=True):
    amount: int
    model: str


class Advance(Fenced, frozen=True):
    steps: tuple[Step, ...] = ()
    # Settles the reservation.
    charge: Charge | None = None
    # Either ends the run. A failure is not sealed, so it must be Myelin's own words.
    trace: Trace | None = None
    failure: str | None = None


class Park(Fenced, frozen=True):
    gate: str


def _step(
    name: str, description: str, request: type[Input], output: Any, seals: str | None = None
) -> Command[Any, Any, Any]:
    return Command(
        name=f"hosted.{name}",
        help=description,
        input=request,
        output=output,
        capability=USE_TOOLS,
        resource=the_organisation,
        seals=seals,
    )


CLAIM = _step("claim", "Take a run over, so that no earlier worker can go on", Claim, int)
RESERVE = _step("reserve", "Set aside the most that a model call can cost", Reserve, type(None))
ADVANCE = _step("advance", "Record a step, its cost, or the end", Advance, type(None), AGENT_DATA)
PARK = _step("park", "Wait at a gate, with no worker. False if it has closed", Park, bool)
