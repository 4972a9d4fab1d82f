"""The runner's protocol: claiming a job, keeping its lease, and reporting on it."""

import time
from collections.abc import Awaitable, Callable
from datetime import timedelta

from commands.blobs import release
from commands.ci.conductor import conducting, job_deadline
from commands.ci.files import MAX_ARTIFACT_BYTES
from commands.ci.records import (
    claimed_job,
    lease_lost,
    leased_job,
    load_run,
    secrets_of,
    setting_of,
)
from commands.ci.runners import issue_ci_token
from commands.handlers import answers, as_it_is, decides, decides_after
from commands.session import Session
from commands.transaction import Transaction
from domain.access import Access
from domain.blobs import Blob
from domain.ci import runner_operations as protocol
from domain.ci.caches import MAX_ENTRY_BYTES
from domain.ci.contexts import job_contexts, matrix_contexts
from domain.ci.events import JobFinished, JobStarted, RunStarted, StepsReported
from domain.ci.logs import MAX_LOG_BYTES
from domain.ci.queue import QUEUE, RUNNERS, JobWithdrawn, oldest_for
from domain.ci.runner_operations import Assignment, Caller, Claimed, LeaseState, Limits, Waited
from domain.ci.runs import GRACE, RUN, JobState, Run, split_lease
from domain.ci.secrets import SECRETS, grants_for
from domain.errors import TooLarge
from domain.pulls.model import PULL
from domain.repos.model import Repo
from domain.sealed import Sealed
from domain.tokens.model import spell_token
from domain.workflows.templates import secrets_of_job


def lease_state(access: Access, run: Run, job: JobState) -> LeaseState:
    is_orphan = access.directory.repos.find(run.summary.repo_id) is None
    return LeaseState(is_cancelled=is_orphan or job.cancelled_at is not None)


async def _until(
    session: Session, seconds: float, test: Callable[[Session], Awaitable[bool]]
) -> bool:
    """Looks again, with the caller's rights checked anew, whenever a log has grown."""
    bell, deadline = session.stores.bell, time.monotonic() + seconds
    bell.keep_listening(session.stores.database)
    while True:
        ring = bell.next_ring()
        if await test(await session.core.refresh(session)):
            return True
        if not await bell.rings_within(ring, deadline - time.monotonic()):
            return False


@answers(protocol.WAIT_FOR_JOB)
async def wait_for_job(session: Session, caller: Caller, request: protocol.WaitForJob) -> Waited:
    runner = (await session.snapshot.load(RUNNERS))[caller.id]

    async def is_ready(now: Session) -> bool:
        return oldest_for(runner, await now.snapshot.load(QUEUE)) is not None

    return Waited(await _until(session, request.seconds, is_ready))


@answers(protocol.WATCH_LEASE)
async def watch_lease(session: Session, caller: Caller, request: protocol.WatchLease) -> LeaseState:
    async def is_cancelled(now: Session) -> bool:
        run, job = await leased_job(now.snapshot, caller, request.lease)
        return lease_state(now.access, run, job).is_cancelled

    return LeaseState(await _until(session, request.seconds, is_cancelled))


async def _present_claim(session: Session, lease: str | None) -> Claimed:
    if lease is None:
        return Claimed(None)
    run_id, number = split_lease(lease)
    run = await load_run(session.snapshot, run_id)
    job, repo = run.job(number), session.access.directory.repos.find(run.summary.repo_id)
    # A replay must not hand out secrets once the job is over.
    return Claimed(await _assignment(session, repo, run, job) if repo and not job.is_over else None)


async def _assignment(session: Session, repo: Repo, run: Run, job: JobState) -> Assignment:
    assert job.claim
    snapshot, definition = session.snapshot, run.workflow.job(job.plan.key)

    async def open_text(text: Sealed, pull_id: str) -> str:
        return await snapshot.open(text, PULL.stream(pull_id))

    setting = await setting_of(snapshot, session.access, repo, run.summary.origin, open_text)
    contexts = job_contexts(run, definition, setting._replace(base_url=session.base_url))
    known = await secrets_of(snapshot, repo) if job.claim.is_trusted else {}
    return Assignment(
        lease=run.lease(job),
        lease_seconds=job.claim.lease_seconds,
        name=job.plan.name,
        job=definition,
        workflow_env=run.workflow.env,
        contexts=contexts | matrix_contexts(job.plan),
        secrets={
            name: await snapshot.open(known[name].value, SECRETS.stream(known[name].stream_id))
            for name in secrets_of_job(definition, run.workflow.env, known)
        },
        token=spell_token(session.org, session.command_secret),
        clone_url=f"{session.base_url}/git/{session.access.organisation.name}/{repo.name}.git",
        limits=Limits(job.plan.seconds, MAX_LOG_BYTES, MAX_ARTIFACT_BYTES, MAX_ENTRY_BYTES),
    )


