"""A project's schedules, each of which starts one type of task."""

from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from domain.events import Event, Record, StreamKind
from domain.sealed import Sealed
from domain.workflows.model import Cron

SCHEDULE_REF = "task/schedule"
MAX_SCHEDULES = 200


class ScheduleAdded(Event, frozen=True, tag="task.schedule.added"):
    id: str
    wedge: str
    type: str
    cron: Cron
    # As JSON.
    input: Sealed


class ScheduleRemoved(Event, frozen=True, tag="task.schedule.removed"):
    id: str


class ScheduleState(Struct, frozen=True):
    added: ScheduleAdded
    # Its tasks are theirs.
    person: str


Schedules = Mapping[str, ScheduleState]


def _evolve(known: Schedules, event: ScheduleAdded | ScheduleRemoved, record: Record) -> Schedules:
    if isinstance(event, ScheduleAdded):
        return {**known, event.id: ScheduleState(event, record.actor)}
    return {identity: each for identity, each in known.items() if identity != event.id}


# One stream for each project.
SCHEDULES = StreamKind[Schedules]("schedules", ScheduleAdded | ScheduleRemoved, {}, _evolve)


class ScheduleDue(Event, frozen=True, tag="task.schedule.due"):
    project: str
    id: str


class ScheduleRan(Event, frozen=True, tag="task.schedule.ran"):
    # The task's number, or else why there is none, in Myelin's words.
    task: int | None
    reason: str = ""


class Turn(Struct, frozen=True):
    at: datetime
    task: int | None = None
    reason: str = ""


def _turn(_: Turn | None, event: ScheduleDue | ScheduleRan, record: Record) -> Turn:
    turn = Turn(record.at)
    return (
        replace(turn, task=event.task, reason=event.reason)
        if isinstance(event, ScheduleRan)
        else turn
    )


# One stream for each schedule.
TURN = StreamKind[Turn | None]("schedule", ScheduleDue | ScheduleRan, None, _turn, last_wins=True)
