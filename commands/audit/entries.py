"""The log as owners read it. No text is opened here."""

import re
from datetime import UTC, datetime, time

import msgspec

from commands.handlers import answers
from commands.references import registry
from commands.session import Session
from domain.access import BUILT_IN
from domain.agents.model import AGENT_REF
from domain.audit.operations import LIST_ENTRIES, Entry, ListEntries
from domain.events import Record
from domain.operations import Page
from domain.times import read_past
from store.log_search import Wanted, search_log

# How `Sealed` is written: a key's id and a box.
_SEALED = re.compile(r'\["[0-9a-f]{16}","[A-Za-z0-9+/]{38,}={0,2}"\]')


@answers(LIST_ENTRIES)
async def list_entries(session: Session, _: object, request: ListEntries) -> Page[Entry]:
    now, since, until = datetime.now(UTC), request.since, request.until
    wanted = Wanted(
        actor=request.actor and _actor_id(session, request.actor),
        delegator=request.delegator and _actor_id(session, request.delegator),
        event=request.event and request.event.lower().strip(" .*"),
        subject=request.subject and await _subject(session, request.subject.strip()),
        since=read_past("since", since, now) if since else None,
        until=read_past("until", until, now, day_means=time.max) if until else None,
        position=request.position,
    )
    before = int(request.cursor or session.snapshot.standing.position + 1)
    found = await search_log(
        session.stores.database, session.org, wanted, before, request.limit + 1
    )
    shown = found[: request.limit]
    cursor = str(shown[-1].position) if len(found) > len(shown) else None
    return Page([_entry(session, record) for record in shown], cursor)


def _actor_id(session: Session, name: str) -> str:
    name = name.strip().removeprefix("@")
    access = session.access
    if agent := access.directory.agents.find(name.removeprefix(session.ref(AGENT_REF, ""))):
        return agent.id
    return name if name in BUILT_IN else access.find_person(name).id


async def _subject(session: Session, locator: str) -> str:
    """A whole ref is taken as it is, so that what has been deleted can be asked for."""
    if locator.startswith("myelin://"):
        return locator
    target, described = await registry.find(session, locator)
    return session.ref(target.kind, described.name)


def _entry(session: Session, record: Record) -> Entry:
    name_of = session.access.directory.name_of
    data = msgspec.json.decode(_SEALED.sub('"[sealed]"', record.data))
    data.pop("event", None)
    return Entry(
        position=record.position,
        at=record.at,
        name=record.name,
        subject=record.subject,
        actor=name_of(record.actor),
        delegator=record.delegator and name_of(record.delegator),
        cause=int(record.cause) if record.cause else None,
        data=data,
    )
