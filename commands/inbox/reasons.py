"""Why something is in an inbox. A feature declares a reason, and tells people inside a command."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from commands.transaction import Transaction
from domain.inbox.events import INBOX, Notified, Settled
from domain.references.model import Target


class Need(IntEnum):
    NEWS = 10
    REPLY = 20
    ADDRESSED = 30
    # Their own work is stuck.
    STUCK = 40
    # Someone else waits for them.
    AWAITED = 50
    URGENT = 60


@dataclass(frozen=True)
class Reason:
    # Permanent, like an event's.
    name: str
    need: int
    view: str
    # It may use {actor} and {detail}.
    wording: str

    async def tell(
        self,
        tx: Transaction,
        subject: str,
        about: Target,
        people: Iterable[str],
        source: Target | None = None,
        detail: str = "",
    ) -> None:
        """Tells all but the caller. `detail` is not sealed, so it must be Myelin's own words."""
        directory, caller = tx.access.directory, tx.access.actor
        known = filter(None, map(directory.people.find, set(people) - {caller}))
        if told := tuple(sorted(person.id for person in known if person.active)):
            notice = Notified(about, told, self.name, int(self.need), source, detail)
            await tx.append(INBOX, about.id, subject, notice)

    async def settle(
        self, tx: Transaction, subject: str, about: Target, people: Iterable[str] | None = None
    ) -> None:
        """Takes it back, by default from everyone. An item with no other reason goes away."""
        told = (await tx.load(INBOX, about.id)).get(self.name) or frozenset()
        if settled := told if people is None else told.intersection(people):
            await tx.append(
                INBOX, about.id, subject, Settled(about, tuple(sorted(settled)), self.name)
            )


REASONS: dict[str, Reason] = {}


def reason(name: str, need: int, view: str, wording: str) -> Reason:
    REASONS[name] = Reason(name, need, view, wording)
    return REASONS[name]


def views() -> dict[str, list[str]]:
    """Each with its reasons, the most pressing first."""
    found: dict[str, list[str]] = {}
    for each in sorted(REASONS.values(), key=lambda each: (-each.need, each.view)):
        found.setdefault(each.view, []).append(each.name)
    return found


MENTIONED = reason("mentioned", Need.ADDRESSED, "mentions", "{actor} mentioned you")
COMMENTED = reason("commented", Need.REPLY, "activity", "{actor} commented")
STATE_CHANGED = reason("state_changed", Need.NEWS, "activity", "{actor} {detail} this")
