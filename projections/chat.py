"""Messages by room and thread, still sealed, and how far each person has read."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec

from domain.chat.messages import MESSAGE, READ_MARK, MessageState
from domain.chat.views import MAX_COUNTED
from domain.events import Record
from projections.projection import Projection, as_json
from store.database import Held, Reader

# Rooms' ids are unique across organisations, so the indexes need no `org`.
_MESSAGES = """
    CREATE TABLE messages (
        org text COLLATE "C" NOT NULL,
        stream text COLLATE "C" PRIMARY KEY,
        room text COLLATE "C" NOT NULL,
        root integer NOT NULL,
        number integer NOT NULL,
        author text COLLATE "C" NOT NULL,
        at timestamptz NOT NULL,
        listed boolean NOT NULL,
        deleted boolean NOT NULL,
        mentions text[] NOT NULL,
        message json NOT NULL
    );
    CREATE INDEX ON messages (room, root, number) WHERE listed;
    CREATE INDEX ON messages ((room || author), number) WHERE root = 0
"""
_MARKS = """
    CREATE TABLE read_marks (
        org text COLLATE "C" NOT NULL,
        person text COLLATE "C" NOT NULL,
        room text COLLATE "C" NOT NULL,
        through integer NOT NULL,
        PRIMARY KEY (person, room)
    )
"""
# A parked message may have been deleted since its row was written.
_NOT_PARKED = """stream NOT IN (
    SELECT stream FROM feed.parked WHERE org = %(org)s AND projection = 'messages'
)"""

_decode = msgspec.json.Decoder(MessageState).decode


async def _apply_messages(database: Held, org: str, records: Sequence[Record]) -> None:
    messages: dict[str, MessageState | None] = {}
    if changed := list({record.stream for record in records if record.version > 1}):
        rows = await database.rows(
            "DELETE FROM messages WHERE stream = ANY(%s) RETURNING stream, message::text", [changed]
        )
        messages = {stream: _decode(message) for stream, message in rows}
    for record in records:
        messages[record.stream] = MESSAGE.apply(messages.get(record.stream), record)
    await database.rows(
        "INSERT INTO messages SELECT * FROM json_populate_recordset(NULL::messages, %s::json)",
        [as_json(_row(org, stream, message) for stream, message in messages.items() if message)],
    )


def _row(org: str, stream: str, message: MessageState) -> dict[str, object]:
    return {
        "org": org,
        "stream": stream,
        "room": message.room,
        "root": message.root,
        "number": message.number,
        "author": message.author,
        "at": message.created_at,
        "listed": message.is_listed,
        "deleted": message.words is None,
        "mentions": message.words.mentions if message.words else (),
        "message": message,
    }


async def _apply_marks(database: Held, org: str, records: Sequence[Record]) -> None:
    latest = {record.stream: (record.actor, READ_MARK.decode(record)) for record in records}
    rows = as_json(
        {"org": org, "person": person, "room": mark.room, "through": mark.through}
        for person, mark in latest.values()
    )
    await database.rows(
        "INSERT INTO read_marks SELECT * FROM json_populate_recordset(NULL::read_marks, %s::json)"
        " ON CONFLICT (person, room) DO UPDATE SET through = excluded.through",
        [rows],
    )


MESSAGES = Projection("messages", MESSAGE, {"messages": _MESSAGES}, _apply_messages)
READ_MARKS = Projection("read-marks", READ_MARK, {"read_marks": _MARKS}, _apply_marks)


class Line(NamedTuple):
    """The messages of a room itself, whose root is 0, or those of one of its threads."""

    org: str
    room: str
    root: int

    async def before(self, database: Reader, number: int, limit: int) -> list[MessageState]:
        """The nearest first."""
        return await self._walk(database, "< %(from)s::integer ORDER BY number DESC", number, limit)

    async def after(self, database: Reader, number: int, limit: int) -> list[MessageState]:
        return await self._walk(database, "> %(from)s::integer ORDER BY number", number, limit)

    async def unread_items(
        self, database: Reader, person: str, through: int, about_replies: str
    ) -> tuple[str, ...]:
        """The person's unread inbox items that reading it up to a number deals with."""
        rows = await database.rows(
            """
            SELECT id FROM inbox, LATERAL (
                SELECT root, number FROM messages WHERE stream = 'message/' || subject OFFSET 0
            ) AS about
            WHERE person = %(person)s AND status = 'unread' AND starts_with(subject, %(room)s)
            AND number <= %(through)s::integer AND (
                root = %(root)s::integer AND NOT %(reason)s = ANY(reasons)
                OR number = %(root)s::integer
            )
            """,
            self._asdict() | {"person": person, "through": through, "reason": about_replies},
        )
        return tuple(identity for (identity,) in rows)

    async def _walk(self, database: Reader, way: str, start: int, limit: int) -> list[MessageState]:
        rows = await database.rows(
            "SELECT message::text FROM messages WHERE room = %(room)s AND root = %(root)s::integer"
            f" AND listed AND {_NOT_PARKED} AND number {way} LIMIT {limit:d}",
            self._asdict() | {"from": start},
        )
        return [_decode(message) for (message,) in rows]


async def read_messages(database: Reader, org: str, streams: Collection[str]) -> list[MessageState]:
    rows = await database.rows(
        "SELECT message::text FROM unnest(%(streams)s::text[]) AS wanted, LATERAL ("
        f"SELECT message FROM messages WHERE stream = wanted AND listed AND {_NOT_PARKED} OFFSET 0"
        ") AS found",
        {"org": org, "streams": list(streams)},
    )
    return [_decode(message) for (message,) in rows]


class Unread(NamedTuple):
    read_through: int
    messages: int
    mentions: int
    last_at: datetime | None


# Whoever writes in a room has read it so far. So all that follows is by others, and each count
# is one short index scan.
_UNREAD = f"""
    SELECT wanted, through, counted.*, (
        SELECT at FROM messages WHERE room = wanted AND root = 0 AND listed
        ORDER BY number DESC LIMIT 1
    )
    FROM unnest(%(rooms)s::text[]) AS wanted, LATERAL (
        SELECT greatest(
            0,
            (SELECT through FROM read_marks WHERE person = %(person)s AND room = wanted),
            (
                SELECT number FROM messages WHERE room || author = wanted || %(person)s AND root = 0
                ORDER BY number DESC LIMIT 1
            )
        ) AS through OFFSET 0
    ) AS mark, LATERAL (
        SELECT count(*), count(*) FILTER (WHERE %(person)s = ANY(mentions)) FROM (
            SELECT mentions FROM messages
            WHERE room = wanted AND root = 0 AND listed AND NOT deleted AND number > through
            ORDER BY number DESC LIMIT {MAX_COUNTED}
        ) AS latest
    ) AS counted
"""


async def count_unread(database: Reader, person: str, rooms: list[str]) -> dict[str, Unread]:
    rows = await database.rows(_UNREAD, {"person": person, "rooms": rooms})
    return {room: Unread(*counts) for room, *counts in rows}
