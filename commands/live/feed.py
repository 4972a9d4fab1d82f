"""One organisation's latest events, read once for all the streams that an Edge has open."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from commands.access import load_directory
from commands.live.topics import routed, topic_of
from commands.session import Snapshot
from domain.access import Directory
from domain.events import Record
from store import log

MAX_ENTRIES = 10_000
MAX_BYTES = 16 << 20
# However busy the log, it is read no more often than this.
PAUSE_SECONDS = 0.004


class Entry(NamedTuple):
    record: Record
    # Its topic's keys, and the name of its stream.
    keys: frozenset[str]
    # Streams take turns to show it, so the first fills the caches for the rest.
    turn: asyncio.Lock


def entries_of(directory: Directory, records: Sequence[Record]) -> list[Entry]:
    entries = []
    for record in records:
        topic = topic_of(record)
        keys = routed(topic, topic.keys_of(directory, record)) if topic else frozenset()
        entries.append(Entry(record, keys | {record.stream}, asyncio.Lock()))
    return entries


class Listener:
    """A stream's place in the feed. It queues nothing, so it is as small behind as up to date."""

    def __init__(self, person: str) -> None:
        self.person = person
        self.keys: frozenset[str] = frozenset()
        # While it sleeps: the first position that has concerned it.
        self.due: int | None = None
        self.woken = asyncio.Event()

    def wake(self, position: int) -> None:
        if self.due is None:
            self.due = position
            self.woken.set()


class Feed:
    def __init__(self, snapshot: Snapshot) -> None:
        # The entries are gap-free, and end at its position.
        self.snapshot = snapshot
        self.listeners: set[Listener] = set()
        self._entries: list[Entry] = []
        self._bytes = 0
        self._by_key: defaultdict[str, set[Listener]] = defaultdict(set)
        self._has_news = asyncio.Event()

    @property
    def position(self) -> int:
        return self.snapshot.standing.position

    def since(self, position: int) -> list[Entry] | None:
        """None if the feed does not reach back that far."""
        start = len(self._entries) - (self.position - position)
        return self._entries[start:] if start >= 0 else None

    def tune(self, listener: Listener, keys: frozenset[str]) -> None:
        for key in listener.keys - keys:
            self._by_key[key].remove(listener)
            if not self._by_key[key]:
                del self._by_key[key]
        for key in keys - listener.keys:
            self._by_key[key].add(listener)
        listener.keys = keys

    def nudge(self) -> None:
        self._has_news.set()

    async def follow(self) -> None:
        while True:
            await self._has_news.wait()
            self._has_news.clear()
            await self._catch_up()
            await asyncio.sleep(PAUSE_SECONDS)

    async def _catch_up(self) -> None:
        snapshot = await self.snapshot.newest()
        standing = snapshot.standing
        if standing.position <= self.position:
            return
        directory, records = await load_directory(snapshot), await self._read_to(standing.position)
        if records is None:
            # Too much at once. Each stream goes through the log at its own pace.
            for listener in self.listeners:
                listener.wake(self.position + 1)
            self.snapshot, self._entries, self._bytes = snapshot, [], 0
            return
        entries = entries_of(directory, records)
        self.snapshot = snapshot
        self._keep(entries)
        for entry in entries:
            for key in entry.keys:
                for listener in self._by_key.get(key, ()):
                    listener.wake(entry.record.position)

    async def _read_to(self, head: int) -> list[Record] | None:
        database, org = self.snapshot.stores.database, self.snapshot.org
        if head - self.position > MAX_ENTRIES // 2:
            return None
        records = await log.read_within(database, org, self.position, head, MAX_BYTES // 2)
        return records if records[-1].position == head else None

    def _keep(self, entries: list[Entry]) -> None:
        self._entries += entries
        self._bytes += _size_of(entries)
        while len(self._entries) > MAX_ENTRIES or self._bytes > MAX_BYTES:
            self._entries = self._entries[len(self._entries) // 4 + 1 :]
            self._bytes = _size_of(self._entries)


def _size_of(entries: Sequence[Entry]) -> int:
    return sum(len(entry.record.data) for entry in entries)