@decides(protocol.CLAIM_JOB, present=_present_claim)
async def claim(tx: Transaction, caller: Caller, request: protocol.ClaimJob) -> str | None:
    runner = (await tx.load(RUNNERS))[caller.id]
    lease = oldest_for(runner, await tx.load(QUEUE))
    if lease is None:
        return None
    run_id, number = split_lease(lease)
    run = await load_run(tx, run_id)
    summary, plan = run.summary, run.job(number).plan
    async with conducting(tx) as conductor:
        if tx.access.directory.repos.find(summary.repo_id) is None:
            await conductor.cancel_run(run, "Its repository was deleted")
            return None
        grants = grants_for(run.workflow.job(plan.key).permissions, summary.is_trusted)
        expiry = tx.now + timedelta(seconds=plan.seconds) + GRACE
        token = issue_ci_token(tx, "job", grants, summary.repo_id, expiry)
        await tx.append(QUEUE, "", run.subject, JobWithdrawn(lease))
        if summary.started_at is None:
            await conductor.record(run, RunStarted(*conductor.refs(run)))
        seconds = request.lease_seconds
        started = JobStarted(number, runner.id, runner.name, token, seconds, summary.is_trusted)
        run = await conductor.record(run, started)
        await _extend(tx, run, run.job(number))
    return lease


async def _extend(tx: Transaction, run: Run, job: JobState) -> None:
    assert job.claim
    until = min(tx.now + timedelta(seconds=job.claim.lease_seconds), job.deadline)
    await job_deadline.set(tx, run.lease(job), run.subject, until)


@decides(protocol.RENEW_LEASE, present=as_it_is)
async def renew(tx: Transaction, caller: Caller, request: protocol.NameLease) -> LeaseState:
    run, job = await leased_job(tx, caller, request.lease)
    await _extend(tx, run, job)
    return lease_state(tx.access, run, job)


@decides(protocol.REPORT_STEPS, present=as_it_is)
async def report_steps(
    tx: Transaction, caller: Caller, request: protocol.ReportSteps
) -> LeaseState:
    run, job = await leased_job(tx, caller, request.lease)
    ended = {step.number for step in job.steps if step.status != "running"}
    # A repeated report may arrive after a later one.
    steps = tuple(s for s in request.steps if s.status != "running" or s.number not in ended)
    await tx.append(RUN, run.id, run.subject, StepsReported(job.number, steps, request.sandbox))
    return lease_state(tx.access, run, job)


Finishing = tuple[protocol.FinishJob, Blob | None]


async def _store_summary(
    session: Session, caller: Caller, request: protocol.FinishJob
) -> Finishing:
    if sum(map(len, (*request.outputs, *request.outputs.values()))) > protocol.MAX_OUTPUTS_LENGTH:
        raise TooLarge(f"A job's outputs may have {protocol.MAX_OUTPUTS_LENGTH:,} characters")
    claimed = await claimed_job(session.snapshot, caller, request.lease)
    if not request.summary or claimed is None or claimed[1].is_over:
        return request, None
    return request, await session.stores.blobs.put_small(session.org, request.summary.encode())


async def _present_finish(_: Session, is_accepted: bool) -> LeaseState:
    if not is_accepted:
        raise lease_lost()
    return LeaseState(is_cancelled=False)


@decides_after(protocol.FINISH_JOB, _store_summary, _present_finish)
async def finish(tx: Transaction, caller: Caller, finishing: Finishing) -> bool:
    request, summary = finishing
    claimed = await claimed_job(tx, caller, request.lease)
    if claimed is None:
        raise lease_lost()
    run, job = claimed
    if job.is_over:
        # No refusal, which would take the release back.
        await release(tx, run.subject, filter(None, [summary]))
        return job.ending is not None and job.ending.is_reported and job.status == request.result
    ending = JobFinished(
        job=job.number,
        result=request.result,
        reason=request.reason,
        is_reported=True,
        has_problem=request.has_problem,
        outputs=request.outputs,
        annotations=request.annotations,
        summary=summary,
    )
    async with conducting(tx) as conductor:
        await conductor.finish_job(run, job, ending)
    return True
