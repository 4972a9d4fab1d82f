"""Fires the timers that are due, and sleeps until the next one is or the log grows."""

import asyncio
from datetime import UTC, datetime

import psycopg
import structlog

from commands.core import Core
from commands.session import Session
from domain.errors import Unavailable
from domain.events import Cause
from domain.timers.operations import FIRE_TIMER, RETRY_TIMER, DueTimer
from projections.timers import read_due, read_outlook
from store import duties
from store.batcher import MAX_BATCH
from store.bell import HEARTBEAT_SECONDS, sleep_until
from store.database import Reader

UNSETTLED_SECONDS = 0.1

logger = structlog.get_logger()


async def run_timers(core: Core) -> None:
    async with duties.holding(core.stores.database, duties.TIMERS) as office:
        while True:
            ring = core.stores.bell.next_ring()
            await sleep_until(ring, await take_turn(core, office))


async def take_turn(core: Core, office: Reader) -> float:
    """Fires one batch for each organisation. Returns the seconds until the next turn."""
    try:
        outlooks = await read_outlook(office)
    except psycopg.errors.UndefinedTable:
        return UNSETTLED_SECONDS  # The projector is making the table.
    seconds = HEARTBEAT_SECONDS
    for org, soonest, is_settled in outlooks:
        if not is_settled:
            seconds = min(seconds, UNSETTLED_SECONDS)
        if soonest:
            seconds = min(seconds, (soonest - datetime.now(UTC)).total_seconds())
            if soonest <= datetime.now(UTC):
                await _fire_batch(await core.operate(org))
    return seconds


async def fire_overdue(core: Core, org: str) -> None:
    while await _fire_batch(await core.operate(org)):
        pass


async def _fire_batch(session: Session) -> int:
    batch = await session.snapshot.read(read_due, session.org, datetime.now(UTC), MAX_BATCH)
    await asyncio.gather(*(_fire(session, due) for due in batch))
    return len(batch)


async def _fire(session: Session, due: DueTimer) -> None:
    # Time starts a new chain, or a schedule would grow deeper at each firing.
    session = session.because_of(Cause(due.position, depth=0))
    try:
        await session.core.execute(session, FIRE_TIMER, due, f"timer {due.position}")
    except Unavailable:
        raise
    except Exception:
        logger.exception("a timer failed and will be retried", timer=due.timer)
        await session.core.execute(session, RETRY_TIMER, due, f"timer {due.position} failed")
