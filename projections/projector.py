"""The projector loop: each batch commits together with its checkpoint."""

from collections.abc import Collection

from projections.parking import is_events_fault, project
from projections.projection import CORE, NO_SCANS, Projection
from projections.rebuild import outdated, rebuild
from store import checkpoints, duties
from store.checkpoints import Checkpoint, CheckpointMoved
from store.database import Database, Held
from store.follower import Batch, Follower


async def run_projector(
    database: Database, follower: Follower, projections: Collection[Projection]
) -> None:
    async with duties.elected(database, duties.PROJECTOR) as held:
        # A crash may undo a batch, but only together with its checkpoint.
        await held.connection.execute(f"SET synchronous_commit = off; SET {NO_SCANS}")

        async def repair() -> None:
            if stale := await outdated(held, projections):
                await rebuild(held, stale)

        async for batch in follower.batches(held, chore=repair):
            await commit_batch(held, projections, batch)


async def commit_batch(held: Held, projections: Collection[Projection], batch: Batch) -> None:
    try:
        await _commit(held, projections, batch, carefully=False)
    except Exception as error:
        if isinstance(error, CheckpointMoved) or not is_events_fault(error):
            raise
        await _commit(held, projections, batch, carefully=True)


async def _commit(
    held: Held, projections: Collection[Projection], batch: Batch, carefully: bool
) -> None:
    async with held.connection.transaction():
        reached = Checkpoint.at(batch.records[-1])
        await checkpoints.advance(held, CORE, batch.org, batch.after, reached)
        if batch.after.position == 0:
            await _forget(held, projections, batch.org)
        await project(held, projections, batch.org, batch.records, carefully)


async def _forget(held: Held, projections: Collection[Projection], org: str) -> None:
    """Rows without a checkpoint are of unknown age, and the replay must not meet them."""
    tables = [table for projection in projections for table in projection.tables]
    for table in [*tables, "feed.parked"]:
        await held.rows(f"DELETE FROM {table} WHERE org = %s", [org])
