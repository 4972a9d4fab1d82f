"""A task's events. Each is a function of the log, so every replay from every Edge is the same."""

from typing import Any

import msgspec

from commands.handlers import answers
from commands.session import Session
from commands.tasks.reading import find_task, output_of, state_of_text
from domain.errors import Invalid
from domain.hosted.transcript import TRANSCRIPT, Brief, Correction, Mishap, Reply, Returned, Step
from domain.projects.model import Project
from domain.sealed import ERASED_TEXT
from domain.tasks import model
from domain.tasks.model import TASK, StepNoted, TaskEvent, TaskState
from domain.tasks.operations import TASK_HISTORY, Happening, Happenings, ReadHappenings
from store import log

EVENTS_PER_PAGE = 100


def _step_shown(step: Step) -> dict[str, Any]:
    match step:
        case Reply(text, calls):
            asked = [{"tool": call.tool, "arguments": call.parsed()} for call in calls]
            return {"kind": "reply", "text": text, "calls": asked}
        case Returned(text, is_error):
            return {"kind": "returned", "text": text, "is_error": is_error}
        case Correction(text):
            return {"kind": "invalid_output", "text": text, "is_error": True}
        case Mishap() | Brief():
            # A provider's own words may be about the operator's account.
            return {"kind": "no_reply", "text": "The model gave no reply", "is_error": True}


async def _open_steps(session: Session, task: TaskState, numbers: list[int]) -> dict[int, Step]:
    stream, steps = TRANSCRIPT.stream(task.created.run), {}
    database = session.stores.database
    for record in await log.read_stream(
        database, session.org, stream, numbers[0] - 1, len(numbers)
    ):
        text = await session.snapshot.open(TRANSCRIPT.decode(record).step, stream)
        if text != ERASED_TEXT:
            steps[record.version] = msgspec.json.decode(text, type=Step)
    return steps


async def _told(
    session: Session, task: TaskState, event: TaskEvent, steps: dict[int, Step], is_shown: bool
) -> tuple[str, dict[str, Any]]:
    own = msgspec.structs.asdict(event)
    match event:
        case model.TaskCreated():
            return "created", {name: own[name] for name in ("number", "wedge", "version", "type")}
        case model.StepNoted(step):
            return "step", _step_shown(steps[step]) if step in steps else {}
        case model.ApprovalChanged(gate):
            return "approval", own | {"gate": f"gate:{gate}"}
        case model.ActionChanged():
            return "action", own
        case model.ArtifactSaved():
            name = (
                await session.snapshot.open(event.name, TASK.stream(task.id)) if is_shown else None
            )
            return "artifact", {"id": event.id, "name": name, "size": event.size}
        case model.CancellationAsked():
            return "cancellation", {}
        case model.TaskEnded():
            return "result", own | {"output": await output_of(session, task) if is_shown else None}
        case model.TaskErased():
            return "erased", {}


@answers(TASK_HISTORY)
async def history(session: Session, project: Project, request: ReadHappenings) -> Happenings:
    task = await find_task(session.snapshot, session.access, project, request.number)
    if request.after > task.events:
        raise Invalid(f"This task has had only {task.events} events")
    count = min(task.events - request.after, EVENTS_PER_PAGE)
    database, stream = session.stores.database, TASK.stream(task.id)
    records = await log.read_stream(database, session.org, stream, request.after, count)
    # Asked after the events are read, so that it knows of all that they tell of.
    session = await session.core.refresh(session)
    is_shown = await state_of_text(session, task) == "shown"
    events = [TASK.decode(record) for record in records]
    numbers = [event.step for event in events if isinstance(event, StepNoted)]
    steps = await _open_steps(session, task, numbers) if numbers and is_shown else {}
    items = []
    for record, event in zip(records, events, strict=True):
        kind, data = await _told(session, task, event, steps, is_shown)
        items.append(
            Happening(
                record.version,
                kind,
                session.access.directory.name_of(record.actor),
                record.at,
                data,
            )
        )
    has_more = request.after + count < task.events
    return Happenings(items, has_more, task.ended is not None and not has_more)
