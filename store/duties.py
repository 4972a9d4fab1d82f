"""Long-running work: kept going through failures, and elected where only one may do it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any, NoReturn

import psycopg
import structlog

from store.database import Database, Held, Reader, Shared

Duty = Callable[[], Awaitable[object]]

RETRY_SECONDS = 0.5
_LOCK_CLASS = 0x6D796C

logger = structlog.get_logger()


async def keep_running(name: str, duty: Duty) -> NoReturn:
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


async def keep_all_running(duties: Mapping[str, Duty]) -> None:
    async with asyncio.TaskGroup() as tasks:
        for name, duty in duties.items():
            tasks.create_task(keep_running(name, duty))


@asynccontextmanager
async def elected(database: Database, office: str) -> AsyncIterator[Held]:
    """Waits for the office, on a connection of its own. Work done there cannot outlive the term."""
    async with database.dedicated() as held:
        await _until(lambda: _try_lock(held, office))
        yield held


class Offices:
    """One duty's locks, on the connection that it shares with the process's other duties."""

    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._own: set[str] = set()
        # For single, quick statements. One that succeeds proves that the locks are still held.
        self.rows = shared.rows

    async def claim(self, office: str) -> bool:
        """Takes the office if it is free, until `release` or the end of the duty."""
        if office in self._shared.offices:
            return False
        # Noted first, since a claim that is cancelled may still be granted.
        self._shared.offices.add(office)
        self._own.add(office)
        if not (is_granted := await _try_lock(self._shared, office)):
            self._forget(office)
        return is_granted

    async def wait_for(self, office: str) -> None:
        await _until(lambda: self.claim(office))

    async def release(self, *offices: str) -> None:
        # The connection takes statements in order, so a new claim comes after this.
        self._forget(*offices)
        await self._shared.rows(
            "SELECT pg_advisory_unlock(%s::integer, hashtext(office) & 2147483647)"
            " FROM unnest(%s::text[]) AS office",
            [_LOCK_CLASS, list(offices)],
        )

    async def release_all(self) -> None:
        try:
            await self.release(*self._own)
        except psycopg.Error:
            await self._shared.connection.close()

    def _forget(self, *offices: str) -> None:
        self._own.difference_update(offices)
        self._shared.offices.difference_update(offices)


@asynccontextmanager
async def holding(database: Database, office: str | None = None) -> AsyncIterator[Offices]:
    """Waits for the office, if one is named. It costs the process no further connection."""
    offices = Offices(await database.shared())
    try:
        if office:
            await offices.wait_for(office)
        yield offices
    finally:
        await offices.release_all()


async def _until(is_claimed: Callable[[], Awaitable[bool]]) -> None:
    # Polled, because a blocked statement would hold a snapshot and so hold back vacuum.
    while not await is_claimed():  # noqa: ASYNC110
        await asyncio.sleep(RETRY_SECONDS)


async def _try_lock(held: Held, office: str) -> bool:
    statement = "SELECT pg_try_advisory_lock(%s::integer, hashtext(%s) & 2147483647)"
    return await held.rows(statement, [_LOCK_CLASS, office]) == [(True,)]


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


# The offices that /readyz and the metrics look at.
PROJECTOR = "projector"
RELAY = "relay"
TIMERS = "timers"
