"""The topic `automations`: the caller's own, their firings and their problems."""

from commands.live.topics import Shown, Topic, declare
from commands.session import Session
from domain.access import Directory
from domain.automations.firings import FIRING
from domain.automations.model import AUTOMATIONS, PROBLEM
from domain.automations.operations import READ_AUTOMATIONS
from domain.errors import NotFound
from domain.events import Record

# An event does not say whose automation it is of, so every follower looks at every one.
_ANY_AUTOMATION = ("",)


def _keys_of(_: Directory, __: Record) -> tuple[str]:
    return _ANY_AUTOMATION


async def _follow(_: Session, name: str) -> tuple[str]:
    if name:
        raise NotFound("The topic automations takes no name")
    return _ANY_AUTOMATION


async def _show(session: Session, record: Record) -> Shown | None:
    rule = (await session.snapshot.load(AUTOMATIONS))[record.subject.rpartition("/")[2]]
    is_own = rule.owner == session.access.person.id
    return Shown(record.subject, {"id": rule.id, "status": rule.status}) if is_own else None


declare(
    Topic(
        name="automations",
        capability=READ_AUTOMATIONS,
        streams=(AUTOMATIONS, FIRING, PROBLEM),
        keys_of=_keys_of,
        follow=_follow,
        show=_show,
    )
)
