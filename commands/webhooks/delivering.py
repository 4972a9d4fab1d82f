"""What a webhook is told of an event, and the course of each delivery."""

from typing import Any

from msgspec.structs import replace

from commands.automations.matching import sight
from commands.handlers import as_it_is, decides
from commands.outbox import set_due
from commands.references.registry import find
from commands.session import Session
from commands.timers import Firing, timer
from commands.tools.memory import audiences_of
from commands.transaction import Transaction
from domain.agents.audiences import ANYONE, NOBODY, of_project
from domain.errors import NotFound
from domain.events import Record, numbered
from domain.outbox import OUTBOX
from domain.roles import Rank
from domain.webhooks.model import (
    DELIVERY,
    PAUSES,
    WEBHOOK_REF,
    DeliveryQueued,
    DeliveryState,
    DeliveryStatus,
    DeliveryTried,
    Hook,
)
from domain.webhooks.operations import QUEUE_DELIVERIES, RECORD_TRY, Queue, RecordTry


async def message_for(operator: Session, hook: Hook, record: Record) -> dict[str, Any] | None:
    """None unless every reader of the webhook's project may know of the event now."""
    project, directory = hook.added.project, operator.access.directory
    sponsor = operator.access.as_person(directory.people[hook.added_by])
    sighting = await sight(operator, record)
    # Someone who has left must not go on receiving the project's news.
    if not (sighting and sponsor.person.active and sponsor.rank(project) >= Rank.MAINTAINER):
        return None
    session, facts = replace(operator, access=sponsor), sighting.facts
    try:
        described = (await find(session, facts.seen_through))[1]
    except NotFound:
        return None
    (reading,) = await audiences_of(session, [facts.seen_through], NOBODY)
    is_own_public_code = (
        reading.audience == ANYONE
        and facts.repo
        and directory.repos[facts.repo].project_id == project
    )
    if reading.audience != of_project(project) and not is_own_public_code:
        return None
    about = {
        "position": record.position,
        "subject": sighting.envelope["subject"],
        "actor": sighting.envelope["actor"],
        "title": described.title,
        "web_url": session.web_url(described.path),
    }
    return {"type": record.name, "timestamp": record.at, "data": {**sighting.payload, **about}}


async def queue(tx: Transaction, webhook: str, queued: DeliveryQueued) -> tuple[int, DeliveryState]:
    number, subject = await tx.next_number(DELIVERY, webhook), tx.ref(WEBHOOK_REF, webhook)
    delivery = tx.start(DELIVERY, numbered(webhook, number), subject, queued)
    assert delivery is not None
    await set_due(tx, "delivery", numbered(webhook, number), subject, True)
    return number, delivery


@decides(QUEUE_DELIVERIES, present=as_it_is)
async def queue_deliveries(tx: Transaction, _: object, request: Queue) -> bool:
    for webhook in request.webhooks:
        await queue(tx, webhook, DeliveryQueued(request.position, request.event))
    return True


@decides(RECORD_TRY, present=as_it_is)
async def record_try(tx: Transaction, _: object, request: RecordTry) -> bool:
    identity = request.delivery
    delivery = await tx.load(DELIVERY, identity)
    subject = tx.ref(WEBHOOK_REF, identity.partition("/")[0])
    if delivery is None or ("delivery", identity) not in await tx.load(OUTBOX):
        return False
    status: DeliveryStatus = "pending"
    if request.answer and 200 <= request.answer < 300:
        status = "delivered"
    elif request.is_final or len(delivery.attempts) >= len(PAUSES):
        status = "failed"
    else:
        await retry.set(tx, identity, subject, tx.now + PAUSES[len(delivery.attempts)])
    await tx.append(
        DELIVERY, identity, subject, DeliveryTried(request.answer, request.reason, status)
    )
    await set_due(tx, "delivery", identity, subject, False)
    return True


@timer("webhook-retry")
async def retry(tx: Transaction, firing: Firing) -> None:
    await set_due(tx, "delivery", firing.identity, firing.subject, True)
