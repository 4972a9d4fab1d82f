"""A task: a hosted run of a wedge. Its stream's versions are the ids of its events."""

from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from domain.blobs import Blob
from domain.connections.actions import ActionStatus
from domain.events import Event, Record, StreamKind, numbered
from domain.gates.model import GateStatus
from domain.sealed import Sealed

TASK_REF = "task/task"
MAX_ARTIFACTS = 50

TaskEnding = Literal["succeeded", "failed", "rejected", "expired", "cancelled", "interrupted"]
TaskStatus = Literal["running", "waiting"] | TaskEnding


class TaskCreated(Event, frozen=True, tag="task.task.created"):
    project: str
    number: int
    wedge: str
    version: int
    type: str
    run: str
    # As JSON, under the run's key.
    input: Sealed
    case: int | None
    schedule: str | None


class StepNoted(Event, frozen=True, tag="task.step.taken"):
    # Its version in the run's transcript, which holds the text.
    step: int


class ApprovalChanged(Event, frozen=True, tag="task.approval.changed"):
    gate: str
    status: GateStatus
    is_edited: bool


class ActionChanged(Event, frozen=True, tag="task.action.changed"):
    action: int
    connection: str
    status: ActionStatus
    envelope: str | None


class ArtifactSaved(Event, frozen=True, tag="task.artifact.saved"):
    # The length of the transcript when it was saved, so a resumed call saves no second one.
    id: str
    name: Sealed
    size: int
    blob: Blob
    secret: Sealed


class CancellationAsked(Event, frozen=True, tag="task.cancellation.asked"):
    pass


class TaskEnded(Event, frozen=True, tag="task.task.ended"):
    status: TaskEnding
    # In Myelin's words.
    reason: str
    cost_minor_units: int


class TaskErased(Event, frozen=True, tag="task.task.erased"):
    pass


TaskEvent = (
    TaskCreated
    | StepNoted
    | ApprovalChanged
    | ActionChanged
    | ArtifactSaved
    | CancellationAsked
    | TaskEnded
    | TaskErased
)


class TaskState(Struct, frozen=True):
    created: TaskCreated
    # A person or a project key, and the person whose key seals it.
    creator: str
    person: str
    created_at: datetime
    # How many there have been.
    events: int = 1
    gate: str | None = None
    artifacts: tuple[ArtifactSaved, ...] = ()
    is_cancelled: bool = False
    ended: TaskEnded | None = None
    ended_at: datetime | None = None

    @property
    def id(self) -> str:
        return numbered(self.created.project, self.created.number)

    @property
    def status(self) -> TaskStatus:
        if self.ended:
            return self.ended.status
        return "waiting" if self.gate else "running"


def evolve(task: TaskState | None, event: TaskEvent, record: Record) -> TaskState:
    if isinstance(event, TaskCreated):
        return TaskState(event, record.actor, record.person, record.at)
    assert task is not None
    task = replace(task, events=record.version)
    match event:
        case ApprovalChanged(gate, "pending"):
            return replace(task, gate=gate)
        case ApprovalChanged(gate) if gate == task.gate:
            return replace(task, gate=None)
        case ArtifactSaved():
            return replace(task, artifacts=(*task.artifacts, event))
        case CancellationAsked():
            return replace(task, is_cancelled=True)
        case TaskEnded():
            return replace(task, ended=event, ended_at=record.at)
        case TaskErased():
            return replace(task, artifacts=())
        case _:
            return task


# Numbered within their project.
TASK = StreamKind[TaskState | None]("task", TaskEvent, None, evolve)
