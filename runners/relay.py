"""Copies the log to JetStream, in order. One relay at a time holds the office."""

import asyncio
import time
from collections.abc import AsyncIterator

from store import broker, checkpoints, duties, log
from store.bell import next_notices
from store.checkpoints import Checkpoint
from store.database import Database, Held

IDLE_SECONDS = 3
# A message costs the broker and every consumer far more than an event in it does. So the busier
# the log, the longer the relay lets the next message fill.
LINGER_SECONDS_PER_EVENT = 0.001
MAX_LINGER_SECONDS = 0.04


async def run_relay(database: Database, nats_url: str) -> None:
    async with broker.connect(nats_url) as client, duties.elected(database, duties.RELAY) as held:
        jetstream = await broker.open_stream(client)
        # A checkpoint lost in a crash only repeats messages.
        await held.connection.execute(
            f"SET synchronous_commit = off; LISTEN {log.APPENDED_CHANNEL}"
        )
        while client.is_connected:
            progress = await checkpoints.read_progress(held, duties.RELAY)
            sent = {org: state.checkpoint for org, state in progress.items()}
            behind = {org for org, state in progress.items() if state.lag}
            async for org in _organisations_with_news(held, behind):
                before = sent.get(org, Checkpoint())
                if records := await log.read_log(held, org, before.position):
                    await broker.publish(jetstream, org, records)
                    sent[org] = Checkpoint.at(records[-1])
                    await checkpoints.advance(held, duties.RELAY, org, before, sent[org])
                if len(records) == log.PAGE_SIZE:
                    behind.add(org)
                elif len(records) > 2 and not behind:
                    linger = len(records) * LINGER_SECONDS_PER_EVENT
                    await asyncio.sleep(min(linger, MAX_LINGER_SECONDS))
        raise ConnectionError("the connection to NATS was lost")


async def _organisations_with_news(held: Held, pending: set[str]) -> AsyncIterator[str]:
    """Ends after a while, so that the caller looks at the heads and its connection again."""
    deadline = time.monotonic() + IDLE_SECONDS
    while (remaining := deadline - time.monotonic()) > 0:
        if not pending:
            pending.update(await next_notices(held, remaining))
        for org in list(pending):
            pending.remove(org)
            yield org
