"""Long-running work: kept going through failures, and elected where only one may do it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, NoReturn

import psycopg
import structlog

from store.database import Database, Held, Reader

RETRY_SECONDS = 0.5
_LOCK_CLASS = 0x6D796C

logger = structlog.get_logger()


async def keep_running(name: str, duty: Callable[[], Awaitable[object]]) -> NoReturn:
    last_failure = None
    while True:
        try:
            await duty()
        except Exception as error:
            # An outage repeats one error for as long as it lasts.
            if repr(error) != last_failure:
                logger.warning("duty failed and will be retried", duty=name, exc_info=error)
            last_failure = repr(error)
        await asyncio.sleep(RETRY_SECONDS)


@asynccontextmanager
async def elected(database: Database, office: str) -> AsyncIterator[Held]:
    """Waits for the office. Work done on the connection cannot outlive the term."""
    async with database.dedicated() as held:
        # Polled, because a blocked statement would hold a snapshot and so hold back vacuum.
        while not await claim(held, office):  # noqa: ASYNC110
            await asyncio.sleep(RETRY_SECONDS)
        yield held


async def claim(held: Held, office: str) -> bool:
    """Takes the office if it is free, until `release` or the end of the connection."""
    statement = "SELECT pg_try_advisory_lock(%s::integer, hashtext(%s) & 2147483647)"
    return await held.rows(statement, [_LOCK_CLASS, office]) == [(True,)]


async def release(held: Held, office: str) -> None:
    statement = "SELECT pg_advisory_unlock(%s::integer, hashtext(%s) & 2147483647)"
    await held.rows(statement, [_LOCK_CLASS, office])


def occupy(connection: psycopg.Connection[Any], office: str) -> None:
    """Keeps anyone else from being elected until the connection closes."""
    statement = "SELECT pg_advisory_lock(%s::integer, hashtext(%s) & 2147483647)"
    connection.execute(statement, [_LOCK_CLASS, office])


async def is_filled(database: Reader, office: str) -> bool:
    rows = await database.rows(
        "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND granted"
        " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        " AND classid = %s::integer AND objid = hashtext(%s) & 2147483647",
        [_LOCK_CLASS, office],
    )
    return bool(rows)


# The offices that /readyz expects to be filled.
PROJECTOR = "projector"
RELAY = "relay"
