"""One call through a connection. It is claimed before it is sent, so it is never sent twice."""

from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from domain.agents.runs import Audience
from domain.events import Event, Record, StreamKind, numbered
from domain.sealed import Sealed

ACTION_REF = "connection/action"

# `done` means that the receiver answered, whatever it said; `failed`, that nothing reached it.
Outcome = Literal["done", "failed", "unknown", "rejected", "expired", "withdrawn"]
ActionStatus = Literal["pending", "ready", "started"] | Outcome


class Reply(Struct, frozen=True):
    status: int
    headers: dict[str, str]
    body: str
    is_cut: bool = False


class ActionRequested(Event, frozen=True, tag="connection.action.requested"):
    project: str
    number: int
    connection: str
    name: str
    # A `Payload` as JSON.
    payload: Sealed
    is_read: bool
    run: str | None
    # To see it, a person must belong to every one of these.
    viewers: tuple[Audience, ...]
    gate: str | None
    envelope: str | None


class ActionReady(Event, frozen=True, tag="connection.action.ready"):
    pass


class ActionStarted(Event, frozen=True, tag="connection.action.started"):
    attempt: int


class ActionEnded(Event, frozen=True, tag="connection.action.ended"):
    status: Outcome
    # In Myelin's words.
    reason: str = ""
    reply: Sealed | None = None
    # For an unknown outcome: the gate at which a person says what happened.
    gate: str | None = None


class ActionState(Struct, frozen=True):
    requested: ActionRequested
    actor: str
    person: str
    at: datetime
    status: ActionStatus = "pending"
    attempt: int = 0
    ended: ActionEnded | None = None

    @property
    def id(self) -> str:
        return numbered(self.requested.project, self.requested.number)


ActionEvent = ActionRequested | ActionReady | ActionStarted | ActionEnded


def evolve(action: ActionState | None, event: ActionEvent, record: Record) -> ActionState:
    if isinstance(event, ActionRequested):
        return ActionState(event, record.actor, record.person, record.at)
    assert action is not None
    match event:
        case ActionReady():
            return replace(action, status="ready")
        case ActionStarted():
            return replace(action, status="started", attempt=event.attempt)
        case ActionEnded():
            return replace(action, status=event.status, ended=event)


# Numbered within their project.
ACTION = StreamKind[ActionState | None]("action", ActionEvent, None, evolve)
