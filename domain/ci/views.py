"""What the API says of runs, workflows, secrets and runners."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from domain.ci.events import EventName
from domain.ci.reports import Annotation, StepReport
from domain.ci.runs import JobStatus
from domain.ci.summary import RunStatus
from domain.workflows.model import DispatchInput


class CiRun(Struct, kw_only=True):
    id: str
    ref: str
    web_url: str
    repo: str
    repo_ref: str
    project: str
    number: int
    status: RunStatus
    title: str
    workflow: str
    file: str
    event: EventName
    # The pushed branch or tag, or a pull request's own branch.
    branch: str
    source_ref: str
    commit: str
    pull: int | None
    actor: str
    attempt: int
    # False for an agent's or an outsider's change, until a person approves it.
    approved: bool
    awaits_approval: bool
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def run(self) -> str:
        """As people type it."""
        return f"{self.repo}:{self.number}"


class CiJob(Struct, kw_only=True):
    # None until the jobs that it needs have ended.
    number: int | None = None
    key: str
    name: str
    needs: tuple[str, ...]
    status: JobStatus
    attempt: int
    reason: str = ""
    continue_on_error: bool = False
    runner: str | None = None
    sandbox: str | None = None
    steps: tuple[StepReport, ...] = ()
    outputs: dict[str, str] = {}
    annotations: tuple[Annotation, ...] = ()
    has_summary: bool = False
    started_at: datetime | None = None
    finished_at: datetime | None = None


class CiArtifact(Struct):
    name: str
    size: int
    sha256: str
    expires_at: datetime
    download_url: str


class CiRunInFull(CiRun, kw_only=True):
    # Why it failed without a job, was cancelled or is waiting.
    reason: str
    inputs: dict[str, Any]
    jobs: list[CiJob]
    earlier_jobs: list[CiJob]
    artifacts: list[CiArtifact]


class Failure(Struct):
    job: str
    job_number: int | None
    step: str | None
    reason: str
    errors: list[str]
    log_tail: str


class RunReport(CiRun, kw_only=True):
    reason: str
    # How many of its jobs have each status.
    job_counts: dict[str, int]
    failures: list[Failure]
    failures_left_out: int


class LogText(Struct):
    # Of its run.
    ref: str
    job: int
    name: str
    text: str
    offset: int
    next_offset: int
    size: int
    # Its job has ended and this is the last of it.
    is_complete: bool
    is_expired: bool


class JobSummary(Struct):
    markdown: str


class WorkflowView(Struct):
    file: str
    name: str
    verdict: Literal["runs", "fails", "never starts"]
    events: list[str]
    # With file and line: why it fails, and which of its triggers have no effect.
    problems: list[str]
    notes: list[str]
    # None unless it can be started by hand.
    inputs: tuple[DispatchInput, ...] | None


class Secret(Struct):
    name: str
    scope: Literal["repo", "project"]
    updated_by: str
    updated_at: datetime


class CiRunner(Struct):
    id: str
    name: str
    labels: tuple[str, ...]
    created_at: datetime


class NewRunner(CiRunner):
    token: str
