"""Queues a delivery for each webhook that wants an event."""

from commands.automations.sources import ADMITTED
from commands.session import Session
from commands.webhooks.delivering import message_for
from domain.webhooks.model import WEBHOOKS
from domain.webhooks.operations import QUEUE_DELIVERIES, Queue
from runners.reactors import Reaction, Reactor


async def _wanted(session: Session) -> set[str]:
    hooks = (await session.snapshot.load(WEBHOOKS)).values()
    return {name for hook in hooks for name in ADMITTED if hook.wants(name)}


async def _react(reaction: Reaction) -> None:
    session, record = reaction.session, reaction.record
    webhooks = [
        identity
        for identity, hook in (await session.snapshot.load(WEBHOOKS)).items()
        if hook.position < record.position
        and hook.wants(record.name)
        and await message_for(session, hook, record)
    ]
    if webhooks:
        await reaction.execute(QUEUE_DELIVERIES, Queue(webhooks, record.position, record.name))


ANNOUNCER = Reactor(
    "webhooks", tuple(each.kind for each in ADMITTED.values()), _react, needed=_wanted
)
