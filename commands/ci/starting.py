"""Starts, cancels, approves and repeats runs."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from commands.ci.announcing import settle_notices
from commands.ci.conductor import conducting
from commands.ci.records import find_run, run_name, setting_of
from commands.ci.viewing import show_by_id
from commands.ci.workflows import read_workflows
from commands.code.reading import reader_of
from commands.handlers import as_it_is, decides, decides_after
from commands.session import Session
from commands.timers import Firing, timer
from commands.transaction import Transaction
from domain.ci import planning
from domain.ci.contexts import run_contexts
from domain.ci.events import JobsPlanned, Origin, RunQueued, RunRetried
from domain.ci.inner_operations import SET_SCHEDULES, START_RUN, SetSchedules, StartRun
from domain.ci.operations import (
    APPROVE_RUN,
    CANCEL_RUN,
    DISPATCH,
    RERUN,
    Dispatch,
    NameRun,
    Rerun,
    RunAddress,
)
from domain.ci.runs import RUN
from domain.ci.schedules import SCHEDULES, SchedulesDue
from domain.ci.triggering import fill_inputs
from domain.errors import Conflict, Forbidden, Invalid, NotFound
from domain.events import numbered
from domain.git.model import GIT, CommitApproved
from domain.git.names import BRANCHES, TAGS
from domain.repos.model import Repo, require_unarchived
from domain.workflows.expressions import Scope
from domain.workflows.model import WorkflowError, names_of
from domain.workflows.parser import one_line
from domain.workflows.templates import render
from domain.workflows.triggers import next_time
from store.git.history import read_commits, resolve
from store.git.reader import Reader

MAX_ATTEMPTS = 50
MAX_MESSAGE_LENGTH = 4000


async def with_commit(reader: Reader, origin: Origin) -> Origin:
    commit = (await read_commits(reader, (origin.commit,)))[origin.commit]
    message = f"{commit.subject}\n\n{commit.body}".strip()[:MAX_MESSAGE_LENGTH]
    return replace(origin, message=message, author=one_line(commit.author))


@decides(START_RUN, present=as_it_is)
async def start_run(tx: Transaction, repo: Repo, request: StartRun) -> str:
    require_unarchived(repo)
    workflow, origin = request.workflow, request.origin
    if origin.commit in (await tx.load(GIT, repo.id)).unapproved and origin.event != "merge_group":
        origin = replace(origin, is_trusted=False)
    number = await tx.next_number(RUN, repo.id)
    setting = await setting_of(tx, tx.access, repo, origin)
    scope = Scope(run_contexts(workflow, origin, setting, number, attempt=1))
    title, group = origin.message.partition("\n")[0], None
    try:
        title = (render(workflow.run_name, scope).strip() if workflow.run_name else "") or title
        group = planning.group_of(workflow.concurrency, scope)
    except WorkflowError as error:
        workflow = replace(workflow, jobs=(), problem=error.problem)

    queued = RunQueued(
        repo=repo.id,
        number=number,
        repo_ref=tx.ref("git/repo", repo.name),
        source_ref=origin.source_ref,
        title=one_line(title) or workflow.name,
        origin=origin,
        workflow=workflow,
        group=group,
    )
    run_id = numbered(repo.id, number)
    tx.start(RUN, run_id, tx.ref("ci/run", run_name(repo, number)), queued)
    async with conducting(tx) as conductor:
        conductor.touch(run_id)
    return run_id


async def _prepare_dispatch(session: Session, repo: Repo, request: Dispatch) -> StartRun:
    reader = await reader_of(session, repo)
    revision = await resolve(reader, request.ref)
    if revision.kind not in ("branch", "tag"):
        raise Invalid("ref must be a branch or a tag")
    workflows = await read_workflows(reader, revision.commit)
    wanted = request.workflow.strip().lower()
    named = [each for each in workflows if wanted in names_of(each.name, each.file)]
    if not named:
        raise NotFound(f"{revision.name} has no workflow {request.workflow}")
    if len(named) > 1:
        raise Invalid(f"Name the workflow by its file: {', '.join(each.file for each in named)}")
    (workflow,) = named
    if workflow.problem:
        raise Invalid(str(workflow.problem))
    trigger = (workflow.triggers or {}).get("workflow_dispatch")
    if trigger is None:
        raise Invalid(f"{workflow.file} needs workflow_dispatch under `on` to be started by hand")
    ref = (BRANCHES if revision.kind == "branch" else TAGS) + revision.name
    origin = Origin("workflow_dispatch", ref, revision.commit, ref, session.access.actor)
    origin = replace(origin, inputs=fill_inputs(trigger, request.inputs))
    return StartRun(repo.id, await with_commit(reader, origin), workflow)


@decides_after(DISPATCH, _prepare_dispatch, show_by_id)
async def dispatch(tx: Transaction, repo: Repo, prepared: StartRun) -> str:
    return await start_run(tx, repo, prepared)


@decides(CANCEL_RUN, present=show_by_id)
async def cancel(tx: Transaction, address: RunAddress, _: NameRun) -> str:
    run = await find_run(tx, address)
    if run.summary.is_over:
        raise Conflict(f"The run has already ended: it {_past(run.summary.status)}")
    async with conducting(tx) as conductor:
        await conductor.cancel_run(run, f"{tx.access.person.name} cancelled it", by=tx)
    return run.id


def _past(status: str) -> str:
    return "was cancelled" if status == "cancelled" else status


@decides(RERUN, present=show_by_id)
async def rerun(tx: Transaction, address: RunAddress, request: Rerun) -> str:
    require_unarchived(address.repo)
    run = await find_run(tx, address)
    if not run.summary.is_over:
        raise Conflict("The run has not ended; wait for it, or cancel it")
    if run.workflow.problem:
        raise Conflict(f"Its workflow would fail again; push a fix for {run.workflow.problem}")
    if run.summary.attempt >= MAX_ATTEMPTS:
        raise Conflict(f"A run may have {MAX_ATTEMPTS} attempts")
    superseded, plans = planning.to_retry(run, request.failed)
    if not superseded:
        raise Conflict("None of its jobs failed")
    async with conducting(tx) as conductor:
        retried = RunRetried(*conductor.refs(run), tuple(job.number for job in superseded))
        run = await conductor.record(run, retried, by=tx)
        if plans:
            await conductor.record(run, JobsPlanned(tuple(plans)))
        await settle_notices(tx, run)
    return run.id


@decides(APPROVE_RUN, present=show_by_id)
async def approve(tx: Transaction, address: RunAddress, _: NameRun) -> str:
    run = await find_run(tx, address)
    if run.summary.is_trusted:
        return run.id
    async with conducting(tx) as conductor:
        # The fold knows whether the event was an agent's.
        if not (await conductor.approve(run, by=tx)).summary.is_trusted:
            raise Forbidden("Only a person can approve a run")
    commit = run.summary.origin.commit
    if commit in (await tx.load(GIT, address.repo.id)).unapproved:
        subject = tx.ref("git/commit", f"{address.repo.name}:{commit}")
        await tx.append(GIT, address.repo.id, subject, CommitApproved(commit))
    return run.id


@timer("ci-schedule")
async def schedule_timer(tx: Transaction, firing: Firing) -> None:
    """After an outage each schedule that was missed runs once."""
    if tx.access.directory.repos.find(firing.identity) is None:
        return
    known, since = await tx.load(SCHEDULES, firing.identity), firing.at - timedelta(seconds=1)
    now = max(tx.now, firing.at)
    times = {each: next_time(each.cron, since) for each in known.schedules}
    due = tuple(each for each, time in times.items() if time and time <= now)
    await tx.append(SCHEDULES, firing.identity, firing.subject, SchedulesDue(due, known.by))
    await set_schedule_timer(tx, firing.identity, firing.subject, now)


async def set_schedule_timer(tx: Transaction, repo_id: str, subject: str, after: datetime) -> None:
    schedules = (await tx.load(SCHEDULES, repo_id)).schedules
    if times := [time for each in schedules if (time := next_time(each.cron, after))]:
        await schedule_timer.set(tx, repo_id, subject, min(times))
    else:
        await schedule_timer.cancel(tx, repo_id)


@decides(SET_SCHEDULES, present=as_it_is)
async def set_schedules(tx: Transaction, repo: Repo, request: SetSchedules) -> bool:
    subject = tx.ref("git/repo", repo.name)
    await tx.append(SCHEDULES, repo.id, subject, request.schedules)
    await set_schedule_timer(tx, repo.id, subject, tx.now)
    return True
