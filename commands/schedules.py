"""Schedules. A timer only says that one is due, and a reactor starts its task.

No reactor is given what comes due during a restore, so a restore runs no missed turn.
"""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from commands.handlers import answers, as_it_is, decides, decides_after
from commands.privacy.erasing import on_erasure
from commands.session import Session
from commands.tasks.starting import Checked, check_task, ready_agent, start_task
from commands.timers import Firing, timer
from commands.transaction import Transaction
from commands.wedges.finding import find_wedge
from domain.errors import Conflict, Invalid, NotFound, Outdated, RateLimited
from domain.operations import Page
from domain.people.model import Person
from domain.projects.model import Project
from domain.records.model import RECORD_TEXT
from domain.roles import Rank
from domain.schedules import operations
from domain.schedules.model import (
    MAX_SCHEDULES,
    SCHEDULE_REF,
    SCHEDULES,
    TURN,
    ScheduleAdded,
    ScheduleDue,
    ScheduleRan,
    ScheduleRemoved,
    ScheduleState,
)
from domain.schedules.operations import AddSchedule, NameSchedule, TaskSchedule
from domain.sealed import ERASED_TEXT
from domain.tasks.operations import RUN_TASKS, CreateTask
from domain.timers.model import TIMER
from domain.workflows.model import Cron
from domain.workflows.triggers import cron_fault, next_time
from domain.zones import read_zone


class _Adding(NamedTuple):
    checked: Checked
    cron: Cron


class _Due(NamedTuple):
    id: str
    # Or else why its task cannot start.
    checked: Checked | str


@timer("task-schedule")
async def turns(tx: Transaction, firing: Firing) -> None:
    project, identity = firing.identity.split("/")
    schedule = (await tx.load(SCHEDULES, project))[identity]
    await tx.append(TURN, identity, firing.subject, ScheduleDue(project, identity))
    await _set_next(tx, project, schedule.added)


async def _set_next(tx: Transaction, project: str, added: ScheduleAdded) -> None:
    """From now, so that all the turns that an outage missed make one task."""
    if due := next_time(added.cron, tx.now):
        await turns.set(tx, f"{project}/{added.id}", tx.ref(SCHEDULE_REF, added.id), due)


async def _show(session: Session, placed: tuple[str, ScheduleState]) -> TaskSchedule:
    (project, schedule), snapshot = placed, session.snapshot
    added = schedule.added
    text = await snapshot.open(added.input, SCHEDULES.stream(project))
    last = await snapshot.load(TURN, added.id)
    pending = await snapshot.load(TIMER, f"{turns.kind}/{project}/{added.id}")
    return TaskSchedule(
        id=added.id,
        ref=session.ref(SCHEDULE_REF, added.id),
        wedge=added.wedge,
        type=added.type,
        cron=added.cron.expression,
        zone=added.cron.zone,
        input=None if text == ERASED_TEXT else msgspec.json.decode(text),
        created_by=session.access.directory.name_of(schedule.person),
        next_at=pending.at if pending else None,
        last_at=last.at if last else None,
        last_task=last.task if last else None,
        last_problem=last.reason if last else "",
    )


async def _check(session: Session, project: Project, request: AddSchedule) -> _Adding:
    session.access.require(RUN_TASKS, project)
    cron = Cron(" ".join(request.cron.split()), read_zone(request.zone).key)
    if fault := cron_fault(cron):
        raise Invalid(fault)
    asked = CreateTask(request.project, request.wedge, request.type, request.input)
    return _Adding(await check_task(session, project, asked), cron)


