"""Gives a consumer every event once and in order, whatever the broker does."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from domain.events import Record, chain_hash
from store import log
from store.bell import HEARTBEAT_SECONDS, next_notices
from store.checkpoints import Checkpoint, Progress, read_progress
from store.database import Held

POLL_SECONDS = 0.25
# After this long with no event, it stops polling and waits for PostgreSQL's notice of the next.
IDLE_AFTER_SECONDS = 2
# While the feed is silent though the log grows, polling is all that readers have.
HURRIED_POLL_SECONDS = 0.01
HURRY_FOR_SECONDS = 5
MAX_BUFFERED_RECORDS = 10_000
STANDBY_SECONDS = 5


class Batch(NamedTuple):
    org: str
    after: Checkpoint
    records: list[Record]


def chained(checkpoint: Checkpoint, offered: Sequence[Record]) -> list[Record]:
    """Those records that continue the chain from the checkpoint, without repeats or gaps."""
    position, digest = checkpoint
    taken = []
    for record in offered:
        if record.position == position + 1 and chain_hash(digest, record) == record.hash:
            taken.append(record)
            position, digest = record.position, record.hash
    return taken


class Follower:
    def __init__(self, consumer: str) -> None:
        self._consumer = consumer
        self._delivered: dict[str, list[Record]] = {}
        self._arrival = asyncio.Event()
        self._hurry_until = 0.0
        self._last_taken = -math.inf
        self._last_batch = -math.inf

    def deliver(self, org: str, records: list[Record]) -> None:
        """Takes a message from the broker. What does not fit is read from the log later."""
        # A process that waits for the office would otherwise hoard every organisation's events.
        if time.monotonic() - self._last_taken > STANDBY_SECONDS:
            return
        buffered = self._delivered.setdefault(org, [])
        if len(buffered) < MAX_BUFFERED_RECORDS:
            buffered += records
        self._hurry_until = 0.0
        self._arrival.set()

    async def batches(
        self, held: Held, chore: Callable[[], Awaitable[None]]
    ) -> AsyncIterator[Batch]:
        """The consumer must have advanced its checkpoint before it asks for the next batch.

        The chore is done between batches, every few seconds.
        """
        chore_due, is_listening = 0.0, False
        while True:
            if time.monotonic() >= chore_due:
                await chore()
                chore_due = time.monotonic() + 1
            self._last_taken = time.monotonic()
            progress = await read_progress(held, self._consumer)
            has_work = any(state.lag for state in progress.values())
            is_idle = not has_work and time.monotonic() > self._last_batch + IDLE_AFTER_SECONDS
            if is_idle and is_listening:
                await next_notices(held, HEARTBEAT_SECONDS)
            elif is_idle != is_listening:
                # Not while busy: every listener costs PostgreSQL work at each append.
                is_listening = is_idle
                await held.rows(f"{'LISTEN' if is_idle else 'UNLISTEN'} {log.APPENDED_CHANNEL}")
            if not is_idle:
                async for batch in self._round(held, progress):
                    yield batch
                    self._last_batch = time.monotonic()

    async def _round(self, held: Held, progress: dict[str, Progress]) -> AsyncIterator[Batch]:
        checkpoints = {org: state.checkpoint for org, state in progress.items()}
        behind = [org for org, state in progress.items() if state.lag]
        for org in behind:
            if org not in self._delivered:
                self._hurry_until = time.monotonic() + HURRY_FOR_SECONDS
            # One page for each organisation in turn, so that none holds up the others.
            records = await log.read_log(held, org, checkpoints[org].position)
            yield Batch(org, checkpoints[org], records)
            checkpoints[org] = Checkpoint.at(records[-1])
        if all(checkpoints[org].position >= progress[org].head for org in behind):
            async for batch in self._from_broker(checkpoints):
                yield batch

    async def _from_broker(self, checkpoints: dict[str, Checkpoint]) -> AsyncIterator[Batch]:
        """Ends at a gap, and when it is time to compare the checkpoints with the log again."""
        hurried = time.monotonic() < self._hurry_until
        deadline = time.monotonic() + (HURRIED_POLL_SECONDS if hurried else POLL_SECONDS)
        while (remaining := deadline - time.monotonic()) > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._arrival.wait(), remaining)
            self._arrival.clear()
            delivered, self._delivered = self._delivered, {}
            for org, offered in delivered.items():
                checkpoint = checkpoints.get(org, Checkpoint())
                if records := chained(checkpoint, offered):
                    yield Batch(org, checkpoint, records)
                    checkpoint = checkpoints[org] = Checkpoint.at(records[-1])
                if offered[-1].position > checkpoint.position:
                    deadline = 0
