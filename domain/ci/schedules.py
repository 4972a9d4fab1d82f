"""The cron entries on a repository's default branch."""

from msgspec import Struct

from domain.events import Event, Record, StreamKind
from domain.workflows.model import Cron


class Schedule(Struct, frozen=True):
    file: str
    cron: Cron


class SchedulesSet(Event, frozen=True, tag="ci.schedule.set"):
    schedules: tuple[Schedule, ...] = ()
    # Whose push changed them, and who therefore hears of failures.
    by: str = ""


class SchedulesDue(Event, frozen=True, tag="ci.schedule.due"):
    schedules: tuple[Schedule, ...]
    by: str


def evolve(known: SchedulesSet, event: SchedulesSet | SchedulesDue, _: Record) -> SchedulesSet:
    return event if isinstance(event, SchedulesSet) else known


SCHEDULES = StreamKind("ci-schedules", SchedulesSet | SchedulesDue, SchedulesSet(), evolve)
