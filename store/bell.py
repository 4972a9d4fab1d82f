"""One listener for a process, so that its duties sleep until a log grows instead of polling."""

import asyncio
from contextlib import suppress
from functools import partial

from store.background import in_background
from store.database import Database, Held
from store.duties import keep_running
from store.log import APPENDED_CHANNEL

# The longest sleep. It bounds how late a duty finds a lost office, or a clock that was set.
HEARTBEAT_SECONDS = 3.0
# However busy the log, the bell rings no more often than this.
PAUSE_SECONDS = 0.1
_GLANCE_SECONDS = 0.05


class Bell:
    def __init__(self) -> None:
        self._next = asyncio.Event()
        self._listener: asyncio.Task[None] | None = None
        self._is_closed = False

    def next_ring(self) -> asyncio.Event:
        """Take it before looking at the log, so that no append falls between look and sleep."""
        return self._next

    def keep_listening(self, database: Database) -> None:
        """For an Edge, which has no use for the bell until a request waits for it."""
        if self._listener is None:
            duty = keep_running("bell", partial(self.listen, database))
            self._listener = in_background(duty)

    async def rings_within(self, ring: asyncio.Event, seconds: float) -> bool:
        if seconds > 0 and not self._is_closed:
            with suppress(TimeoutError):
                await asyncio.wait_for(ring.wait(), seconds)
        return seconds > 0 and ring.is_set() and not self._is_closed

    def close(self) -> None:
        """Ends every such wait, so that none holds up a shutdown."""
        self._is_closed = True
        self._next.set()
        if self._listener:
            self._listener.cancel()

    async def listen(self, database: Database) -> None:
        async with database.dedicated() as held:
            await held.connection.execute(f"LISTEN {APPENDED_CHANNEL}")
            while True:
                ringing, self._next = self._next, asyncio.Event()
                ringing.set()
                await asyncio.sleep(PAUSE_SECONDS)
                while not await next_notices(held, seconds=60):
                    pass


async def next_notices(held: Held, seconds: float) -> list[str]:
    """The payloads that come next on a listening connection, or none if the time runs out."""

    async def received() -> list[str]:
        notices = held.connection.notifies(timeout=_GLANCE_SECONDS, stop_after=1)
        return [notice.payload async for notice in notices]

    if payloads := await received():
        return payloads
    # psycopg would wake ten times a second while it waits, so the long wait is on the socket.
    loop, socket, readable = asyncio.get_running_loop(), held.connection.fileno(), asyncio.Event()
    loop.add_reader(socket, readable.set)
    try:
        await asyncio.wait_for(readable.wait(), seconds)
    except TimeoutError:
        return []
    finally:
        loop.remove_reader(socket)
    return await received()


async def sleep_until(ring: asyncio.Event, seconds: float = HEARTBEAT_SECONDS) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(ring.wait(), min(seconds, HEARTBEAT_SECONDS))
