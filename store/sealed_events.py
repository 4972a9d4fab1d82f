"""Finds the events that concern a person. No index knows that, so it walks the log."""

from collections.abc import Collection

from domain.events import Record
from store.database import Reader
from store.log import COLUMNS


async def read_concerning(
    database: Reader, org: str, person: str, keys: Collection[str], after: int, limit: int
) -> list[Record]:
    """Those by or for the person, that name them, or that hold their text. Oldest first."""
    # They also match the keys beneath these.
    patterns = [f'%["{key}%' for key in keys]
    rows = await database.rows(
        f"SELECT {COLUMNS} FROM log.events WHERE org = %(org)s AND position > %(after)s::bigint"
        " AND (%(person)s IN (actor, delegator) OR strpos(stream || data, %(person)s) > 0"
        f" OR data LIKE ANY(%(keys)s::text[])) ORDER BY position LIMIT {limit:d}",
        {"org": org, "person": person, "keys": patterns, "after": after},
    )
    return [Record(*row) for row in rows]
