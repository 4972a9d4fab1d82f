"""Reads an inbox. Titles are looked up at each read, so an item shows only what its owner sees."""

from collections.abc import Sequence

from commands.handlers import answers
from commands.inbox.reasons import REASONS, views
from commands.references.registry import KINDS, describe, show_reference, sights_of
from commands.session import Session
from domain.errors import Invalid
from domain.inbox.model import ItemState, Notice
from domain.inbox.operations import (
    ALL,
    COUNT_UNREAD,
    LIST_INBOX,
    LIST_VIEWS,
    MAX_COUNTED,
    InboxItem,
    InboxView,
    ListInbox,
    Unread,
)
from domain.operations import Page
from domain.references.operations import Reference
from projections.inbox import Inbox, rank_of
from projections.projection import NEWEST

_STATUSES = {"open": ("unread", "read"), "all": ("unread", "read", "snoozed")}


async def inbox_of(session: Session, view: str = ALL) -> Inbox:
    name, known = view.strip().lower().replace("_", "-"), views()
    if name != ALL and name not in known:
        raise Invalid(f"view must be one of {', '.join([ALL, *known])}")
    return Inbox(session.org, session.access.person.id, await sights_of(session), known.get(name))


def in_words(session: Session, notice: Notice) -> str:
    actor = session.access.directory.name_of(notice.actor)
    return REASONS[notice.reason].wording.format(actor=actor, detail=notice.detail)


def address_of(subject: Reference, notice: Notice) -> str:
    source = notice.source
    anchor = source and KINDS[source.kind].anchor
    return f"{subject.web_url}#{anchor}{source.part}" if source and anchor else subject.web_url


async def show_items(session: Session, items: Sequence[ItemState]) -> list[InboxItem]:
    described = await describe(session, (item.about for item in items))
    return [
        _show(session, item, show_reference(session, item.about, described[item.about]))
        for item in items
        if item.about in described
    ]


def _show(session: Session, item: ItemState, subject: Reference) -> InboxItem:
    notice = item.foremost
    return InboxItem(
        id=item.id,
        ref=session.ref("inbox/item", item.id),
        web_url=address_of(subject, notice),
        state=item.status,
        reason=notice.reason,
        actor=session.access.directory.name_of(notice.actor),
        summary=in_words(session, notice),
        reasons=[each.reason for each in item.notices],
        label=subject.label,
        title=subject.title,
        subject=subject,
        updated_at=item.at,
        snoozed_until=item.snoozed_until,
    )


@answers(LIST_INBOX)
async def list_inbox(session: Session, _: object, request: ListInbox) -> Page[InboxItem]:
    inbox, limit = await inbox_of(session, request.view), request.limit
    statuses = _STATUSES.get(request.state, (request.state,))
    before = int(request.cursor or NEWEST)
    items = await session.snapshot.read(inbox.page, statuses, before, limit + 1)
    cursor = str(rank_of(items[limit - 1])) if len(items) > limit else None
    return Page(await show_items(session, items[:limit]), cursor)


@answers(COUNT_UNREAD)
async def count(session: Session, _: object, __: object) -> Unread:
    inbox = await inbox_of(session)
    return Unread(await session.snapshot.read(inbox.count_unread, MAX_COUNTED))


@answers(LIST_VIEWS)
async def list_views(_: Session, __: object, ___: object) -> Page[InboxView]:
    return Page([InboxView(name, reasons) for name, reasons in views().items()])
