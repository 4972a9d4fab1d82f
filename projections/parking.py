"""Applies events so that one which cannot be projected holds up its own stream and no other."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec
import psycopg
import structlog

from domain.events import Record
from projections.projection import Projection
from store.database import Held, Reader
from store.outages import as_outage

logger = structlog.get_logger()


class Parked(msgspec.Struct):
    projection: str
    stream: str
    position: int
    error: str


async def project(
    transaction: Held,
    projections: Iterable[Projection],
    org: str,
    records: Sequence[Record],
    carefully: bool = False,
) -> None:
    """All at once, or `carefully`: one event at a time, parking each stream that fails."""
    rows = await transaction.rows(
        "SELECT projection, stream FROM feed.parked WHERE org = %s", [org]
    )
    parked = set(rows)
    by_kind: defaultdict[str, list[Record]] = defaultdict(list)
    for record in records:
        by_kind[record.stream_kind].append(record)
    for projection in projections:
        own = by_kind[projection.streams.name] if projection.streams else records
        if parked:
            own = [record for record in own if (projection.name, record.stream) not in parked]
        if own and carefully:
            await _apply_singly(transaction, projection, org, own)
        elif own:
            await projection.apply(transaction, org, own)


def is_events_fault(error: Exception) -> bool:
    return not (as_outage(error) or isinstance(error, psycopg.errors.UndefinedTable))


async def _apply_singly(
    transaction: Held, projection: Projection, org: str, records: Sequence[Record]
) -> None:
    failed: set[str] = set()
    for record in records:
        if record.stream in failed:
            continue
        try:
            async with transaction.connection.transaction():
                await projection.apply(transaction, org, [record])
        except Exception as error:
            if not is_events_fault(error):
                raise
            failed.add(record.stream)
            logger.exception("stream parked", projection=projection.name, stream=record.stream)
            await transaction.rows(
                "INSERT INTO feed.parked VALUES (%s, %s, %s, %s::bigint, %s)",
                [projection.name, org, record.stream, record.position, repr(error)[:500]],
            )


async def list_parked(database: Reader) -> list[Parked]:
    rows = await database.rows("SELECT projection, stream, position, error FROM feed.parked")
    return [Parked(*row) for row in rows]
