"""Events, the streams that they fold into, and the hash chain that orders them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from hashlib import sha256
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

State = TypeVar("State")

GENESIS_HASH = bytes(32)


class Event(msgspec.Struct, frozen=True, tag_field="event"):
    """A fact. Its tag is its permanent name; it may only ever gain fields with defaults."""


class Record(msgspec.Struct, frozen=True, array_like=True):
    """An event as the log holds it. The fields are the log's columns, in order."""

    position: int
    stream: str
    version: int
    name: str
    subject: str
    actor: str
    delegator: str | None
    cause: str | None
    depth: int
    at: datetime
    data: str
    hash: bytes = b""

    @property
    def stream_kind(self) -> str:
        return self.stream.partition("/")[0]

    @property
    def stream_id(self) -> str:
        return self.stream.partition("/")[2]

    @property
    def person(self) -> str:
        """Who answers for it: its actor or, if that is an agent, the agent's human."""
        return self.delegator or self.actor


class Cause(NamedTuple):
    """The position of the event that a command answers, and the depth of that command's events."""

    position: int
    depth: int


def chain_hash(previous: bytes, record: Record) -> bytes:
    """SHA-256 of the previous hash and a JSON array of the record's other fields."""
    fields = msgspec.structs.astuple(record)[:-1]
    return sha256(previous + msgspec.json.encode(fields)).digest()


@dataclass(frozen=True)
class StreamKind(Generic[State]):
    """A family of streams, named `NAME/ID`, and the pure fold that gives each one's state."""

    name: str
    events: Any
    initial: State
    evolve: Callable[[State, Any, Record], State]
    # Its events move the access position, which ends every cached grant and key.
    guards_access: bool = False
    # Each event gives the whole state, so a fold reads only the last, however many there are.
    last_wins: bool = False

    def stream(self, identity: str = "") -> str:
        return f"{self.name}/{identity}"

    def holds(self, record: Record) -> bool:
        return record.stream_kind == self.name

    def decode(self, record: Record) -> Any:
        return self._decoder.decode(record.data)

    def apply(self, state: State, record: Record) -> State:
        return self.evolve(state, self.decode(record), record)

    @cached_property
    def _decoder(self) -> msgspec.json.Decoder[Any]:
        return msgspec.json.Decoder(self.events)


def numbered(series: str, number: int) -> str:
    """A stream id that sorts by number, so that the log's index knows the highest one."""
    return f"{series}/{number:010d}"
