from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from domain.access import the_organisation
from domain.agents.model import AGENT_DATA
from domain.agents.run_operations import HOST_RUNS
from domain.gates.model import Closing, GateStatus
from domain.inputs import Input, Locator, NumberCursor, SmallLimit, about
from domain.operations import Command, Page, Query, Route
from domain.roles import Capability, Rank
from domain.sealed import Sealed

# Each gate says who may see it and who may decide it.
READ_GATES = Capability("gate.read", Rank.MEMBER)
DECIDE_GATES = Capability("gate.decide", Rank.MEMBER)

Note = Annotated[str, Meta(max_length=4000), about("Your reason, which whoever asked is told")]


class Gate(Struct):
    id: str
    ref: str
    web_url: str
    kind: str
    status: GateStatus
    title: str
    asked_by: str
    reasons: list[str]
    # With the approver's changes, if `edited` names any.
    input: dict[str, Any]
    facts: dict[str, str]
    editable: tuple[str, ...]
    edited: list[str]
    subject_url: str | None
    may_decide: bool
    created_at: datetime
    expires_at: datetime
    decided_by: str | None
    decided_at: datetime | None
    note: str
    # Why it failed or was withdrawn.
    outcome: str


class NameGate(Input, frozen=True):
    gate: Annotated[Locator, about("Its id, which starts with gate:")]


class RejectGate(NameGate, frozen=True):
    note: Note = ""


class ApproveGate(RejectGate, frozen=True):
    edit: Annotated[dict[str, str], about("New text for fields that the card calls editable")] = (
        field(default_factory=dict)
    )


class ListGates(Input, frozen=True):
    state: Annotated[Literal["pending", "all"], about("Which to list")] = "pending"
    limit: SmallLimit = 20
    cursor: NumberCursor | None = None


class CloseGate(NameGate, frozen=True):
    status: Closing
    reason: str = ""
    failure: Sealed | None = None


APPROVE_GATE = Command(
    name="gates.approve",
    help="Approve the exact effect that a gate holds, once",
    input=ApproveGate,
    output=Gate,
    capability=DECIDE_GATES,
    resource=the_organisation,
    seals=AGENT_DATA,
    routes=(Route("POST", "/gates/{gate}/approve"),),
    cli="agent approve",
    positionals=("gate",),
)

REJECT_GATE = Command(
    name="gates.reject",
    help="Reject the effect that a gate holds",
    input=RejectGate,
    output=Gate,
    capability=DECIDE_GATES,
    resource=the_organisation,
    seals=AGENT_DATA,
    routes=(Route("POST", "/gates/{gate}/reject"),),
    cli="agent reject",
    positionals=("gate",),
)

SHOW_GATE = Query(
    name="gates.show",
    help="Show a gate's card: the whole effect, and why it needs a decision",
    input=NameGate,
    output=Gate,
    capability=READ_GATES,
    resource=the_organisation,
    routes=(Route("GET", "/gates/{gate}"),),
    cli="agent gate show",
    positionals=("gate",),
)

LIST_GATES = Query(
    name="gates.list",
    help="List the gates that you can see, newest first",
    input=ListGates,
    output=Page[Gate],
    capability=READ_GATES,
    resource=the_organisation,
    routes=(Route("GET", "/gates"),),
    cli="agent gate list",
)

CLOSE_GATE = Command(
    name="gates.close",
    help="Record how a gate has ended, unless it is closed already",
    input=CloseGate,
    output=type(None),
    capability=HOST_RUNS,
    resource=the_organisation,
)
