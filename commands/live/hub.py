"""An Edge's feeds. It listens to PostgreSQL only while some stream is open."""

import asyncio
import resource
from collections import Counter
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from commands.live.feed import Feed, Listener
from commands.session import Session
from domain.errors import RateLimited
from domain.live.updates import HEARTBEAT_SECONDS
from store import presence
from store.background import in_background
from store.duties import keep_running
from store.log import APPENDED_CHANNEL
from store.stores import Stores

MAX_STREAMS = 20_000
MAX_STREAMS_EACH = 2000
# How often the feeds are compared with the log, even if PostgreSQL has announced nothing.
LOOK_SECONDS = 3


class Hub:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._feeds: dict[str, Feed] = {}
        # Each feed's own, and the listener's under "".
        self._duties: dict[str, asyncio.Task[Any]] = {}
        self._errands: set[asyncio.Task[Any]] = set()
        self._open: Counter[str] = Counter()
        self._announced: set[str] = set()

    def count_open(self) -> int:
        return self._open.total()

    @contextmanager
    def admitted(self, person: str) -> Iterator[None]:
        """Looks and counts in one step, so that a burst of requests cannot pass a limit."""
        if self._open[person] >= MAX_STREAMS_EACH:
            raise RateLimited(f"You have {MAX_STREAMS_EACH:,} streams open; close some", 10)
        if self._open.total() >= (most := _most_streams()):
            raise RateLimited(f"This server has {most:,} streams open, which is all it can", 10)
        self._open[person] += 1
        try:
            yield
        finally:
            self._open[person] -= 1

    @contextmanager
    def listening(self, session: Session) -> Iterator[tuple[Feed, Listener]]:
        feed, listener = self._feed_for(session), Listener(session.access.person.id)
        feed.listeners.add(listener)
        self._announce(session.org, {listener.person})
        try:
            yield feed, listener
        finally:
            feed.tune(listener, frozenset())
            feed.listeners.remove(listener)

    def _feed_for(self, session: Session) -> Feed:
        org = session.org
        if not self._feeds:
            self._duties[""] = in_background(keep_running("live listener", self._listen))
            self._errand(self._tend())
        if org not in self._feeds:
            self._feeds[org] = Feed(session.snapshot)
            self._duties[org] = in_background(keep_running("live feed", self._feeds[org].follow))
        # Its announcement may have come before the feed was there to hear it.
        self._feeds[org].nudge()
        return self._feeds[org]

    async def _listen(self) -> None:
        async with self._stores.database.dedicated() as held:
            await held.connection.execute(f"LISTEN {APPENDED_CHANNEL}")
            while True:
                for each in self._feeds.values():
                    each.nudge()
                async for notice in held.connection.notifies(timeout=LOOK_SECONDS):
                    if feed := self._feeds.get(notice.payload):
                        feed.nudge()

    async def _tend(self) -> None:
        """Renews presence, and ends what no stream needs any more."""
        while self._feeds:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            self._announced.clear()
            for org, feed in list(self._feeds.items()):
                self._announce(org, {listener.person for listener in feed.listeners})
                if not feed.listeners:
                    del self._feeds[org]
                    self._duties.pop(org).cancel()
        self._duties.pop("").cancel()

    def _announce(self, org: str, people: set[str]) -> None:
        if fresh := people - self._announced:
            self._announced |= fresh
            self._errand(presence.announce(self._stores.settings.valkey_url, org, fresh))

    def _errand(self, work: Coroutine[Any, Any, None]) -> None:
        self._errands.add(task := in_background(work))
        task.add_done_callback(self._errands.discard)


def _most_streams() -> int:
    """Each holds a file descriptor, and a quarter of those is kept for all other work."""
    descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return min(MAX_STREAMS, descriptors * 3 // 4)
