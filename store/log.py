"""The event log: one gap-free, hash-chained sequence for each organisation."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from domain.events import Record
from domain.refs import Organisation
from store.database import Held, Reader

APPENDED_CHANNEL = "myelin_appended"
PAGE_SIZE = 2000

COLUMNS = ", ".join(Record.__struct_fields__)


class Head(NamedTuple):
    position: int
    hash: bytes
    # The position of the last event that changed who may do what.
    access_position: int


class Receipt(msgspec.Struct, frozen=True, array_like=True):
    id: str
    fingerprint: str
    # The erasable key that the fingerprint was made with, if the input held personal text.
    fingerprint_key: str | None
    outcome: str


async def open_log(database: Reader, org: str, name: str) -> None:
    """Does nothing if an organisation already has that name."""
    await database.rows("SELECT FROM log.open(%s, %s)", [org, name])


async def list_organisations(database: Reader) -> list[Organisation]:
    """Oldest first."""
    rows = await database.rows("SELECT org, name FROM log.heads ORDER BY created_at")
    return [Organisation(*row) for row in rows]


async def find_organisation(database: Reader, name: str) -> Organisation | None:
    if not (name.isascii() and name.isprintable()):
        return None
    rows = await database.rows("SELECT org, name FROM log.heads WHERE name = %s", [name.lower()])
    return Organisation(*rows[0]) if rows else None


async def read_head(database: Reader, org: str) -> Head:
    statement = "SELECT position, hash, access_position FROM log.heads WHERE org = %s"
    (row,) = await database.rows(statement, [org])
    return Head(*row)


async def lock_head(transaction: Held, org: str) -> Head:
    statement = "SELECT position, hash, access_position FROM log.lock_head(%s)"
    (row,) = await transaction.rows(statement, [org])
    return Head(*row)


async def append(
    database: Held,
    org: str,
    expected_position: int,
    access_position: int,
    presumed_new: Sequence[str],
    records: Sequence[Record],
    receipts: Sequence[Receipt],
) -> bool:
    """False, with nothing written, if the head has moved or a `presumed_new` receipt exists."""
    batches = [msgspec.json.encode(batch).decode() for batch in (presumed_new, records, receipts)]
    ((appended,),) = await database.rows(
        "SELECT log.append(%s, %s::bigint, %s::bigint, %s::jsonb, %s::jsonb, %s::jsonb)",
        [org, expected_position, access_position, *batches],
    )
    return bool(appended)


async def read_receipts(database: Reader, ids: Sequence[str]) -> dict[str, Receipt]:
    rows = await database.rows(
        "SELECT id, fingerprint, fingerprint_key, outcome FROM log.receipts WHERE id = ANY(%s)",
        [list(ids)],
    )
    return {row[0]: Receipt(*row) for row in rows}


async def read_log(database: Reader, org: str, after: int, limit: int = PAGE_SIZE) -> list[Record]:
    rows = await database.rows(
        f"SELECT {COLUMNS} FROM log.events"
        " WHERE org = %s AND position > %s::bigint AND position <= %s::bigint ORDER BY position",
        [org, after, after + limit],
    )
    return [Record(*row) for row in rows]


async def read_within(
    database: Reader, org: str, after: int, until: int, max_bytes: int
) -> list[Record]:
    """The events between two positions, ending with the one that brings their data to a size."""
    rows = await database.rows(
        f"SELECT {COLUMNS} FROM ("
        "SELECT *, sum(octet_length(data)) OVER (ORDER BY position) AS so_far FROM log.events"
        " WHERE org = %s AND position > %s::bigint AND position <= %s::bigint"
        ") AS sized WHERE so_far - octet_length(data) < %s::integer ORDER BY position",
        [org, after, until, max_bytes],
    )
    return [Record(*row) for row in rows]


async def read_named(
    database: Reader, org: str, names: Sequence[str], after: int, until: int
) -> list[Record]:
    """The events with those names between two positions, and the last whatever its name."""
    rows = await database.rows(
        f"SELECT {COLUMNS} FROM log.events WHERE org = %(org)s"
        " AND position > %(after)s::bigint AND position <= %(until)s::bigint"
        " AND (name = ANY(%(names)s) OR position = %(until)s::bigint) ORDER BY position",
        {"org": org, "names": list(names), "after": after, "until": until},
    )
    return [Record(*row) for row in rows]


async def read_stream(
    database: Reader, org: str, stream: str, after: int, limit: int = PAGE_SIZE
) -> list[Record]:
    """Up to a page of the events that follow a version."""
    rows = await database.rows(
        f"SELECT {COLUMNS} FROM log.events WHERE org = %s AND stream = %s"
        " AND version > %s::integer AND version <= %s::integer ORDER BY version",
        [org, stream, after, after + limit],
    )
    return [Record(*row) for row in rows]


async def read_streams(
    database: Reader, org: str, versions: Mapping[str, int], limit: int
) -> list[Record]:
    """Of each stream, up to so many of the events that follow its version."""
    rows = await database.rows(
        "SELECT found.* FROM json_each_text(%(versions)s::json) AS known, LATERAL ("
        f"SELECT {COLUMNS} FROM log.events WHERE org = %(org)s AND stream = known.key"
        " AND version > known.value::integer AND version <= known.value::integer + %(limit)s"
        " OFFSET 0) AS found ORDER BY version",
        {"org": org, "versions": msgspec.json.encode(versions).decode(), "limit": limit},
    )
    return [Record(*row) for row in rows]


async def read_last(database: Reader, org: str, stream: str) -> Record | None:
    rows = await database.rows(
        f"SELECT {COLUMNS} FROM log.events WHERE org = %s AND stream = %s"
        " ORDER BY version DESC LIMIT 1",
        [org, stream],
    )
    return Record(*rows[0]) if rows else None


async def highest_number(database: Reader, org: str, series: str) -> int:
    """The highest N among the streams `SERIES/N`, or 0."""
    ((stream,),) = await database.rows(
        # "0" is the character after "/".
        "SELECT max(stream) FROM log.events WHERE org = %s AND stream > %s AND stream < %s",
        [org, f"{series}/", f"{series}0"],
    )
    return int(stream.rpartition("/")[2]) if stream else 0
