"""Reading, snoozing and waking items."""

from datetime import UTC, datetime
from typing import NamedTuple

from commands.handlers import as_it_is, decides_after
from commands.inbox.listing import inbox_of, show_items
from commands.references.registry import locate
from commands.session import Session
from commands.timers import Firing, timer
from commands.transaction import Transaction
from domain.errors import NotFound
from domain.inbox.events import (
    INBOX,
    InboxEvent,
    MarkedRead,
    MarkedUnread,
    Snoozed,
    Woken,
    marks_of,
)
from domain.inbox.model import ItemState, item_id
from domain.inbox.operations import (
    READ_ALL,
    READ_ITEM,
    SNOOZE_ITEM,
    UNREAD_ITEM,
    InboxItem,
    Marked,
    NameItem,
    ReadAll,
    SnoozeItem,
)
from domain.times import read_until

IDS_PER_EVENT = 5000


class Seen(NamedTuple):
    items: list[str]
    through: int


@timer("snooze")
async def snoozes(tx: Transaction, firing: Firing) -> None:
    person, item = firing.identity.split("/")
    await tx.append(INBOX, marks_of(person), firing.subject, Woken(person, item))


def _not_found(locator: str) -> NotFound:
    return NotFound(f"Inbox item {locator} was not found")


async def _find(session: Session, _: object, request: NameItem) -> ItemState:
    access = session.access
    if about := locate(access, request.item):
        identity = item_id(access.person.id, about)
    else:
        identity = access.organisation.unref("inbox/item", request.item).lower()
    item = await session.snapshot.read((await inbox_of(session)).find, identity)
    if item is None:
        raise _not_found(request.item)
    return item


async def _show(session: Session, identity: str) -> InboxItem:
    shown = await show_items(session, [await _find(session, None, NameItem(identity))])
    if not shown:
        raise _not_found(identity)
    return shown[0]


async def _mark(tx: Transaction, item: ItemState, event: InboxEvent) -> str:
    subject, snooze = tx.ref("inbox/item", item.id), f"{item.person}/{item.id}"
    await tx.append(INBOX, marks_of(item.person), subject, event)
    if isinstance(event, Snoozed):
        await snoozes.set(tx, snooze, subject, event.until)
    elif item.snoozed_until:
        await snoozes.cancel(tx, snooze)
    return item.id


@decides_after(READ_ITEM, _find, _show)
async def read(tx: Transaction, _: object, item: ItemState) -> str:
    if item.status == "read":
        return item.id
    return await _mark(tx, item, MarkedRead((item.id,), item.position))


@decides_after(UNREAD_ITEM, _find, _show)
async def unread(tx: Transaction, _: object, item: ItemState) -> str:
    return await _mark(tx, item, MarkedUnread(item.id))


async def _find_to_snooze(
    session: Session, _: object, request: SnoozeItem
) -> tuple[ItemState, str]:
    return await _find(session, None, request), request.until


@decides_after(SNOOZE_ITEM, _find_to_snooze, _show)
async def snooze(tx: Transaction, _: object, found: tuple[ItemState, str]) -> str:
    item, typed = found
    until = read_until(typed, tx.now)
    # A snooze that is over already leaves the item as its end would.
    event = Snoozed(item.id, until) if until > tx.now else MarkedUnread(item.id)
    return await _mark(tx, item, event)


async def _find_unread(session: Session, _: object, request: ReadAll) -> Seen:
    inbox = await inbox_of(session, request.view)
    items = await session.snapshot.read(inbox.unread_ids, request.before or datetime.now(UTC))
    return Seen(items, session.snapshot.standing.position)


@decides_after(READ_ALL, _find_unread, as_it_is)
async def read_all(tx: Transaction, _: object, seen: Seen) -> Marked:
    person = tx.access.person
    for start in range(0, len(seen.items), IDS_PER_EVENT):
        event = MarkedRead(tuple(seen.items[start : start + IDS_PER_EVENT]), seen.through)
        await tx.append(INBOX, marks_of(person.id), tx.ref("identity/user", person.name), event)
    return Marked(len(seen.items))
