"""Rooms. They say who may read a message, so they are one stream, and part of the directory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from rpds import HashTrieMap, List

from domain.errors import TooLarge
from domain.events import Event, Record, StreamKind
from domain.register import Register
from domain.sealed import Sealed

CHAT_MESSAGES = "chat-messages"
CHANNEL_REF = "chat/channel"
MAX_MADE_BY_A_PERSON = 10_000

RoomKind = Literal["project", "direct"]


class RoomState(Struct, frozen=True):
    id: str
    kind: RoomKind
    # Either its readers are this project's, or they are exactly these people.
    project_id: str | None
    members: tuple[str, ...] = ()
    name: str = ""
    topic: Sealed | None = None
    archived: bool = False
    creator: str = ""
    # None for a direct conversation in which nothing has been said yet.
    created_at: datetime | None = None

    @property
    def handle(self) -> str:
        return f"{self.project_id}/{self.name}" if self.project_id else self.id

    @property
    def holders(self) -> tuple[str, ...]:
        """The project, or else the people, through which it is reached."""
        return (self.project_id,) if self.project_id else self.members


def direct_room(people: Iterable[str]) -> RoomState:
    """The same people always have the same room, so nobody needs to open it."""
    members = tuple(sorted(set(people)))
    return RoomState(sha256(" ".join(members).encode()).hexdigest()[:16], "direct", None, members)


@dataclass(frozen=True)
class Rooms:
    register: Register[RoomState] = field(default_factory=Register)
    by_holder: "HashTrieMap[str, List[str]]" = field(default_factory=HashTrieMap)
    made_by: "HashTrieMap[str, int]" = field(default_factory=HashTrieMap)

    def require_allowance(self, person: str) -> None:
        if (self.made_by.get(person) or 0) >= MAX_MADE_BY_A_PERSON:
            raise TooLarge(
                f"You may start at most {MAX_MADE_BY_A_PERSON:,} rooms and direct conversations; "
                "go on in one that exists"
            )

    def held_by(self, holder: str) -> Iterator[RoomState]:
        return (self.register[identity] for identity in self.by_holder.get(holder) or ())


class RoomCreated(Event, frozen=True, tag="chat.channel.created"):
    id: str
    kind: RoomKind
    project: str | None
    members: tuple[str, ...]
    name: str
    topic: Sealed | None


class RoomChanged(Event, frozen=True, tag="chat.channel.updated"):
    id: str
    name: str
    topic: Sealed | None
    archived: bool


def evolve(rooms: Rooms, event: RoomCreated | RoomChanged, record: Record) -> Rooms:
    if isinstance(event, RoomChanged):
        before = rooms.register[event.id]
        room = replace(before, name=event.name, topic=event.topic, archived=event.archived)
        return Rooms(rooms.register.put(room), rooms.by_holder, rooms.made_by)
    room = RoomState(
        id=event.id,
        kind=event.kind,
        project_id=event.project,
        members=event.members,
        name=event.name,
        topic=event.topic,
        creator=record.actor,
        created_at=record.at,
    )
    by_holder = rooms.by_holder
    for holder in room.holders:
        by_holder = by_holder.insert(holder, (by_holder.get(holder) or List()).push_front(room.id))
    made_by = rooms.made_by.insert(record.person, (rooms.made_by.get(record.person) or 0) + 1)
    return Rooms(rooms.register.put(room), by_holder, made_by)


ROOMS = StreamKind[Rooms]("rooms", RoomCreated | RoomChanged, Rooms(), evolve, guards_access=True)
