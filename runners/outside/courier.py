"""Gives each thing in an outbox a task, in whichever runner locks it first.

Whoever holds the lock of something that has been started knows that its last sender is gone.
"""

import asyncio
import traceback
from collections import Counter

import structlog

from commands.core import Core
from domain.outbox import OUTBOX, Parcel
from runners.egress import Guard
from runners.outside.actions import send_action
from runners.outside.webhooks import deliver
from store import duties, news
from store.bell import HEARTBEAT_SECONDS, sleep_until
from store.database import Reader
from store.folds import Folds

# Of each kind, for each organisation, so that no slow receiver holds up the others'.
AT_ONCE = 16
PAUSE_SECONDS = 1

Due = tuple[str, Parcel, str]

_SENDERS = {"action": send_action, "delivery": deliver}

logger = structlog.get_logger()


async def run_courier(core: Core, guard: Guard) -> None:
    folds, sending = Folds(), dict[Due, asyncio.Task[None]]()
    async with duties.holding(core.stores.database) as locks, asyncio.TaskGroup() as tasks:
        while True:
            ring = core.stores.bell.next_ring()
            for due in [due for due, task in sending.items() if task.done()]:
                del sending[due]
                await locks.release(" ".join(due))
            busy = Counter(due[:2] for due in sending)
            for due in await _all_due(locks, folds):
                has_room = due not in sending and busy[due[:2]] < AT_ONCE
                if has_room and await locks.claim(" ".join(due)):
                    busy[due[:2]] += 1
                    sending[due] = tasks.create_task(_send(core, guard, *due))
            await sleep_until(ring, 0.25 if sending else HEARTBEAT_SECONDS)


async def _all_due(database: Reader, folds: Folds) -> list[Due]:
    """Each organisation's, oldest first."""
    due: list[Due] = []
    for org, head in (await news.read_heads(database)).items():
        outbox = (await folds.load(database, org, OUTBOX, OUTBOX.stream(), head)).state
        due += [(org, kind, identity) for kind, identity in sorted(outbox, key=outbox.get)]
    return due


async def _send(core: Core, guard: Guard, org: str, kind: Parcel, identity: str) -> None:
    try:
        await _SENDERS[kind](core, guard, org, identity)
    except Exception as error:
        # Without its message, which may quote a secret.
        where = "".join(traceback.format_tb(error.__traceback__))
        logger.error("a send failed", kind=kind, id=identity, error=type(error).__name__, at=where)
        await asyncio.sleep(PAUSE_SECONDS)
