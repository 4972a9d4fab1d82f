"""The topic `automations`: the caller's own, their firings and their problems."""

from commands.live.topics import Shown, declare_unrouted
from commands.session import Session
from domain.automations.firings import FIRING
from domain.automations.model import AUTOMATIONS, PROBLEM
from domain.automations.operations import READ_AUTOMATIONS
from domain.events import Record


async def _show(session: Session, record: Record) -> Shown | None:
    rule = (await session.snapshot.load(AUTOMATIONS))[record.subject.rpartition("/")[2]]
    is_own = rule.owner == session.access.person.id
    return Shown(record.subject, {"id": rule.id, "status": rule.status}) if is_own else None


# An event does not say whose automation it is of.
declare_unrouted("automations", READ_AUTOMATIONS, (AUTOMATIONS, FIRING, PROBLEM), _show)
