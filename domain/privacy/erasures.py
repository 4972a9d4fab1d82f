"""An erasure's steps. Each moves the access position, so that no process keeps a key beyond it."""

from datetime import datetime

import msgspec
from msgspec.structs import replace

from domain.events import Event, Record, StreamKind
from domain.privacy.certificates import Statement
from domain.sealed import Keys

REQUEST_REF = "privacy/request"


class Order(msgspec.Struct, frozen=True):
    """What was asked for. It is kept with the markers too, so that a restore asks again."""

    id: str
    person: str
    # None where it is of one thing alone, such as a run's result.
    scope: str | None


class Erasure(msgspec.Struct, frozen=True):
    order: Order
    keys: Keys
    requested_by: str
    requested_at: datetime
    position: int
    # None until the keys are destroyed.
    unreached_backups: list[str] | None = None
    statement: Statement | None = None

    @property
    def key_ids(self) -> list[str]:
        return [key for keys in self.keys.values() for key in keys]


class ErasureRequested(Event, frozen=True, tag="privacy.erasure.requested"):
    order: Order
    keys: Keys


class KeysDestroyed(Event, frozen=True, tag="privacy.erasure.keys_destroyed"):
    keys: list[str]
    unreached_backups: list[str]


class ErasureCertified(Event, frozen=True, tag="privacy.erasure.certified"):
    statement: Statement


ErasureEvent = ErasureRequested | KeysDestroyed | ErasureCertified


def evolve(erasure: Erasure | None, event: ErasureEvent, record: Record) -> Erasure:
    if isinstance(event, ErasureRequested):
        return Erasure(event.order, event.keys, record.actor, record.at, record.position)
    assert erasure is not None
    if isinstance(event, KeysDestroyed):
        return replace(erasure, unreached_backups=event.unreached_backups)
    return replace(erasure, statement=event.statement)


ERASURE = StreamKind[Erasure | None]("erasure", ErasureEvent, None, evolve, guards_access=True)


class ErasureOverdue(Event, frozen=True, tag="privacy.erasure.overdue"):
    """Has the runner take it up again."""

    id: str


REMINDERS = StreamKind[None]("erasure-reminder", ErasureOverdue, None, lambda *_: None)


class RequestListed(Event, frozen=True, tag="privacy.request_index.added"):
    id: str


# One stream for each person: the ids of the requests about them, oldest first.
REQUESTS = StreamKind[tuple[str, ...]](
    "privacy-requests", RequestListed, (), lambda ids, event, _: (*ids, event.id)
)
