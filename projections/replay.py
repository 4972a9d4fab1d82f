"""Makes an organisation's read models again, in temporary tables, to compare with the live."""

import time
from collections.abc import Collection

from domain.audit.replays import Difference, Findings
from projections.parking import is_events_fault, project
from projections.projection import CORE, NO_SCANS, Projection
from store import log
from store.checkpoints import read_checkpoint
from store.database import Database, Held

_COMPARE = """
    SELECT coalesce(sum(replayed), 0)::bigint,
        coalesce(sum(greatest(replayed - live, 0)), 0)::bigint,
        coalesce(sum(greatest(live - replayed, 0)), 0)::bigint
    FROM (
        SELECT sum(side) AS replayed, sum(1 - side) AS live FROM (
            SELECT hashtextextended(each::text, 0) AS digest, 1 AS side FROM pg_temp.{table} each
            UNION ALL
            SELECT hashtextextended(each::text, 0), 0 FROM read.{table} each WHERE org = %s
        ) AS both_sides GROUP BY digest
    ) AS by_row
"""


async def replay(database: Database, org: str, projections: Collection[Projection]) -> Findings:
    started = time.monotonic()
    # Closing the connection drops the tables.
    async with database.dedicated() as held:
        # One snapshot, in which the live tables stand at their checkpoint.
        await held.connection.execute(
            "SET temp_buffers = '128MB'; SET work_mem = '32MB'; SET search_path = pg_temp;"
            f"SET {NO_SCANS}; BEGIN ISOLATION LEVEL REPEATABLE READ"
        )
        end = (await read_checkpoint(held, CORE, org)).position
        try:
            await _fill(database, held, org, end, projections)
        except Exception as error:
            if not is_events_fault(error):
                raise
            return Findings(0, 0, time.monotonic() - started, [], error=repr(error)[:500])
        await held.rows("SET LOCAL enable_seqscan = on")
        rows, differences = 0, []
        for table in (table for projection in projections for table in projection.tables):
            ((count, missing, unexpected),) = await held.rows(_COMPARE.format(table=table), [org])
            rows += count
            if missing or unexpected:
                differences.append(Difference(table, missing, unexpected))
    return Findings(end, rows, round(time.monotonic() - started, 2), differences)


async def _fill(
    database: Database, held: Held, org: str, end: int, projections: Collection[Projection]
) -> None:
    for projection in projections:
        for statements in projection.tables.values():
            await held.connection.execute(statements)
    for after in range(0, end, log.PAGE_SIZE):
        records = await log.read_log(database, org, after, min(log.PAGE_SIZE, end - after))
        await project(held, projections, org, records)
