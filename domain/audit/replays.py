"""The last replay that was asked for, and what it found."""

from datetime import datetime
from typing import Literal

import msgspec
from msgspec.structs import replace

from domain.events import Event, Record, StreamKind


class Difference(msgspec.Struct, frozen=True):
    table: str
    # Rows that the log gives and the live table lacks, and the other way round.
    missing: int
    unexpected: int


class Findings(msgspec.Struct, frozen=True):
    events: int
    rows: int
    seconds: float
    differences: list[Difference]
    # Why the read models could not be made, if they could not.
    error: str | None = None


class Replay(msgspec.Struct, frozen=True):
    requested_at: datetime
    # Of the event that asked for it.
    position: int
    status: Literal["running", "equal", "different", "failed"] = "running"
    findings: Findings | None = None


class ReplayRequested(Event, frozen=True, tag="audit.replay.requested"):
    pass


class ReplayFinished(Event, frozen=True, tag="audit.replay.finished"):
    findings: Findings


ReplayEvent = ReplayRequested | ReplayFinished


def evolve(replay: Replay | None, event: ReplayEvent, record: Record) -> Replay:
    if isinstance(event, ReplayRequested):
        return Replay(record.at, record.position)
    assert replay is not None
    findings = event.findings
    if findings.error:
        return replace(replay, status="failed", findings=findings)
    return replace(
        replay, status="different" if findings.differences else "equal", findings=findings
    )


REPLAYS = StreamKind[Replay | None]("replays", ReplayEvent, None, evolve)
