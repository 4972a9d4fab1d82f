"""The log as owners read it. No text is opened here."""

from datetime import UTC, datetime, time

import msgspec

from commands.handlers import answers
from commands.references import registry
from commands.session import Session
from domain.access import BUILT_IN
from domain.agents.model import AGENT_REF
from domain.audit.operations import LIST_ENTRIES, Entry, ListEntries
from domain.errors import Invalid
from domain.events import Record
from domain.operations import Page
from domain.sealed import SEALED_JSON, SEALED_TEXT
from domain.threads.model import THREAD_REF
from domain.times import read_past
from projections.audit import find_events
from store.log_search import Wanted


@answers(LIST_ENTRIES)
async def list_entries(session: Session, _: object, request: ListEntries) -> Page[Entry]:
    now, since, until = datetime.now(UTC), request.since, request.until
    wanted = Wanted(
        actor=request.actor and _actor_id(session, request.actor),
        delegator=request.delegator and _actor_id(session, request.delegator),
        event=request.event and request.event.lower().strip(" .*"),
        subject=request.subject and await _subject(session, request.subject.strip()),
        unlisted=session.ref(THREAD_REF, ""),
        since=read_past("since", since, now) if since else None,
        until=read_past("until", until, now, day_means=time.max) if until else None,
        position=request.position,
    )
    before = int(request.cursor or session.snapshot.standing.position + 1)
    found = await session.snapshot.read(find_events, session.org, wanted, before, request.limit + 1)
    shown = found[: request.limit]
    cursor = str(shown[-1].position) if len(found) > len(shown) else None
    return Page([_entry(session, record) for record in shown], cursor)


def _actor_id(session: Session, name: str) -> str:
    name = name.strip().removeprefix("@")
    # Those, and project keys, are known in the log by their names.
    if name in BUILT_IN or name.startswith("key:"):
        return name
    directory, named = session.access.directory, name.removeprefix(session.ref(AGENT_REF, ""))
    agents = [each.id for each in directory.agents if named.lower() in (each.id, each.name.lower())]
    if not agents or directory.people.find(name):
        return session.access.find_person(name).id
    if len(agents) > 1:
        raise Invalid(f"Several agents are called {name}; give one of {', '.join(agents)}")
    return agents[0]


async def _subject(session: Session, locator: str) -> str:
    """A whole ref is taken as it is, so that what has been deleted can be asked for."""
    if locator.startswith("myelin://"):
        return locator
    target, described = await registry.find(session, locator)
    return session.ref(target.kind, described.name)


def _entry(session: Session, record: Record) -> Entry:
    name_of = session.access.directory.name_of
    data = msgspec.json.decode(SEALED_JSON.sub(f'"{SEALED_TEXT}"', record.data))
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
