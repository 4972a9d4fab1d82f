"""Records: JSON objects that a project keeps by collection and key."""

from datetime import datetime

from msgspec import Struct

from domain.events import Event, Record, StreamKind
from domain.sealed import Sealed

RECORD_REF = "task/record"
# The erasure scope of cases, records and schedules.
RECORD_TEXT = "records"
MAX_RECORD_BYTES = 64 << 10


class Content(Struct, frozen=True):
    """Its key is sealed too, since that is often someone's address."""

    key: str
    data: dict[str, object]


class RecordSet(Event, frozen=True, tag="task.record.set"):
    # A `Content` as JSON, or nothing once it is deleted.
    content: Sealed | None


class RecordState(Struct, frozen=True):
    # PROJECT/COLLECTION/HASH, with a keyed hash of its key.
    id: str
    content: Sealed
    version: int
    by: str
    at: datetime


def evolve(_: RecordState | None, event: RecordSet, record: Record) -> RecordState | None:
    identity = record.stream_id
    if event.content is None:
        return None
    return RecordState(identity, event.content, record.version, record.actor, record.at)


RECORD = StreamKind[RecordState | None]("record", RecordSet, None, evolve, last_wins=True)
