"""A run without its jobs: what a list shows."""

from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from domain.ci import events
from domain.ci.events import Origin, RunEvent
from domain.events import Record, numbered

RunStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Summary(Struct, frozen=True):
    repo_id: str
    number: int
    # In the log, which orders runs across repositories.
    position: int
    title: str
    workflow: str
    file: str
    origin: Origin
    created_at: datetime
    is_trusted: bool
    status: RunStatus = "queued"
    attempt: int = 1
    awaits_approval: bool = False
    started_at: datetime | None = None
    finished_at: datetime | None = None

    @property
    def stream_id(self) -> str:
        return numbered(self.repo_id, self.number)

    @property
    def branch(self) -> str:
        return self.origin.head_branch or self.origin.ref.split("/", 2)[-1]

    @property
    def is_over(self) -> bool:
        return self.finished_at is not None


def summarise(run: Summary | None, event: RunEvent, record: Record) -> Summary:
    if isinstance(event, events.RunQueued):
        return Summary(
            repo_id=event.repo,
            number=event.number,
            position=record.position,
            title=event.title,
            workflow=event.workflow.name,
            file=event.workflow.file,
            origin=event.origin,
            created_at=record.at,
            is_trusted=event.origin.is_trusted and record.delegator is None,
        )
    assert run is not None
    match event:
        case events.RunStarted():
            return replace(run, status="running", started_at=record.at)
        case events.RunHeld():
            return replace(run, awaits_approval=True)
        case events.RunApproved() if record.delegator is None:
            return replace(run, awaits_approval=False, is_trusted=True)
        case events.RunRetried():
            attempt = run.attempt + 1
            return replace(run, status="queued", attempt=attempt, started_at=None, finished_at=None)
        case events.Ending():
            return replace(run, status=event.status, awaits_approval=False, finished_at=record.at)
    return run
