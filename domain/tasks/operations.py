from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from domain.access import the_organisation, the_project
from domain.agents.authority import USE_TOOLS
from domain.agents.model import AGENT_DATA
from domain.attachments import AttachmentContent, FileName
from domain.inputs import Input, Locator, NumberCursor, SmallLimit, about
from domain.operations import Command, Page, Query, Route
from domain.projects.operations import ProjectLocator
from domain.roles import Capability, Rank
from domain.tasks.model import TaskStatus
from domain.threads.model import Layer
from domain.wedges.operations import WedgeName

# Held within the projects that the caller can read.
READ_TASKS = Capability("task.read", Rank.MEMBER)
RUN_TASKS = Capability("task.run", Rank.WRITER)
ERASE_TASKS = Capability("task.erase", Rank.WRITER)

MAX_INPUT_BYTES = 256 << 10
TASK_PATH = "/projects/{project}/tasks/{number}"

Number = Annotated[int, Meta(ge=1, le=10**9)]
TaskInput = Annotated[dict[str, Any], about("JSON that meets the type's input schema")]


class Artifact(Struct):
    id: str
    name: str
    size: int


class Task(Struct):
    id: str
    ref: str
    web_url: str
    number: int
    wedge: str
    version: int
    type: str
    status: TaskStatus
    reason: str
    # The gate that it waits at.
    gate: str | None
    # Unless it is `shown`, there is no input, output or artifact.
    text: Literal["shown", "withheld", "erased"]
    input: dict[str, Any] | None
    output: Any
    artifacts: list[Artifact]
    case: int | None
    schedule: str | None
    model: str | None
    budget_minor_units: int
    cost_minor_units: int
    input_tokens: int
    output_tokens: int
    created_by: str
    created_at: datetime
    ended_at: datetime | None


class Happening(Struct):
    # From 1, with no gaps.
    id: int
    # created, step, approval, action, artifact, cancellation, result or erased
    type: str
    actor: str
    at: datetime
    data: dict[str, Any]


class Happenings(Struct):
    items: list[Happening]
    has_more: bool
    # The task has ended, and there are no more.
    is_over: bool


class CreateTask(Input, frozen=True):
    project: ProjectLocator
    wedge: WedgeName
    type: Annotated[Locator, about("One of the wedge's types of task")]
    input: TaskInput = field(default_factory=dict)
    case: Annotated[Number, about("The number of a case that it is for")] | None = None


CREATE_TASK = Command(
    name="tasks.create",
    help="Start a task",
    input=CreateTask,
    output=Task,
    capability=RUN_TASKS,
    resource=the_project,
    seals=AGENT_DATA,
    routes=(Route("POST", "/projects/{project}/tasks", 201),),
    cli="task create",
    positionals=("wedge", "type"),
)


class ListTasks(Input, frozen=True):
    project: ProjectLocator
    wedge: WedgeName | None = None
    status: TaskStatus | None = None
    case: Number | None = None
    limit: SmallLimit = 30
    cursor: NumberCursor | None = None


LIST_TASKS = Query(
    name="tasks.list",
    help="List tasks, newest first",
    input=ListTasks,
    output=Page[Task],
    capability=READ_TASKS,
    resource=the_project,
    routes=(Route("GET", "/projects/{project}/tasks"),),
    cli="task list",
)


class NameTask(Input, frozen=True):
    project: ProjectLocator
    number: Number


SHOW_TASK = Query(
    name="tasks.show",
    help="Show a task's input, output, artifacts and cost",
    input=NameTask,
    output=Task,
    capability=READ_TASKS,
    resource=the_project,
    routes=(Route("GET", TASK_PATH),),
    cli="task show",
    positionals=("number",),
)

CANCEL_TASK = Command(
    name="tasks.cancel",
    help="Stop a task, and withdraw whatever it waits for",
    input=NameTask,
    output=Task,
    capability=RUN_TASKS,
    resource=the_project,
    routes=(Route("POST", f"{TASK_PATH}/cancel"),),
    cli="task cancel",
    positionals=("number",),
)

ERASE_TASK = Command(
    name="tasks.erase",
    help="Destroy a task's input, steps, output and files, in backups too",
    input=NameTask,
    output=Task,
    capability=ERASE_TASKS,
    resource=the_project,
    routes=(Route("POST", f"{TASK_PATH}/erase"),),
    cli="task erase",
    positionals=("number",),
)


class ReadHappenings(NameTask, frozen=True):
    after: Annotated[int, Meta(ge=0, le=10**9), about("The id of the last event seen")] = 0


TASK_HISTORY = Query(
    name="tasks.history",
    help="Give a task's events so far. `/events` streams the same",
    input=ReadHappenings,
    output=Happenings,
    capability=READ_TASKS,
    resource=the_project,
    routes=(Route("GET", f"{TASK_PATH}/history"),),
    positionals=("number",),
)


class NameArtifact(NameTask, frozen=True):
    artifact: Annotated[Locator, about("Its id or its name")]


READ_ARTIFACT = Query(
    name="tasks.artifact",
    help="Download one of a task's artifacts",
    input=NameArtifact,
    output=AttachmentContent,
    capability=READ_TASKS,
    resource=the_project,
    routes=(Route("GET", f"{TASK_PATH}/artifacts/{{artifact}}"),),
    cli="task download",
    positionals=("number", "artifact"),
)


class SaveArtifact(Input, frozen=True):
    step: int
    name: FileName
    content: bytes


SAVE_ARTIFACT = Command(
    name="tasks.save_artifact",
    help="Keep a file with the task, as its run",
    input=SaveArtifact,
    output=type(None),
    capability=USE_TOOLS,
    resource=the_organisation,
    seals=AGENT_DATA,
)


class RecordCommand(Input, frozen=True):
    step: int
    outcome: str
    layer: Layer | None


RECORD_COMMAND = Command(
    name="tasks.record_command",
    help="Keep a command's outcome and the files that it left, as the task's run",
    input=RecordCommand,
    output=type(None),
    capability=USE_TOOLS,
    resource=the_organisation,
    seals=AGENT_DATA,
)
