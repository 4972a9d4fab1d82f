"""Which credentials each person has. It only locates them: their streams say what they are."""

from collections.abc import Sequence

from domain.events import Record
from domain.tokens.model import TOKEN, TokenIssued
from projections.projection import Projection, as_json
from store.database import Held, Reader

_TABLE = """
    CREATE TABLE credentials (
        org text COLLATE "C" NOT NULL,
        id text COLLATE "C" NOT NULL,
        person text COLLATE "C" NOT NULL,
        is_key boolean NOT NULL,
        position bigint NOT NULL,
        expires_at timestamptz,
        PRIMARY KEY (org, id)
    );
    CREATE INDEX ON credentials (org, person, is_key, position)
"""


async def _apply(database: Held, org: str, records: Sequence[Record]) -> None:
    latest = {record.stream_id: record for record in records}
    issued = [
        {
            "org": org,
            "id": event.id,
            "person": event.person,
            "is_key": event.kind == "ssh",
            "position": record.position,
            "expires_at": event.expires_at,
        }
        for record in latest.values()
        if isinstance(event := TOKEN.decode(record), TokenIssued)
    ]
    await database.rows(
        "DELETE FROM credentials WHERE org = %s AND id = ANY(%s)", [org, list(latest)]
    )
    await database.rows(
        "INSERT INTO credentials"
        " SELECT * FROM json_populate_recordset(NULL::credentials, %s::json)",
        [as_json(issued)],
    )


CREDENTIALS = Projection("credentials", TOKEN, {"credentials": _TABLE}, _apply)


async def locate(
    database: Reader, org: str, person: str, is_key: bool, before: int, limit: int
) -> list[tuple[str, int]]:
    """The ids and positions of those that are neither revoked nor expired, newest first."""
    rows = await database.rows(
        "SELECT id, position FROM credentials"
        " WHERE org = %s AND person = %s AND is_key = %s AND position < %s::bigint"
        " AND (expires_at IS NULL OR expires_at > now()) ORDER BY position DESC LIMIT %s",
        [org, person, is_key, before, limit],
    )
    return [(identity, position) for identity, position in rows]
