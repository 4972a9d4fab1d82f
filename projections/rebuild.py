"""Builds read models aside from the log and swaps them in, so that no read sees them half made."""

from collections.abc import Callable, Collection

from projections.parking import is_events_fault, project
from projections.projection import CORE, NO_SCANS, Projection, make_read_schema
from store import log
from store.checkpoints import read_progress
from store.database import Held, Reader


async def outdated(database: Reader, projections: Collection[Projection]) -> list[Projection]:
    """Those with a table that is missing, or that another revision made."""
    rows = await database.rows(
        "SELECT name, obj_description(to_regclass('read.' || name), 'pg_class')"
        " FROM unnest(%s::text[]) AS name",
        [[table for projection in projections for table in projection.tables]],
    )
    made_by: dict[str, str | None] = dict(rows)
    return [
        projection
        for projection in projections
        if any(made_by[table] != projection.fingerprint for table in projection.tables)
    ]


async def rebuild(
    held: Held, projections: Collection[Projection], report: Callable[[int], None] = lambda _: None
) -> int:
    """Returns how many events were replayed. It is one transaction: a crash leaves no trace."""
    async with held.connection.transaction():
        await held.rows("SELECT pg_advisory_xact_lock(hashtext('myelin rebuild'))::text")
        await _create_aside(held, projections)
        reached: dict[str, int] = {}
        await _replay(held, projections, reached, report)
        for projection in projections:
            await held.connection.execute(projection.for_queries)
        # The projector went on meanwhile. Hold it still, and catch up with it.
        await held.rows("LOCK TABLE feed.checkpoints IN EXCLUSIVE MODE")
        await _replay(held, projections, reached, report)
        await _swap_in(held, projections)
    return sum(reached.values())


async def _create_aside(held: Held, projections: Collection[Projection]) -> None:
    execute = held.connection.execute
    await make_read_schema(held)
    await execute("CREATE SCHEMA aside")
    await execute(f"SET LOCAL search_path = aside; SET LOCAL {NO_SCANS}")
    for projection in projections:
        await execute("DELETE FROM feed.parked WHERE projection = %s", [projection.name])
        for table, statements in projection.tables.items():
            await execute(statements)
            await execute(f"COMMENT ON TABLE {table} IS '{projection.fingerprint}'")


async def _replay(
    held: Held,
    projections: Collection[Projection],
    reached: dict[str, int],
    report: Callable[[int], None],
) -> None:
    """Up to the group's checkpoints, which the other projections of the group share."""
    for org, progress in (await read_progress(held, CORE)).items():
        while (remaining := progress.checkpoint.position - reached.get(org, 0)) > 0:
            limit = min(remaining, log.PAGE_SIZE)
            records = await log.read_log(held, org, reached.get(org, 0), limit)
            try:
                async with held.connection.transaction():
                    await project(held, projections, org, records)
            except Exception as error:
                if not is_events_fault(error):
                    raise
                await project(held, projections, org, records, carefully=True)
            reached[org] = records[-1].position
            report(sum(reached.values()))


async def _swap_in(held: Held, projections: Collection[Projection]) -> None:
    for projection in projections:
        for table in projection.tables:
            await held.rows(f"DROP TABLE IF EXISTS read.{table}")
            await held.rows(f"ALTER TABLE aside.{table} SET SCHEMA read")
    await held.rows("DROP SCHEMA aside")
