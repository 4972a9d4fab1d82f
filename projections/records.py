"""Each record as it is now, still sealed, so that a query need not fold thousands of streams."""

from collections.abc import Sequence

from domain.events import Record
from domain.records.model import RECORD, RecordState
from domain.sealed import Sealed
from projections.projection import Projection
from store.database import Held, Reader

_TABLE = """
    CREATE TABLE records (
        org text COLLATE "C" NOT NULL,
        id text COLLATE "C" NOT NULL,
        project text COLLATE "C" NOT NULL,
        collection text COLLATE "C" NOT NULL,
        -- Where it was created, so that a change does not move it between pages.
        position bigint NOT NULL,
        key text NOT NULL,
        box bytea NOT NULL,
        version integer NOT NULL,
        actor text NOT NULL,
        at timestamptz NOT NULL,
        PRIMARY KEY (org, id)
    )
"""
_UPSERT = """
    INSERT INTO records VALUES (%s, %s, %s, %s, %s::bigint, %s, %b, %s::integer, %s, %s)
    ON CONFLICT (org, id) DO UPDATE SET (key, box, version, actor, at) =
        (excluded.key, excluded.box, excluded.version, excluded.actor, excluded.at)
"""


async def _apply(database: Held, org: str, records: Sequence[Record]) -> None:
    for record in records:
        identity, content = record.stream_id, RECORD.decode(record).content
        if content is None:
            await database.rows("DELETE FROM records WHERE org = %s AND id = %s", [org, identity])
            continue
        place = [org, identity, *identity.split("/")[:2], record.position]
        await database.rows(
            _UPSERT, [*place, content.key, content.box, record.version, record.actor, record.at]
        )


RECORDS = Projection(
    "records",
    RECORD,
    {"records": _TABLE},
    _apply,
    for_queries="CREATE INDEX ON records (org, project, collection, position)",
)


async def scan(
    database: Reader, org: str, project: str, collection: str, before: int, limit: int
) -> list[tuple[int, RecordState]]:
    """With their positions, newest first."""
    rows = await database.rows(
        "SELECT position, id, key, box, version, actor, at FROM records"
        " WHERE org = %s AND project = %s AND collection = %s AND position < %s::bigint"
        " ORDER BY position DESC LIMIT %s",
        [org, project, collection, before, limit],
    )
    return [
        (position, RecordState(identity, Sealed(key, box), *rest))
        for position, identity, key, box, *rest in rows
    ]


async def count_collections(database: Reader, org: str, project: str) -> list[tuple[str, int]]:
    rows = await database.rows(
        "SELECT collection, count(*) FROM records WHERE org = %s AND project = %s"
        " GROUP BY collection ORDER BY collection",
        [org, project],
    )
    return [(name, count) for name, count in rows]
