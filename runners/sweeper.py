"""Deletes released blobs: replaced packs and layers, and the files of whatever was deleted."""

import asyncio
from datetime import UTC, datetime, timedelta

import structlog

from domain.blobs import RELEASED
from store import checkpoints, duties, log
from store.checkpoints import Checkpoint
from store.stores import Stores

SWEEPER = "sweeper"
LONGEST_PAUSE_SECONDS = 600

logger = structlog.get_logger()


async def run_sweeper(stores: Stores) -> None:
    grace = stores.settings.sweep_after_seconds
    while True:
        # It sweeps before it pauses, so that frequent restarts cannot put it off for ever.
        async with duties.holding(stores.database, SWEEPER):
            await sweep(stores, released_before=datetime.now(UTC) - timedelta(seconds=grace))
        await asyncio.sleep(min(grace, LONGEST_PAUSE_SECONDS))


async def sweep(stores: Stores, released_before: datetime) -> None:
    for org, progress in (await checkpoints.read_progress(stores.database, SWEEPER)).items():
        try:
            await _sweep_organisation(stores, org, progress.checkpoint, released_before)
        except Exception:
            # Its checkpoint stays before the blob, and the other organisations need not wait.
            logger.exception("a sweep failed and will be retried", org=org)


async def _sweep_organisation(
    stores: Stores, org: str, reached: Checkpoint, released_before: datetime
) -> None:
    database, version = stores.database, 0
    if reached.position:
        (last,) = await log.read_log(database, org, reached.position - 1, 1)
        version = last.version
    for record in await log.read_stream(database, org, RELEASED.stream(), after=version):
        if record.at >= released_before:
            return
        # Deleting what is gone does no harm, so a sweep that was cut short can be repeated.
        for blob in RELEASED.decode(record).blobs:
            await stores.blobs.delete(org, blob)
        await checkpoints.advance(database, SWEEPER, org, reached, Checkpoint.at(record))
        reached = Checkpoint.at(record)
