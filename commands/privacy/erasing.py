"""Begins an erasure inside any command, and records the steps that the runner takes."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from datetime import timedelta

from commands.handlers import as_it_is, decides
from commands.timers import Firing, timer
from commands.transaction import Transaction
from domain.people.model import Person
from domain.privacy.certificates import Statement, outside_of
from domain.privacy.erasures import (
    ERASURE,
    REMINDERS,
    REQUEST_REF,
    REQUESTS,
    Erasure,
    ErasureCertified,
    ErasureEvent,
    ErasureOverdue,
    ErasureRequested,
    KeysDestroyed,
    Order,
    RequestListed,
)
from domain.privacy.holders import HOLDERS, scopes_erased_by
from domain.privacy.operations import CERTIFY, RECORD_DESTRUCTION, Certify, RecordDestruction
from domain.sealed import KEYS, KeysRetired

REMIND_AFTER = timedelta(minutes=1)

Consequence = Callable[[Transaction, Person], Awaitable[None]]

_CONSEQUENCES: defaultdict[str, list[Consequence]] = defaultdict(list)


def on_erasure(scope: str) -> Callable[[Consequence], Consequence]:
    """For what must end with a person's text. It runs in the command that asks for the erasure."""

    def declare(consequence: Consequence) -> Consequence:
        _CONSEQUENCES[scope].append(consequence)
        return consequence

    return declare


async def erase_scope(tx: Transaction, order: Order) -> Erasure:
    assert order.scope
    person, scopes = tx.access.directory.people[order.person], scopes_erased_by(order.scope)
    for scope in scopes:
        for consequence in _CONSEQUENCES[scope]:
            await consequence(tx, person)
    held, subject = await tx.load(KEYS, person.id), tx.ref(REQUEST_REF, order.id)
    await tx.append(KEYS, person.id, subject, KeysRetired(scopes))
    await tx.append(REQUESTS, person.id, subject, RequestListed(order.id))
    return await _begin(tx, ErasureRequested(order, {each: held.get(each, ()) for each in scopes}))


async def shred(tx: Transaction, person: str, scope: str, key: str) -> Erasure:
    """Erases one key from `use_key_beneath`."""
    return await _begin(tx, ErasureRequested(Order(tx.new_id(), person, None), {scope: (key,)}))


async def _begin(tx: Transaction, requested: ErasureRequested) -> Erasure:
    identity = requested.order.id
    await reminder.set(tx, identity, tx.ref(REQUEST_REF, identity), tx.now + REMIND_AFTER)
    return await _record(tx, identity, requested)


async def _record(tx: Transaction, identity: str, event: ErasureEvent) -> Erasure:
    erasure = await tx.append(ERASURE, identity, tx.ref(REQUEST_REF, identity), event)
    assert erasure is not None
    return erasure


@timer("erasure-reminder")
async def reminder(tx: Transaction, firing: Firing) -> None:
    """A reactor may give an event up, or be moved past it by a restore. An erasure must end."""
    await tx.append(REMINDERS, "", firing.subject, ErasureOverdue(firing.identity))
    await reminder.set(tx, firing.identity, firing.subject, tx.now + REMIND_AFTER)


@decides(RECORD_DESTRUCTION, present=as_it_is)
async def record_destruction(tx: Transaction, _: object, request: RecordDestruction) -> bool:
    erasure = await tx.load(ERASURE, request.id)
    if erasure is None or erasure.statement:
        return False
    await _record(tx, request.id, KeysDestroyed(erasure.key_ids, request.unreached_backups))
    return True


@decides(CERTIFY, present=as_it_is)
async def certify(tx: Transaction, _: object, request: Certify) -> bool:
    erasure = await tx.load(ERASURE, request.id)
    if erasure is None or erasure.unreached_backups is None or erasure.statement:
        return False
    erased = erasure.keys if erasure.order.scope else ()
    statement = Statement(
        request=request.id,
        organisation=tx.access.organisation.name,
        person=erasure.order.person,
        requested_at=erasure.requested_at,
        completed_at=tx.now,
        position=erasure.position,
        erased=request.erased,
        unreached_backups=erasure.unreached_backups,
        outside=outside_of([scope for scope in HOLDERS if scope not in erased]),
    )
    await _record(tx, request.id, ErasureCertified(statement))
    await reminder.cancel(tx, request.id)
    return True
