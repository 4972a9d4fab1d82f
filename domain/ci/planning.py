"""Turns a workflow's job into a run's jobs, and their results into the run's."""

from hashlib import sha256

import msgspec
from msgspec.structs import replace

from domain.ci.contexts import (
    Contexts,
    Setting,
    ancestors,
    condition_scope,
    job_contexts,
    matrix_contexts,
)
from domain.ci.events import Group, JobResult, Plan
from domain.ci.reports import Result
from domain.ci.runs import JobState, Run
from domain.workflows.expressions import Scope
from domain.workflows.matrix import describe, expand
from domain.workflows.model import Concurrency, Job, WorkflowError
from domain.workflows.parser import one_line
from domain.workflows.templates import amount, evaluate_data, holds, is_on, render
from domain.workflows.values import to_text

DEFAULT_MINUTES = 360
MAX_MINUTES = 24 * 60
MAX_JOBS = 1000
_MAX_COMBINATION_BYTES = 8 << 10
_MAX_LABELS = 20
_OTHER_SYSTEMS = ("windows", "macos")


def next_to_plan(run: Run) -> Job | None:
    planned = run.by_key()
    over = {key for key, jobs in planned.items() if all(job.is_over for job in jobs)}
    due = (job for job in run.workflow.jobs if job.id not in planned)
    return next((job for job in due if over.issuperset(job.needs)), None)


def plain_name(job: Job) -> str:
    """What it is called before its matrix is known."""
    is_fixed = job.name and "${{" not in job.name.value
    return (one_line(job.name.value) if job.name and is_fixed else "") or job.id


def unstarted(job: Job, result: JobResult, reason: str = "") -> Plan:
    return Plan(job.id, plain_name(job), result=result, reason=reason)


def plan_job(run: Run, job: Job, setting: Setting) -> list[Plan]:
    try:
        if not holds(job.condition, condition_scope(run, job, setting)):
            is_cancelled = run.cancel_reason is not None
            return [unstarted(job, "cancelled" if is_cancelled else "skipped")]
        if job.unsupported:
            return [unstarted(job, "failed", "\n".join(map(str, job.unsupported[:20])))]
        contexts = job_contexts(run, job, setting._replace(pull_title=None, pull_body=""))
        plans = plan_matrix(job, contexts)
        if len(run.current) + len(plans) > MAX_JOBS:
            raise WorkflowError(job.place, f"A run may have {MAX_JOBS:,} jobs")
        if job.concurrency and run.group and any(_shares(run.group, plan) for plan in plans):
            reason = (
                "A job cannot be in its workflow's concurrency group, or it would wait for ever"
            )
            raise WorkflowError(job.concurrency.group.place, reason)
        return plans
    except WorkflowError as error:
        return [unstarted(job, "failed", str(error))]


def _shares(group: Group, plan: Plan) -> bool:
    return plan.group is not None and plan.group.id == group.id


def plan_matrix(job: Job, contexts: Contexts) -> list[Plan]:
    scope, strategy = Scope(contexts), job.strategy
    combinations = expand(strategy.matrix, scope)
    if any(len(msgspec.json.encode(each)) > _MAX_COMBINATION_BYTES for each in combinations):
        raise WorkflowError(job.place, "The values of one job of a matrix may take 8 KiB")
    parallel = amount(strategy.max_parallel, scope)
    shared = Plan(
        key=job.id,
        name=plain_name(job),
        total=len(combinations),
        fail_fast=is_on(strategy.fail_fast, scope, default=True),
        max_parallel=max(1, int(min(parallel, MAX_JOBS))) if parallel else None,
    )
    plans = (replace(shared, matrix=each, index=index) for index, each in enumerate(combinations))
    return [_complete(job, plan, Scope(contexts | matrix_contexts(plan))) for plan in plans]


def _complete(job: Job, plan: Plan, scope: Scope) -> Plan:
    name = one_line(render(job.name, scope)) if job.name else ""
    if not name or name == plan.name:
        name = one_line(f"{plan.name} ({describe(plan.matrix)})") if plan.matrix else plan.name
    try:
        minutes = amount(job.timeout_minutes, scope) or DEFAULT_MINUTES
        return replace(
            plan,
            name=name,
            labels=_labels(job, scope),
            seconds=60 * min(minutes, MAX_MINUTES),
            may_fail=is_on(job.continue_on_error, scope),
            group=group_of(job.concurrency, scope),
        )
    except WorkflowError as error:
        # The rest of the matrix can still tell something, so this one does not stop it.
        return replace(plan, name=name, result="failed", reason=str(error))


def _labels(job: Job, scope: Scope) -> tuple[str, ...]:
    assert job.runs_on
    place, wanted = job.runs_on.place, evaluate_data(job.runs_on, scope)
    if isinstance(wanted, dict):
        if "group" in wanted:
            raise WorkflowError(place, "Groups of runners are not supported; use labels")
        wanted = wanted.get("labels")
    listed = wanted if isinstance(wanted, list) else [wanted]
    labels = tuple(one_line(to_text(label), 100).lower() for label in listed)
    if not 0 < len(labels) <= _MAX_LABELS or not all(labels):
        raise WorkflowError(place, f"runs-on must give 1 to {_MAX_LABELS} labels")
    for label in labels:
        if label.startswith(_OTHER_SYSTEMS):
            raise WorkflowError(place, f"{label} is not supported: jobs run on Linux")
    return labels


def group_of(concurrency: Concurrency | None, scope: Scope) -> Group | None:
    if concurrency is None:
        return None
    name = render(concurrency.group, scope).strip().lower()
    if not name:
        raise WorkflowError(concurrency.group.place, "The concurrency group's name is empty")
    identity = sha256(name.encode()).hexdigest()[:32]
    return Group(identity, is_on(concurrency.cancel_in_progress, scope))


def doomed(siblings: list[JobState]) -> list[JobState]:
    """Those of one matrix that `fail-fast` stops."""
    if any(job.conclusion == "failed" and job.plan.fail_fast and job.claim for job in siblings):
        return [job for job in siblings if not job.is_over and not job.cancelled_at]
    return []


def result_of_run(run: Run) -> Result | None:
    """None while any job is still to end."""
    if len(run.by_key()) < len(run.workflow.jobs) or not all(j.is_over for j in run.current):
        return None
    conclusions = {job.conclusion for job in run.current}
    if run.workflow.problem or ("failed" in conclusions and run.cancel_reason is None):
        return "failed"
    return "cancelled" if run.cancel_reason or "cancelled" in conclusions else "succeeded"


def to_retry(run: Run, only_failed: bool) -> tuple[list[JobState], list[Plan]]:
    """The jobs that a new attempt supersedes, and the plans of theirs that it takes as they are."""
    if not only_failed:
        return run.current, []
    planned = run.by_key()
    failed = {
        key: bad
        for key, jobs in planned.items()
        if (bad := [job for job in jobs if job.conclusion in ("failed", "cancelled")])
    }
    superseded, plans = [], []
    for job in run.workflow.jobs:
        bad = failed.get(job.id, [])
        was_unplanned = len(planned[job.id]) == 1 and any(each.plan.result for each in bad)
        if was_unplanned or not ancestors(run.workflow, job).isdisjoint(failed):
            superseded += planned[job.id]
        else:
            superseded += bad
            plans += [each.plan for each in bad]
    return superseded, plans
