"""Runs. Each has a stream, numbered in its repository, that holds the jobs of all its attempts."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from domain.ci import events
from domain.ci.events import Artifact, Group, JobFinished, JobResult, JobStarted, Plan, RunEvent
from domain.ci.reports import StepReport
from domain.ci.runner_operations import CANCEL_GRACE_SECONDS
from domain.ci.summary import Summary, summarise
from domain.events import Record, StreamKind
from domain.workflows.model import Workflow

# A waiting job is kept back by `max-parallel`, its concurrency group or the need for approval.
JobStatus = Literal["waiting", "queued", "running", JobResult]

GRACE = timedelta(seconds=CANCEL_GRACE_SECONDS)


class JobState(Struct, frozen=True):
    # From 1, and never used again in its run.
    number: int
    attempt: int
    plan: Plan
    status: JobStatus = "waiting"
    reason: str = ""
    is_superseded: bool = False
    claim: JobStarted | None = None
    sandbox: str | None = None
    steps: tuple[StepReport, ...] = ()
    ending: JobFinished | None = None
    started_at: datetime | None = None
    cancelled_at: datetime | None = None
    finished_at: datetime | None = None

    @property
    def is_over(self) -> bool:
        return self.finished_at is not None

    @property
    def conclusion(self) -> JobStatus:
        """`continue-on-error` excuses only a job that did run, and as it was written."""
        has_run = self.claim and not (self.ending and self.ending.has_problem)
        is_excused = self.status == "failed" and self.plan.may_fail and has_run
        return "succeeded" if is_excused else self.status

    @property
    def deadline(self) -> datetime:
        """No renewal takes a running job's lease past it."""
        assert self.started_at
        limit = self.started_at + timedelta(seconds=self.plan.seconds)
        return min(limit, self.cancelled_at or limit) + GRACE


class Run(Struct, frozen=True):
    summary: Summary
    workflow: Workflow
    group: Group | None
    # As they were when it began, for events that come after its repository has gone.
    subject: str
    repo_ref: str
    jobs: tuple[JobState, ...] = ()
    artifacts: dict[str, Artifact] = {}
    cancel_reason: str | None = None
    # The jobs up to this number have lost their logs and summaries to age.
    expired_through: int = 0

    @property
    def id(self) -> str:
        return self.summary.stream_id

    @property
    def current(self) -> list[JobState]:
        return [job for job in self.jobs if not job.is_superseded]

    def by_key(self) -> dict[str, list[JobState]]:
        """The current jobs of those of the workflow's that have been planned."""
        found: dict[str, list[JobState]] = {}
        for job in self.current:
            found.setdefault(job.plan.key, []).append(job)
        return found

    def job(self, number: int) -> JobState:
        return self.jobs[number - 1]

    def lease(self, job: JobState) -> str:
        """Also the id of the job's log and of its timer."""
        return f"{self.id}/{job.number}"


def split_lease(lease: str) -> tuple[str, int]:
    """The id of the run's stream, and the job's number."""
    run_id, _, number = lease.rpartition("/")
    return run_id, int(number) if number.isdecimal() else 0


def evolve(run: Run | None, event: RunEvent, record: Record) -> Run:
    summary = summarise(run.summary if run else None, event, record)
    if isinstance(event, events.RunQueued):
        return Run(summary, event.workflow, event.group, record.subject, event.repo_ref)
    assert run is not None
    run = replace(run, summary=summary, jobs=_jobs(run, event, record))
    match event:
        case events.CancelAsked():
            return replace(run, cancel_reason=event.reason)
        case events.RunRetried():
            return replace(run, cancel_reason=None)
        case events.OutputExpired():
            return replace(run, expired_through=len(run.jobs))
        case events.ArtifactAdded(artifact):
            return replace(run, artifacts=run.artifacts | {artifact.name: artifact})
        case events.ArtifactRemoved(name):
            return replace(run, artifacts={n: a for n, a in run.artifacts.items() if n != name})
    return run


def _jobs(run: Run, event: RunEvent, record: Record) -> tuple[JobState, ...]:
    match event:
        case events.JobsPlanned(plans):
            numbered = enumerate(plans, len(run.jobs) + 1)
            return (*run.jobs, *(_planned(run, *each, record.at) for each in numbered))
        case events.RunRetried():
            gone = set(event.superseded)
            return tuple(
                replace(j, is_superseded=True) if j.number in gone else j for j in run.jobs
            )
        case events.JobQueued(number):
            job = replace(run.job(number), status="queued")
        case events.JobStarted(number):
            job = replace(run.job(number), status="running", claim=event, started_at=record.at)
        case events.StepsReported(number, reports, sandbox):
            job = run.job(number)
            steps = {step.number: step for step in (*job.steps, *reports)}
            ordered = tuple(steps[each] for each in sorted(steps))
            job = replace(job, steps=ordered, sandbox=sandbox or job.sandbox)
        case events.JobCancelAsked(number, reason):
            job = replace(run.job(number), cancelled_at=record.at, reason=reason)
        case events.JobFinished(number):
            job = _finished(run.job(number), event, record.at)
        case _:
            return run.jobs
    return (*run.jobs[: number - 1], job, *run.jobs[number:])


def _planned(run: Run, number: int, plan: Plan, at: datetime) -> JobState:
    job = JobState(number, run.summary.attempt, plan, reason=plan.reason)
    return replace(job, status=plan.result, finished_at=at) if plan.result else job


def _finished(job: JobState, ending: JobFinished, at: datetime) -> JobState:
    cut_short = "cancelled" if ending.result == "cancelled" else "failed"
    steps = tuple(
        replace(step, status=cut_short, finished_at=at) if step.status == "running" else step
        for step in job.steps
    )
    reason = ending.reason or (job.reason if ending.result == "cancelled" else "")
    return replace(
        job, status=ending.result, reason=reason, steps=steps, ending=ending, finished_at=at
    )


RUN = StreamKind[Run | None]("ci-run", RunEvent, None, evolve)
