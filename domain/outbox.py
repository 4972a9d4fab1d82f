"""What is waiting to be sent out of Myelin, or is being sent."""

from typing import Literal, TypeAlias

from rpds import HashTrieMap

from domain.events import Event, Record, StreamKind

Parcel = Literal["action", "delivery"]


class OutboxSet(Event, frozen=True, tag="outbox.index.set"):
    kind: Parcel
    id: str
    is_due: bool


# Each with the position at which it came due.
Outbox: TypeAlias = "HashTrieMap[tuple[Parcel, str], int]"


def evolve(due: Outbox, event: OutboxSet, record: Record) -> Outbox:
    item = (event.kind, event.id)
    return due.insert(item, record.position) if event.is_due else due.discard(item)


OUTBOX = StreamKind[Outbox]("outbox", OutboxSet, HashTrieMap(), evolve)
