"""Finds the events that hold text under given keys. No index knows that, so it walks the log."""

from collections.abc import Collection

from domain.events import Record
from domain.sealed import Keys
from store.database import Reader
from store.log import COLUMNS

# Other events hold keys' ids in lists, which begin like a sealed text.
_NOT_ABOUT_KEYS = "NOT starts_with(name, 'privacy.')"


def _patterns(keys: Collection[str]) -> list[str]:
    """They also match the keys beneath these."""
    return [f'%["{key}%' for key in keys]


async def count_sealed(
    database: Reader, org: str, keys: Keys, after: int, until: int
) -> dict[str, dict[str, int]]:
    """By scope, and then by the events' name."""
    counts: dict[str, dict[str, int]] = {scope: {} for scope in keys}
    if not any(keys.values()):
        return counts
    columns = ", ".join("count(*) FILTER (WHERE data LIKE ANY(%s::text[]))" for _ in keys)
    rows = await database.rows(
        f"SELECT name, {columns} FROM log.events WHERE org = %s AND position > %s::bigint"
        f" AND position <= %s::bigint AND {_NOT_ABOUT_KEYS} GROUP BY name",
        [*map(_patterns, keys.values()), org, after, until],
    )
    for name, *by_scope in sorted(rows):
        for scope, count in zip(keys, by_scope, strict=True):
            if count:
                counts[scope][name] = count
    return counts


async def read_concerning(
    database: Reader, org: str, person: str, keys: Collection[str], after: int, limit: int
) -> list[Record]:
    """Those by or for the person, that name them, or that hold their text. Oldest first."""
    rows = await database.rows(
        f"SELECT {COLUMNS} FROM log.events WHERE org = %(org)s AND position > %(after)s::bigint"
        " AND (%(person)s IN (actor, delegator) OR strpos(stream || data, %(person)s) > 0"
        f" OR data LIKE ANY(%(keys)s::text[])) ORDER BY position LIMIT {limit:d}",
        {"org": org, "person": person, "keys": _patterns(keys), "after": after},
    )
    return [Record(*row) for row in rows]
