"""Firings. Each is a stream, numbered in its automation, whose own tally lists the unfinished."""

import re
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from rpds import HashTrieSet

from domain.agents.runs import Ending, Reading
from domain.automations.model import Occasion
from domain.events import Event, Record, StreamKind, numbered

# One command closes them all.
MAX_UNFINISHED = 500

FiringStatus = Literal["pending", "running"] | Ending

_NUMBER = re.compile(r"(?:[a-z_-]+-)?([0-9]{1,9})")


class Fired(Event, frozen=True, tag="agent.firing.reserved"):
    automation: str
    number: int
    occasion: Occasion
    # The one that seals its card, and then its run.
    key: str
    readings: tuple[Reading, ...]
    gate: str | None
    # Those whose skills its run is given.
    projects: tuple[str, ...] = ()


class FiringStarted(Event, frozen=True, tag="agent.firing.started"):
    run: str


class FiringClosed(Event, frozen=True, tag="agent.firing.closed"):
    status: Ending
    # In Myelin's words.
    reason: str


class FiringState(Struct, frozen=True):
    fired: Fired
    fired_at: datetime
    status: FiringStatus = "pending"
    reason: str = ""
    run: str | None = None
    closed_at: datetime | None = None

    @property
    def name(self) -> str:
        return f"{self.fired.occasion.event.replace('.', '-')}-{self.fired.number}"

    @property
    def stream_id(self) -> str:
        return numbered(self.fired.automation, self.fired.number)


def number_in(name: str) -> int:
    """A firing's number, from its name or itself; 0 if it is neither."""
    found = _NUMBER.fullmatch(name.strip().lower())
    return int(found[1]) if found else 0


FiringEvent = Fired | FiringStarted | FiringClosed


def evolve(firing: FiringState | None, event: FiringEvent, record: Record) -> FiringState:
    if isinstance(event, Fired):
        return FiringState(event, record.at)
    assert firing is not None
    if isinstance(event, FiringStarted):
        return replace(firing, status="running", run=event.run)
    return replace(firing, status=event.status, reason=event.reason, closed_at=record.at)


FIRING = StreamKind[FiringState | None]("firing", FiringEvent, None, evolve)


class Tally(Struct, frozen=True):
    unfinished: "HashTrieSet[int]"
    count: int = 0
    # By the firings that have ended.
    spent: int = 0


class FiringListed(Event, frozen=True, tag="agent.firing_index.set"):
    number: int
    is_open: bool
    cost: int = 0


def _tally(tally: Tally, event: FiringListed, _: Record) -> Tally:
    if event.is_open:
        return Tally(tally.unfinished.insert(event.number), event.number, tally.spent)
    return Tally(tally.unfinished.discard(event.number), tally.count, tally.spent + event.cost)


TALLY = StreamKind("automation-tally", FiringListed, Tally(HashTrieSet()), _tally)
