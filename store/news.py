"""Which streams exist and which have moved, found without reading their events."""

from collections.abc import Mapping
from typing import Any

from domain.events import StreamKind
from store.database import Reader


async def read_heads(database: Reader) -> dict[str, int]:
    return dict(await database.rows("SELECT org, position FROM log.heads"))


async def names_between(database: Reader, org: str, after: int, until: int) -> set[str]:
    if until <= after:
        return set()
    rows = await database.rows(
        "SELECT DISTINCT name FROM log.events"
        " WHERE org = %s AND position > %s::bigint AND position <= %s::bigint",
        [org, after, until],
    )
    return {name for (name,) in rows}


async def streams_of(database: Reader, org: str, kind: StreamKind[Any]) -> list[str]:
    """The id of every stream of a kind."""
    rows = await database.rows(
        # "0" is the character after "/".
        "SELECT stream FROM log.events WHERE org = %s AND stream > %s AND stream < %s"
        " AND version = 1",
        [org, kind.stream(), f"{kind.name}0"],
    )
    return [stream.removeprefix(kind.stream()) for (stream,) in rows]


async def changed(
    database: Reader, org: str, kind: StreamKind[Any], after: int, until: int
) -> list[str]:
    """The ids of a kind's streams that have events between two positions."""
    rows = await database.rows(
        "SELECT DISTINCT stream FROM log.events WHERE org = %s"
        " AND position > %s::bigint AND position <= %s::bigint AND split_part(stream, '/', 1) = %s",
        [org, after, until, kind.name],
    )
    return [stream.removeprefix(kind.stream()) for (stream,) in rows]


async def first_to_start(database: Reader, streams: Mapping[str, str]) -> str | None:
    """Given a stream for each organisation, the one in which it began first, if it has in any."""
    rows = await database.rows(
        "SELECT org FROM unnest(%s::text[], %s::text[]) AS wanted (org, stream)"
        " JOIN log.events USING (org, stream) WHERE version = 1 ORDER BY at LIMIT 1",
        [list(streams), list(streams.values())],
    )
    return str(rows[0][0]) if rows else None
