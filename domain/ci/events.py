"""What can happen to a run, and the values that those events hold."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct, field

from domain.blobs import Blob
from domain.ci.reports import Annotation, Result, StepReport
from domain.events import Event
from domain.workflows.model import Workflow

EventName = Literal["push", "pull_request", "merge_group", "workflow_dispatch", "schedule"]
JobResult = Literal["succeeded", "failed", "cancelled", "skipped"]


class Origin(Struct, frozen=True, omit_defaults=True):
    """What set a run off. It holds no personal text but what git does."""

    event: EventName
    ref: str
    commit: str
    # The pushed branch or tag, or the one that a pull request targets, as a full ref.
    source_ref: str
    actor: str
    # False for an outsider's or an agent's change.
    is_trusted: bool = True
    delegator: str | None = None
    message: str = ""
    author: str = ""
    # The ref's former commit, or the base's.
    before: str | None = None
    pull: int | None = None
    action: str | None = None
    head_branch: str = ""
    is_draft: bool = False
    is_merged: bool = False
    inputs: dict[str, Any] = {}
    cron: str | None = None


class Group(Struct, frozen=True):
    """A concurrency group, by a hash of its name."""

    id: str
    cancels_in_progress: bool


class Plan(Struct, frozen=True, omit_defaults=True):
    """One job of a run: a workflow's job with one combination of its matrix."""

    key: str
    name: str
    matrix: dict[str, Any] = {}
    index: int = 0
    total: int = 1
    labels: tuple[str, ...] = ()
    seconds: float = 0
    may_fail: bool = False
    fail_fast: bool = True
    max_parallel: int | None = None
    group: Group | None = None
    # For one that ends without ever starting.
    result: JobResult | None = None
    reason: str = ""


class Artifact(Struct, frozen=True):
    name: str
    blob: Blob
    job: int
    expires_at: datetime


class RunQueued(Event, frozen=True, tag="ci.run.queued"):
    repo: str
    number: int
    repo_ref: str
    source_ref: str
    title: str
    origin: Origin
    workflow: Workflow
    group: Group | None


class RunStarted(Event, frozen=True, tag="ci.run.started"):
    repo_ref: str
    source_ref: str


class RunHeld(Event, frozen=True, tag="ci.run.held"):
    """A job would be given secrets or private work, so a person must approve the change."""

    repo_ref: str
    source_ref: str


class RunApproved(Event, frozen=True, tag="ci.run.approved"):
    repo_ref: str
    source_ref: str


class CancelAsked(Event, frozen=True, tag="ci.run.cancel_requested"):
    repo_ref: str
    source_ref: str
    reason: str


class RunRetried(Event, frozen=True, tag="ci.run.retried"):
    repo_ref: str
    source_ref: str
    superseded: tuple[int, ...]


class Ending(Event, frozen=True):
    repo_ref: str
    source_ref: str
    status: Result
    commit: str
    workflow: str
    trigger: EventName
    attempt: int


class RunSucceeded(Ending, frozen=True, tag="ci.run.succeeded"):
    pass


class RunFailed(Ending, frozen=True, tag="ci.run.failed"):
    pass


class RunCancelled(Ending, frozen=True, tag="ci.run.cancelled"):
    pass


class RunResult(Ending, frozen=True, tag="ci.result"):
    """Follows each of those three, for whoever wants any ending."""


class OutputExpired(Event, frozen=True, tag="ci.log.expired"):
    pass


class JobsPlanned(Event, frozen=True, tag="ci.job.planned"):
    plans: tuple[Plan, ...]


class JobQueued(Event, frozen=True, tag="ci.job.queued"):
    job: int


class JobStarted(Event, frozen=True, tag="ci.job.started"):
    job: int
    runner: str
    runner_name: str
    token: str
    lease_seconds: float
    # As its run was then. A later approval gives a running job nothing.
    is_trusted: bool


class StepsReported(Event, frozen=True, tag="ci.job.progressed"):
    job: int
    steps: tuple[StepReport, ...]
    sandbox: str | None


class JobCancelAsked(Event, frozen=True, tag="ci.job.cancel_requested"):
    job: int
    reason: str


class JobFinished(Event, frozen=True, tag="ci.job.finished", omit_defaults=True):
    job: int
    result: JobResult
    reason: str = ""
    # By its runner, and not by Myelin in the runner's place.
    is_reported: bool = False
    has_problem: bool = False
    outputs: dict[str, str] = field(default_factory=dict)
    annotations: tuple[Annotation, ...] = ()
    summary: Blob | None = None


class ArtifactAdded(Event, frozen=True, tag="ci.artifact.added"):
    artifact: Artifact


class ArtifactRemoved(Event, frozen=True, tag="ci.artifact.removed"):
    name: str


RunEvent = (
    RunQueued
    | RunStarted
    | RunHeld
    | RunApproved
    | CancelAsked
    | RunRetried
    | RunSucceeded
    | RunFailed
    | RunCancelled
    | RunResult
    | OutputExpired
    | JobsPlanned
    | JobQueued
    | JobStarted
    | StepsReported
    | JobCancelAsked
    | JobFinished
    | ArtifactAdded
    | ArtifactRemoved
)