@decides_after(operations.ADD_SCHEDULE, _check, _show)
async def add(tx: Transaction, project: Project, adding: _Adding) -> tuple[str, ScheduleState]:
    checked = adding.checked
    wedge = await find_wedge(tx, tx.access, project, checked.wedge.name)
    if len(await tx.load(SCHEDULES, project.id)) >= MAX_SCHEDULES:
        raise Conflict(f"A project may have at most {MAX_SCHEDULES} schedules")
    sealed = tx.seal(msgspec.json.encode(checked.input).decode(), SCHEDULES, project.id)
    added = ScheduleAdded(tx.new_id(), wedge.name, checked.type, adding.cron, sealed)
    await _set_next(tx, project.id, added)
    known = await tx.append(SCHEDULES, project.id, tx.ref(SCHEDULE_REF, added.id), added)
    return project.id, known[added.id]


async def remove_schedules(
    tx: Transaction, project: str, is_meant: Callable[[ScheduleState], bool]
) -> None:
    for identity, schedule in (await tx.load(SCHEDULES, project)).items():
        if is_meant(schedule):
            await turns.cancel(tx, f"{project}/{identity}")
            await tx.append(
                SCHEDULES, project, tx.ref(SCHEDULE_REF, identity), ScheduleRemoved(identity)
            )


@decides(operations.REMOVE_SCHEDULE, present=_show)
async def remove(
    tx: Transaction, project: Project, request: NameSchedule
) -> tuple[str, ScheduleState]:
    schedule = (await tx.load(SCHEDULES, project.id)).get(request.id.strip().lower())
    if schedule is None:
        raise NotFound(f"{project.prefix} has no schedule with that id; the list shows the ids")
    if schedule.person != tx.access.person.id:
        tx.access.require_rank(Rank.MAINTAINER, project, "remove someone else's schedule")
    await remove_schedules(tx, project.id, lambda each: each.added.id == schedule.added.id)
    return project.id, schedule


@on_erasure(RECORD_TEXT)
async def _remove_own(tx: Transaction, person: Person) -> None:
    for project in tx.access.directory.projects:
        await remove_schedules(tx, project.id, lambda schedule: schedule.person == person.id)


@answers(operations.LIST_SCHEDULES)
async def list_schedules(session: Session, project: Project, _: object) -> Page[TaskSchedule]:
    known = await session.snapshot.load(SCHEDULES, project.id)
    return Page([await _show(session, (project.id, schedule)) for schedule in known.values()])


async def _check_again(operator: Session, project: Project, request: NameSchedule) -> _Due:
    schedule = (await operator.snapshot.load(SCHEDULES, project.id)).get(request.id)
    text = schedule and await operator.snapshot.open(
        schedule.added.input, SCHEDULES.stream(project.id)
    )
    if schedule is None or not text or text == ERASED_TEXT:
        return _Due(request.id, "Its input has been erased")
    asked = CreateTask(
        project.id, schedule.added.wedge, schedule.added.type, msgspec.json.decode(text)
    )
    try:
        return _Due(request.id, await check_task(operator, project, asked))
    except Invalid:
        return _Due(request.id, "Its type or its input no longer fits the wedge")
    except Conflict as refusal:
        return _Due(request.id, str(refusal))


@decides_after(operations.RUN_SCHEDULE, _check_again, as_it_is)
async def run(tx: Transaction, project: Project, due: _Due) -> None:
    if schedule := (await tx.load(SCHEDULES, project.id)).get(due.id):
        own = tx.acting_as(tx.access.as_person(tx.access.directory.people[schedule.person]))
        await tx.append(
            TURN, due.id, tx.ref(SCHEDULE_REF, due.id), await _take_turn(own, project, due)
        )


async def _take_turn(tx: Transaction, project: Project, due: _Due) -> ScheduleRan:
    if isinstance(due.checked, str):
        return ScheduleRan(None, due.checked)
    if not (tx.access.person.active and tx.access.may(RUN_TASKS, project)):
        return ScheduleRan(None, f"{tx.access.person.name} may no longer start tasks here")
    try:
        agent = await ready_agent(tx, project, due.checked.wedge)
    except Outdated:
        raise
    except (Conflict, RateLimited) as refusal:
        return ScheduleRan(None, str(refusal))
    return ScheduleRan((await start_task(tx, project, agent, due.checked, due.id)).created.number)
