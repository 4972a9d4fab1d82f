"""Decides whether an event is one that an automation is for, and what its run would be shown."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec.structs import replace

from commands.automations.sources import ADMITTED
from commands.automations.subjects import Facts
from commands.references.registry import KINDS, Described, find
from commands.session import Session
from commands.tools.memory import audiences_of
from domain.access import Access
from domain.agents.audiences import ANYONE, of_people
from domain.agents.runs import Reading
from domain.automations.model import AUTOMATIONS, MAX_DEPTH, Occasion, Rule
from domain.automations.where import BadField, Scalar, parse_where
from domain.errors import NotFound
from domain.events import Record
from domain.references.model import Target
from domain.sealed import ERASED_TEXT

MAX_TEXT = 4000


@dataclass(frozen=True)
class Sighting:
    """An event as automations know it."""

    record: Record
    facts: Facts
    envelope: dict[str, Scalar]
    payload: dict[str, Scalar]
    depth: int


class Match(NamedTuple):
    occasion: Occasion
    # Why it does not fire all the same, for its owner.
    problem: str | None
    path: str
    data: dict[str, Any]
    readings: tuple[Reading, ...]
    # The event's and that of the run's repository, where the owner can read them.
    projects: tuple[str, ...]


async def sight(operator: Session, record: Record) -> Sighting | None:
    admitted = ADMITTED[record.name]
    event = admitted.subject.streams.decode(record)
    facts = await admitted.subject.look(operator, record, event)
    if facts is None:
        return None
    directory, actor = operator.access.directory, facts.instigator or record.actor
    depth = max(record.depth, facts.depth)
    envelope: dict[str, Scalar] = {
        "name": record.name,
        "subject": facts.subject or facts.seen_through,
        "subject_type": admitted.subject.type,
        "actor": directory.name_of(actor),
        "by_agent": directory.agents.find(actor) is not None,
        "depth": depth,
        "at": record.at.isoformat(timespec="seconds"),
    }
    return Sighting(record, facts, envelope, admitted.payload(event, facts), depth)


async def match(operator: Session, rule: Rule, sighting: Sighting) -> Match | None:
    """None for an event that its owner cannot see, whatever else is wrong with it."""
    record, facts, trigger = sighting.record, sighting.facts, rule.made.trigger
    owner = operator.access.directory.people[rule.owner]
    if not (owner.active and rule.awaits(record)):
        return None
    if rule.made.agent in (record.actor, facts.instigator):
        return None
    if trigger.repo not in (None, facts.repo) or trigger.branch not in (None, facts.branch):
        return None
    problem = None
    try:
        if not await _meets_where(operator, rule, sighting):
            return None
    except BadField as bad:
        problem = str(bad)
    if sighting.depth >= MAX_DEPTH:
        problem = problem or f"The event ends a chain of {MAX_DEPTH} reactions, which is the most"

    session = replace(operator, access=operator.access.as_person(owner))
    try:
        target, described = await find(session, facts.seen_through)
    except NotFound:
        return None
    subject = str(sighting.envelope["subject"])
    data = {"event": sighting.envelope, "payload": sighting.payload, "title": described.title}
    if text := await _text_of(session, target, described):
        data["text"] = text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}… [cut short]"
    readings = await audiences_of(session, [facts.seen_through], of_people([owner.id]))
    return Match(
        Occasion(record.position, record.name, record.at, subject, facts.seen_through),
        problem,
        described.path,
        data,
        tuple(reading for reading in readings if reading.audience != ANYONE),
        _projects_of(session.access, rule, facts),
    )


def _projects_of(owner: Access, rule: Rule, facts: Facts) -> tuple[str, ...]:
    directory = owner.directory
    repos = (directory.repos.find(each or "") for each in (facts.repo, rule.made.caveats.repo))
    names = [str(facts.payload.get("project") or ""), *(repo.project_id for repo in repos if repo)]
    found = map(directory.projects.find, names)
    return tuple(dict.fromkeys(each.id for each in found if each and owner.sees(each)))


async def _meets_where(session: Session, rule: Rule, sighting: Sighting) -> bool:
    if rule.made.trigger.where is None:
        return True
    text = await session.snapshot.open(rule.made.trigger.where, AUTOMATIONS.stream())
    fields = {f"event.{name}": value for name, value in sighting.envelope.items()}
    fields |= {f"payload.{name}": value for name, value in sighting.payload.items()}
    return text != ERASED_TEXT and parse_where(text).holds(fields)


async def _text_of(session: Session, target: Target, described: Described) -> str:
    if read := KINDS[target.kind].read_text:
        return await read(session, target)
    return await session.snapshot.open(*described.text) if described.text else ""
