from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from domain.access import the_project
from domain.agents.run_operations import HOST_RUNS
from domain.inputs import Input, Locator, about
from domain.operations import Command, Page, Query, Route
from domain.projects.operations import ProjectLocator
from domain.records.model import RECORD_TEXT
from domain.roles import Capability, Rank
from domain.tasks.operations import TaskInput
from domain.wedges.operations import WedgeName

READ_SCHEDULES = Capability("schedule.read", Rank.WRITER)
MANAGE_SCHEDULES = Capability("schedule.manage", Rank.WRITER)


class TaskSchedule(Struct):
    id: str
    ref: str
    wedge: str
    type: str
    cron: str
    zone: str
    input: dict[str, Any] | None
    created_by: str
    next_at: datetime | None
    last_at: datetime | None
    last_task: int | None
    # Why its last turn started none.
    last_problem: str


class ListSchedules(Input, frozen=True):
    project: ProjectLocator


class AddSchedule(ListSchedules, frozen=True):
    wedge: WedgeName
    type: Locator
    cron: Annotated[str, Meta(max_length=200), about("Minute, hour, day, month and weekday")]
    zone: Annotated[str, Meta(max_length=100), about("Such as Europe/Berlin")] = "UTC"
    input: TaskInput = field(default_factory=dict)


class NameSchedule(ListSchedules, frozen=True):
    id: Annotated[Locator, about("Its id, as the list shows it")]


ADD_SCHEDULE = Command(
    name="schedules.add",
    help="Start a task at set times, in your name",
    input=AddSchedule,
    output=TaskSchedule,
    capability=MANAGE_SCHEDULES,
    resource=the_project,
    seals=RECORD_TEXT,
    routes=(Route("POST", "/projects/{project}/schedules", 201),),
    cli="schedule add",
    positionals=("wedge", "type"),
)

LIST_SCHEDULES = Query(
    name="schedules.list",
    help="List schedules, with their next and last turns",
    input=ListSchedules,
    output=Page[TaskSchedule],
    capability=READ_SCHEDULES,
    resource=the_project,
    routes=(Route("GET", "/projects/{project}/schedules"),),
    cli="schedule list",
)

REMOVE_SCHEDULE = Command(
    name="schedules.remove",
    help="Remove a schedule. Its tasks go on",
    input=NameSchedule,
    output=TaskSchedule,
    capability=MANAGE_SCHEDULES,
    resource=the_project,
    routes=(Route("DELETE", "/projects/{project}/schedules/{id}"),),
    cli="schedule remove",
    positionals=("id",),
)

RUN_SCHEDULE = Command(
    name="schedules.run",
    help="Start the task of a schedule that has come due, or note why not",
    input=NameSchedule,
    output=type(None),
    capability=HOST_RUNS,
    resource=the_project,
)
