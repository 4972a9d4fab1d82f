"""One open stream: a cursor in the log, and whatever its caller may see at this moment."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from commands.access import load_access
from commands.live.feed import Entry, Feed, Listener, entries_of
from commands.live.topics import keys_for, topic_of
from commands.session import Session, Snapshot
from domain.errors import Forbidden, Invalid, NotFound
from domain.events import State, StreamKind
from domain.live.updates import HEARTBEAT_SECONDS, Position, Update
from store import log

# Access is looked at afresh after this much, and no stream holds more for a slow reader.
BATCH_BYTES = 64 << 10
# For a stream that is too far behind for the feed.
EVENTS_PER_READ = 256


class _Grounds:
    """The streams that a caller's access was folded from, kept until the feed shows one move.

    So one person's sign-in does not make every open stream read its own token again.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.states: dict[str, Any] = {}

    async def load(self, kind: StreamKind[State], identity: str = "") -> State:
        stream = kind.stream(identity)
        if stream not in self.states:
            self.states[stream] = await self.snapshot.load(kind, identity)
        state: State = self.states[stream]
        return state


class Following:
    def __init__(
        self, session: Session, topics: Sequence[str], after: int, feed: Feed, listener: Listener
    ) -> None:
        self._session = session
        self._topics = topics
        self._cursor = after
        self._feed = feed
        self._listener = listener
        self._grounds = _Grounds(session.snapshot)
        self._keys: dict[str, frozenset[str]] = {}
        self._lost: list[str] = []
        self._position_due = 0.0

    async def next_batch(self) -> list[Update | Position]:
        """Ask only once the last batch has left. Raises when the credential stops counting."""
        while True:
            await self._sleep()
            batch: list[Update | Position] = [*await self._updates(await self._look())]
            if time.monotonic() >= self._position_due:
                batch.append(Position(self._cursor, self._lost))
                self._position_due = time.monotonic() + HEARTBEAT_SECONDS
            if batch:
                return batch

    async def _sleep(self) -> None:
        """Until an event concerns it or a heartbeat is due. It passes over all before that."""
        listener, remaining = self._listener, self._position_due - time.monotonic()
        if remaining <= 0 or self._cursor < self._feed.position:
            return
        listener.due = None
        listener.woken.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(remaining):
                await listener.woken.wait()
        reached = self._feed.position if listener.due is None else listener.due - 1
        self._cursor = max(self._cursor, reached)

    async def _look(self) -> list[Entry]:
        """The events after the cursor, with the session brought up to the newest of them all."""
        session, grounds = self._session, self._grounds
        entries, snapshot = self._feed.since(self._cursor), self._feed.snapshot
        if entries is None:
            snapshot = (await session.core.refresh(session)).snapshot
            grounds.states.clear()
        moved = [
            each.record.stream for each in entries or () if each.record.stream in grounds.states
        ]
        is_changed = bool(moved) or not grounds.states
        for stream in moved:
            grounds.states.pop(stream, None)
        if snapshot.standing.position >= grounds.snapshot.standing.position:
            grounds.snapshot = snapshot
        organisation, now = session.access.organisation, datetime.now(UTC)
        access = await load_access(grounds, organisation, session.credential, now)
        self._session = replace(session, snapshot=grounds.snapshot, access=access)
        if is_changed:
            await self._tune()
        if entries is None:
            database, after = session.stores.database, self._cursor
            until = min(after + EVENTS_PER_READ, snapshot.standing.position)
            records = await log.read_within(database, session.org, after, until, BATCH_BYTES)
            entries = entries_of(access.directory, records)
        return entries

    async def _tune(self) -> None:
        self._keys, lost = {}, []
        for topic in self._topics:
            try:
                self._keys[topic] = await keys_for(self._session, topic)
            except (NotFound, Forbidden, Invalid):
                lost.append(topic)
        if lost != self._lost:
            self._lost, self._position_due = lost, 0
        self._feed.tune(self._listener, frozenset(self._grounds.states).union(*self._keys.values()))

    async def _updates(self, entries: list[Entry]) -> list[Update]:
        updates: list[Update] = []
        room, listening = BATCH_BYTES, self._listener.keys
        for entry in entries:
            if not entry.keys.isdisjoint(listening) and (update := await self._show(entry)):
                updates.append(update)
                room -= len(update.data)
            self._cursor = entry.record.position
            if room <= 0:
                break
        return updates

    async def _show(self, entry: Entry) -> Update | None:
        record, session = entry.record, self._session
        topics = [name for name, keys in self._keys.items() if not keys.isdisjoint(entry.keys)]
        topic = topic_of(record)
        if topic is None or not topics:
            return None
        async with entry.turn:
            shown = await topic.show(session, record)
        if shown is None:
            return None
        actor, data = (
            session.access.directory.name_of(record.actor),
            msgspec.json.encode(shown.data),
        )
        return Update(
            record.position, topics, record.name, shown.ref, actor, record.at, msgspec.Raw(data)
        )
