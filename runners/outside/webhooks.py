"""Posts one delivery. It may arrive twice, always under the same `webhook-id`."""

from datetime import UTC, datetime

import msgspec

from commands.core import Core
from commands.session import Session
from commands.webhooks.delivering import message_for
from domain.outbox import OUTBOX
from domain.restores.model import RESTORES
from domain.sealed import ERASED_TEXT
from domain.webhooks.model import DELIVERY, WEBHOOKS, signed_headers
from domain.webhooks.operations import RECORD_TRY, RecordTry
from runners.egress import Guard
from runners.outside import wire
from store import log


async def deliver(core: Core, guard: Guard, org: str, identity: str) -> None:
    session = await core.operate(org, (core.stores.settings.public_url or "").rstrip("/"))
    if ("delivery", identity) in await session.snapshot.load(OUTBOX):
        await core.execute(session, RECORD_TRY, await _attempt(session, guard, identity))


async def _attempt(session: Session, guard: Guard, identity: str) -> RecordTry:
    def dropped(why: str) -> RecordTry:
        return RecordTry(identity, None, why, is_final=True)

    snapshot = session.snapshot
    hook = (await snapshot.load(WEBHOOKS)).get(identity.partition("/")[0])
    delivery = await snapshot.load(DELIVERY, identity)
    if hook is None or delivery is None:
        return dropped("the webhook was removed")
    if delivery.position < await snapshot.load(RESTORES):
        return dropped("a restore from a backup interrupted it")
    url, secret = [
        await snapshot.open(each, WEBHOOKS.stream()) for each in (hook.added.url, hook.added.secret)
    ]
    (record,) = await log.read_log(
        session.stores.database, session.org, delivery.queued.position - 1, 1
    )
    message = await message_for(session, hook, record)
    if message is None or secret == ERASED_TEXT:
        return dropped("its subject has gone or is hidden, or whoever added the webhook has left")

    body = msgspec.json.encode(message)
    headers = signed_headers(secret, f"msg_{record.hash[:16].hex()}", datetime.now(UTC), body)
    try:
        answer = await wire.request(
            guard, "POST", url, headers | {"Content-Type": "application/json"}, body, 0
        )
    except (wire.NotSent, wire.Unanswered) as failure:
        return RecordTry(identity, None, str(failure))
    return RecordTry(identity, answer.status)
