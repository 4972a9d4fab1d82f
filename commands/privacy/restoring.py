"""A restored log is older than its keyring, which knows of erasures and keys that it does not."""

import msgspec

from commands.handlers import as_it_is, decides
from commands.privacy.erasing import erase_scope, reminder
from commands.restores import after_restore
from commands.session import Session
from commands.transaction import Transaction
from domain.privacy.erasures import ERASURE, REQUEST_REF, Order
from domain.privacy.operations import RECONCILE, Reconcile
from domain.sealed import KEYS, KeyCreated


@after_restore
async def reconcile_with_the_keyring(session: Session) -> None:
    keys, notes = await session.stores.keyring.survey(session.org)
    orders = [msgspec.json.decode(note, type=Order) for note in notes]
    await session.core.execute(session, RECONCILE, Reconcile(orders, keys))


@decides(RECONCILE, present=as_it_is)
async def reconcile(tx: Transaction, _: object, request: Reconcile) -> bool:
    people = tx.access.directory.people
    for order in request.orders:
        erasure = await tx.load(ERASURE, order.id)
        if erasure is None and order.scope and people.find(order.person):
            erasure = await erase_scope(tx, order)
        if erasure and not erasure.statement:
            await reminder.set(tx, order.id, tx.ref(REQUEST_REF, order.id), tx.now)
    # Later snapshots hold text under these, which the person's next erasure must reach too.
    for person, scope, key in request.keys:
        if people.find(person) and key not in (await tx.load(KEYS, person)).get(scope, ()):
            subject = tx.ref("identity/user", people[person].name)
            await tx.append(KEYS, person, subject, KeyCreated(scope, key))
    return True
