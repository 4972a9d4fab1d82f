"""Tasks as one reader may see them."""

from typing import Literal

import msgspec

from commands.access import Streams
from commands.attachments import read_file
from commands.handlers import answers
from commands.hosted.results import is_erased, read_trace
from commands.session import Session
from commands.tasks.journal import numbered_name
from commands.wedges.finding import wedge_name
from domain.access import Access
from domain.agents.audiences import belongs_to_all, is_within, of_project
from domain.agents.runs import RUN
from domain.attachments import AttachmentContent
from domain.errors import NotFound
from domain.events import numbered
from domain.hosted.model import HOSTED, Hosted
from domain.operations import Page
from domain.projects.model import Project
from domain.roles import Rank
from domain.sealed import ERASED_TEXT
from domain.tasks import operations
from domain.tasks.model import TASK, TASK_REF, TaskState
from domain.tasks.operations import Artifact, ListTasks, NameArtifact, NameTask, Task
from projections.tasks import locate

TextState = Literal["shown", "withheld", "erased"]


def sees_task(access: Access, task: TaskState) -> bool:
    """A project key sees only its own."""
    is_in_sight = access.sees(access.directory.projects[task.created.project])
    return is_in_sight and (not access.is_project_key or task.creator == access.actor)


def path_of(access: Access, task: TaskState) -> str:
    prefix = access.directory.projects[task.created.project].prefix
    return f"/projects/{prefix}/tasks/{task.created.number}"


async def find_task(streams: Streams, access: Access, project: Project, number: int) -> TaskState:
    task = await streams.load(TASK, numbered(project.id, number))
    if task is None or not sees_task(access, task):
        raise NotFound(f"Task {number} of {project.prefix} was not found")
    return task


async def load_hosted(streams: Streams, task: TaskState) -> Hosted:
    hosted = await streams.load(HOSTED, task.created.run)
    assert hosted is not None
    return hosted


async def state_of_text(session: Session, task: TaskState) -> TextState:
    """It is for the project's writers who may see all that the run has read."""
    access, run = session.access, await session.snapshot.load(RUN, task.created.run)
    assert run is not None
    if await is_erased(session, await load_hosted(session.snapshot, task)):
        return "erased"
    writers = of_project(task.created.project, Rank.WRITER)
    audiences = [writers, *(reading.audience for reading in run.readings)]
    # A key is not the person who made it, and belongs to no audience of theirs.
    if access.is_project_key and not all(is_within(access, writers, each) for each in audiences):
        return "withheld"
    return "shown" if belongs_to_all(access, audiences) else "withheld"


async def output_of(session: Session, task: TaskState) -> object:
    found = await read_trace(session, task.created.run) if task.status == "succeeded" else None
    return msgspec.json.decode(found[1].answer) if found else None


async def show_task(session: Session, task: TaskState) -> Task:
    made, access, stream = task.created, session.access, TASK.stream(task.id)
    hosted, text = await load_hosted(session.snapshot, task), await state_of_text(session, task)
    is_shown = text == "shown"
    given = await session.snapshot.open(made.input, stream) if is_shown else ERASED_TEXT
    return Task(
        id=numbered_name(access, task.id),
        ref=session.ref(TASK_REF, numbered_name(access, task.id)),
        web_url=session.web_url(path_of(access, task)),
        number=made.number,
        wedge=made.wedge,
        version=made.version,
        type=made.type,
        status=task.status,
        reason=task.ended.reason if task.ended else "",
        gate=task.gate and f"gate:{task.gate}",
        text=text,
        input=None if given == ERASED_TEXT else msgspec.json.decode(given),
        output=await output_of(session, task) if is_shown else None,
        artifacts=[
            Artifact(each.id, await session.snapshot.open(each.name, stream), each.size)
            for each in (task.artifacts if is_shown else ())
        ],
        case=made.case,
        schedule=made.schedule,
        model=hosted.model,
        budget_minor_units=hosted.begun.limits.budget,
        cost_minor_units=hosted.spent,
        input_tokens=hosted.input_tokens,
        output_tokens=hosted.output_tokens,
        created_by=access.directory.name_of(task.creator),
        created_at=task.created_at,
        ended_at=task.ended_at,
    )


async def present_task(session: Session, identity: str) -> Task:
    task = await session.snapshot.load(TASK, identity)
    assert task is not None
    return await show_task(session, task)


@answers(operations.SHOW_TASK)
async def show(session: Session, project: Project, request: NameTask) -> Task:
    return await show_task(
        session, await find_task(session.snapshot, session.access, project, request.number)
    )


@answers(operations.LIST_TASKS)
async def list_tasks(session: Session, project: Project, request: ListTasks) -> Page[Task]:
    access = session.access
    wanted = {
        "wedge": request.wedge and wedge_name(access, request.wedge),
        "status": request.status,
        "case_number": request.case,
        "creator": access.actor if access.is_project_key else None,
    }
    numbers, cursor = await session.snapshot.read(
        locate, "tasks", session.org, project.id, wanted, request.cursor, request.limit
    )
    return Page(
        [await present_task(session, numbered(project.id, each)) for each in numbers], cursor
    )


@answers(operations.READ_ARTIFACT)
async def read_artifact(
    session: Session, project: Project, request: NameArtifact
) -> AttachmentContent:
    task = await find_task(session.snapshot, session.access, project, request.number)
    stream = TASK.stream(task.id)
    if await state_of_text(session, task) == "shown":
        by_name = {await session.snapshot.open(each.name, stream): each for each in task.artifacts}
        if artifact := (by_name | {each.id: each for each in task.artifacts}).get(request.artifact):
            return await read_file(session, artifact, stream)
    raise NotFound(f"Task {request.number} has no such artifact")
