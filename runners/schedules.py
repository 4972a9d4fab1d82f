"""Starts the task of each schedule that comes due."""

from domain.schedules.model import TURN, ScheduleDue
from domain.schedules.operations import RUN_SCHEDULE, NameSchedule
from runners.reactors import Reaction, Reactor


async def _react(reaction: Reaction) -> None:
    due: ScheduleDue = TURN.decode(reaction.record)
    await reaction.execute(RUN_SCHEDULE, NameSchedule(due.project, due.id))


SCHEDULER = Reactor("task-schedules", (ScheduleDue,), _react)
