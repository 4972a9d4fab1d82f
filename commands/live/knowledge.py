"""The topic `pages`."""

from commands.live.topics import Shown, declare_unrouted
from commands.session import Session
from domain.events import Record
from domain.knowledge.model import PAGE, PAGE_REF
from domain.knowledge.rights import READ_PAGES, may_see


async def _show(session: Session, record: Record) -> Shown | None:
    identity = record.stream_id
    page = await session.snapshot.load(PAGE, identity)
    if page is None or not may_see(session.access, page.card):
        return None
    # What came before its latest revision may have been private.
    if record.position < page.card.position:
        return None
    return Shown(session.ref(PAGE_REF, identity), {"id": identity, "revision": page.card.revision})


# An edit does not say which project its page is in.
declare_unrouted("pages", READ_PAGES, (PAGE,), _show)
