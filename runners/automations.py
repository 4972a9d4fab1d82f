"""Fires automations. An organisation is given only the events that one of its own waits for."""

from dataclasses import replace

import msgspec

from commands.automations.matching import Sighting, match, sight
from commands.automations.sources import ADMITTED
from commands.session import Session
from domain.automations.firings import TALLY
from domain.automations.model import AUTOMATIONS, Rule
from domain.automations.operations import FIRE, Fire
from runners.reactors import Reaction, Reactor
from store.outages import as_outage


async def _awaited(session: Session) -> set[str]:
    rules = await session.snapshot.load(AUTOMATIONS)
    return {rule.made.trigger.event for rule in rules if rule.status == "active"}


async def _react(reaction: Reaction) -> None:
    session, record = reaction.session, reaction.record
    rules = [rule for rule in await session.snapshot.load(AUTOMATIONS) if rule.awaits(record)]
    sighting = await sight(session, record) if rules else None
    if sighting is None:
        return
    reaction = replace(reaction, record=msgspec.structs.replace(record, depth=sighting.depth))
    failures = []
    for rule in sorted(rules, key=lambda rule: rule.position):
        try:
            await _offer(reaction, rule, sighting)
        except Exception as failure:
            failures.append(failure)
    # Only now, so that no rule keeps the event from another. A retry repeats no firing.
    if failures:
        raise next((each for each in failures if as_outage(each)), failures[0])


async def _offer(reaction: Reaction, rule: Rule, sighting: Sighting) -> None:
    """The command looks again. Looking first spares a write for each event that is no match."""
    session = reaction.session
    has_room = (await session.snapshot.load(TALLY, rule.id)).count < rule.made.max_firings
    if has_room and await match(session, rule, sighting):
        await reaction.execute(FIRE, Fire(rule.id, reaction.record.position), rule=rule.id)


FIRINGS = Reactor(
    "automations", tuple(each.kind for each in ADMITTED.values()), _react, needed=_awaited
)
