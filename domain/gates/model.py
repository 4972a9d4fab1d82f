"""Gates: an effect, held until a person decides on exactly that."""

import re
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from domain.agents.runs import Audience
from domain.events import Event, Record, StreamKind
from domain.sealed import Sealed

GATE_REF = "agent/gate"
GATE_NAME = re.compile(r"(?:gate:)?([0-9a-f]{32})")

Closing = Literal["done", "failed", "rejected", "expired", "withdrawn"]
# An approved gate stays open until its effect is `done` or has `failed`.
GateStatus = Literal["pending", "approved"] | Closing


class Card(Struct, frozen=True):
    """All that an approver is shown. A gate holds it as sealed JSON."""

    title: str
    # Why a person must decide.
    reasons: list[str]
    # The exact input of the effect.
    input: dict[str, Any]
    # What follows from that input, such as a diff, by heading.
    facts: dict[str, str] = {}
    # The fields of the input, all of them text, that an approver may change.
    editable: tuple[str, ...] = ()
    # The page of what it is about, as a path within the organisation.
    path: str | None = None


class GateOpened(Event, frozen=True, tag="agent.gate.opened"):
    id: str
    kind: str
    card: Sealed
    # To decide it, or to see it, a person must belong to every one of these.
    approvers: tuple[Audience, ...]
    viewers: tuple[Audience, ...]
    expires_at: datetime
    # The kind's own, and in the clear: ids, and nothing that anyone wrote.
    context: dict[str, str]
    run: str | None
    # The name of a stream, such as a pull request's, whose feature withdraws it when that changes.
    basis: str | None = None


class GateApproved(Event, frozen=True, tag="agent.gate.approved"):
    # The fields that the approver changed, as JSON.
    edits: Sealed | None
    note: Sealed | None


class GateClosed(Event, frozen=True, tag="agent.gate.closed"):
    status: Closing
    # In Myelin's words. A rejecter's own are the note.
    reason: str = ""
    note: Sealed | None = None
    # What refused an approved effect. It may quote the card, so it has the card's key.
    failure: Sealed | None = None


class GateState(Struct, frozen=True):
    opened: GateOpened
    asked_by: str
    opened_at: datetime
    status: GateStatus = "pending"
    decided_by: str | None = None
    decided_at: datetime | None = None
    edits: Sealed | None = None
    note: Sealed | None = None
    reason: str = ""
    failure: Sealed | None = None

    @property
    def id(self) -> str:
        return self.opened.id

    @property
    def name(self) -> str:
        return f"gate:{self.id}"

    @property
    def is_open(self) -> bool:
        return self.status in ("pending", "approved")


GateEvent = GateOpened | GateApproved | GateClosed


def evolve(gate: GateState | None, event: GateEvent, record: Record) -> GateState:
    if isinstance(event, GateOpened):
        return GateState(event, record.actor, record.at)
    assert gate is not None
    if isinstance(event, GateApproved) or event.status == "rejected":
        gate = replace(gate, decided_by=record.actor, decided_at=record.at, note=event.note)
    if isinstance(event, GateApproved):
        return replace(gate, status="approved", edits=event.edits)
    return replace(gate, status=event.status, reason=event.reason, failure=event.failure)


GATE = StreamKind[GateState | None]("gate", GateEvent, None, evolve)


class GateBased(Event, frozen=True, tag="agent.gate_index.set"):
    gate: str
    is_open: bool


def _list(gates: frozenset[str], event: GateBased, _: Record) -> frozenset[str]:
    return gates | {event.gate} if event.is_open else gates - {event.gate}


# One stream for each basis: the ids of the open gates that rest on it.
BASED_ON = StreamKind[frozenset[str]]("gates-on", GateBased, frozenset(), _list)
