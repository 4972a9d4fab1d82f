"""Moves runs along, inside whichever command changed them, until nothing more follows.

So no state of a run ever waits for a background task, and a crash leaves none half done.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

from commands.ci import announcing
from commands.ci.records import as_ci, load_run, run_name, secrets_of, setting_of
from commands.ci.retention import keep_output
from commands.credentials import revoke
from commands.timers import Firing, timer
from commands.transaction import Transaction
from domain.ci import events, planning
from domain.ci.events import Group, JobFinished, RunEvent
from domain.ci.queue import (
    DEFAULT_LABELS,
    GROUP,
    QUEUE,
    RUNNERS,
    GroupChanged,
    JobOffered,
    JobWithdrawn,
    Member,
    covers,
)
from domain.ci.reports import Result
from domain.ci.runs import RUN, JobState, Run, split_lease
from domain.git.model import GIT
from domain.pulls.model import PULL
from domain.repos.model import Repo
from domain.sealed import Sealed
from domain.tokens.model import TOKEN
from domain.workflows.templates import secrets_of_job

QUEUE_HOURS = 24

_ENDINGS: dict[Result, type[events.RunSucceeded | events.RunFailed | events.RunCancelled]] = {
    "succeeded": events.RunSucceeded,
    "failed": events.RunFailed,
    "cancelled": events.RunCancelled,
}
_DISPLACED = "A newer run took its place in its concurrency group"


class Conductor:
    def __init__(self, tx: Transaction) -> None:
        # What follows from a command is CI's doing, whoever gave the command.
        self._tx = as_ci(tx)
        self._due: dict[str, None] = {}

    def touch(self, run_id: str) -> None:
        self._due[run_id] = None

    async def settle(self) -> None:
        while self._due:
            run_id = next(iter(self._due))
            del self._due[run_id]
            await self._advance(run_id)

    async def record(self, run: Run, *happened: RunEvent, by: Transaction | None = None) -> Run:
        repo, tx = self._repo_of(run), by or self._tx
        subject = tx.ref("ci/run", run_name(repo, run.summary.number)) if repo else run.subject
        after = await tx.append(RUN, run.id, subject, *happened)
        assert after is not None
        self.touch(run.id)
        return after

    def refs(self, run: Run) -> tuple[str, str]:
        """The `repo_ref` and `source_ref` that each of a run's own events carries."""
        repo = self._repo_of(run)
        repo_ref = self._tx.ref("git/repo", repo.name) if repo else run.repo_ref
        return repo_ref, run.summary.origin.source_ref

    async def finish_job(self, run: Run, job: JobState, ending: JobFinished) -> Run:
        tx, lease = self._tx, run.lease(job)
        if job.status == "queued":
            await tx.append(QUEUE, "", run.subject, JobWithdrawn(lease))
        if job.claim and (token := await tx.load(TOKEN, job.claim.token)):
            await revoke(tx, token)
        await job_deadline.cancel(tx, lease)
        await self._leave(run, job.plan.group, Member(run.id, job.number))
        return await self.record(run, ending)

    async def cancel_run(self, run: Run, reason: str, by: Transaction | None = None) -> None:
        run = await self.record(run, events.CancelAsked(*self.refs(run), reason), by=by)
        for job in run.current:
            await self._cancel_job(run, job, reason)

    async def abort(self, run: Run, reason: str) -> None:
        """As a cancellation, but it waits for no runner and starts no job that has `always()`."""
        if run.summary.is_over:
            return
        await self.record(run, events.CancelAsked(*self.refs(run), reason))
        for job in run.current:
            if not job.is_over:
                await self.finish_job(run, job, JobFinished(job.number, "cancelled", reason))
        await self._plan(await load_run(self._tx, run.id), None)

    async def approve(self, run: Run, by: Transaction) -> Run:
        run = await self.record(run, events.RunApproved(*self.refs(run)), by=by)
        # From now on it queues with the trusted runs.
        await self._leave(run, run.group, Member(run.id), only_unapproved=True)
        await announcing.settle_notices(self._tx, run)
        return run

    async def _cancel_job(self, run: Run, job: JobState, reason: str) -> None:
        if job.status == "running" and not job.cancelled_at:
            await self.record(run, events.JobCancelAsked(job.number, reason))
        elif job.status in ("waiting", "queued"):
            await self.finish_job(run, job, JobFinished(job.number, "cancelled", reason))

    async def _advance(self, run_id: str) -> None:
        run = await load_run(self._tx, run_id)
        repo = self._repo_of(run)
        if run.summary.is_over:
            return None
        if repo is None and run.cancel_reason is None:
            return await self.cancel_run(run, "Its repository was deleted")
        may_start = repo is not None and await self._holds(run, run.group, Member(run.id))
        if may_start or run.cancel_reason:
            run = await self._plan(run, repo if may_start else None)
        for siblings in run.by_key().values():
            for job in planning.doomed(siblings):
                await self._cancel_job(run, job, "Another job of its matrix failed")
        if repo and may_start:
            await self._release(run_id, repo)
        run = await load_run(self._tx, run_id)
        if result := planning.result_of_run(run):
            run = await self._conclude(run, result)
        # Otherwise it has another turn coming, and its checks need not show each step between.
        if repo and (result or run_id not in self._due):
            await announcing.report_checks(self._tx, repo, run)
        return None

    async def _plan(self, run: Run, repo: Repo | None) -> Run:
        """Without a repository, whatever is left is cancelled."""

        async def open_text(text: Sealed, pull_id: str) -> str:
            return await self._tx.open(text, PULL, pull_id)

        while job := planning.next_to_plan(run):
            if repo is None:
                plans = [planning.unstarted(job, "cancelled")]
            else:
                tx, origin = self._tx, run.summary.origin
                setting = await setting_of(tx, tx.access, repo, origin, open_text)
                plans = planning.plan_job(run, job, setting)
            run = await self.record(run, events.JobsPlanned(tuple(plans)))
        return run

    async def _release(self, run_id: str, repo: Repo) -> None:
        for key, siblings in (await load_run(self._tx, run_id)).by_key().items():
            busy = sum(job.status in ("queued", "running") for job in siblings)
            for number in (job.number for job in siblings if job.status == "waiting"):
                # Joining a group may have cancelled any other job of this very run.
                run = await load_run(self._tx, run_id)
                job = run.job(number)
                if busy >= (job.plan.max_parallel or len(siblings)) or job.status != "waiting":
                    continue
                if await self._needs_approval(run, repo, key):
                    break
                if await self._holds(run, job.plan.group, Member(run_id, number)):
                    await self._offer(run, job)
                    busy += 1

    async def _needs_approval(self, run: Run, repo: Repo, key: str) -> bool:
        if run.summary.is_trusted:
            return False
        known = await secrets_of(self._tx, repo)
        has_secrets = secrets_of_job(run.workflow.job(key), run.workflow.env, known)
        if not (has_secrets or await self._could_leak(run, repo)):
            return False
        if not run.summary.awaits_approval:
            await self.record(run, events.RunHeld(*self.refs(run)))
            await announcing.ask_for_approval(self._tx, repo, run)
        return True

    async def _could_leak(self, run: Run, repo: Repo) -> bool:
        """A job reaches the internet, so an agent's code could send out all that it is given."""
        origin, git = run.summary.origin, await self._tx.load(GIT, repo.id)
        # An agent gets nothing merged, or onto the default branch, without a person's approval.
        is_default = origin.ref == git.default_ref or origin.commit == git.refs.get(
            git.default_ref or ""
        )
        # A pull request's text is for its project, even where the code is public.
        is_private = repo.visibility != "public" or origin.pull is not None
        return is_private and not (is_default or origin.is_merged)

    async def _offer(self, run: Run, job: JobState) -> None:
        tx, labels, lease = self._tx, job.plan.labels, run.lease(job)
        # The built-in runner joins an organisation only once that has a job.
        offered = {DEFAULT_LABELS, *(runner.labels for runner in await tx.load(RUNNERS))}
        if not any(covers(each, labels) for each in offered):
            definition = run.workflow.job(job.plan.key)
            place = (definition.runs_on or definition).place
            reason = f"{place}: No runner has the labels {', '.join(labels)}"
            await self.finish_job(run, job, JobFinished(job.number, "failed", reason))
            return
        await self.record(run, events.JobQueued(job.number))
        await tx.append(QUEUE, "", run.subject, JobOffered(lease, labels))
        job_deadline.start(tx, lease, run.subject, tx.now + timedelta(hours=QUEUE_HOURS))

    async def _conclude(self, run: Run, result: Result) -> Run:
        summary, origin = run.summary, run.summary.origin
        facts = (result, origin.commit, summary.workflow, origin.event, summary.attempt)
        repo_ref, source_ref = self.refs(run)
        for kind in (_ENDINGS[result], events.RunResult):
            run = await self.record(run, kind(repo_ref, source_ref, *facts))
        await self._leave(run, run.group, Member(run.id))
        await keep_output(self._tx, run)
        await announcing.settle_notices(self._tx, run)
        if result == "failed" and (repo := self._repo_of(run)):
            await announcing.tell_of_failure(self._tx, repo, run)
        return run

    async def _holds(self, run: Run, group: Group | None, member: Member) -> bool:
        """Whether it is the member's turn. If it has not yet joined the group, it does."""
        if group is None:
            return True
        identity = _group_id(run, group, run.summary.is_trusted)
        before = await self._tx.load(GROUP, identity)
        if member in (before.holder, before.waiter) or (member.job is None and run.cancel_reason):
            return member == before.holder
        joined = GroupChanged(before.holder, member) if before.holder else GroupChanged(member)
        await self._tx.append(GROUP, identity, run.subject, joined)
        in_progress = before.holder if group.cancels_in_progress else None
        for displaced in filter(None, (before.waiter, in_progress)):
            other = await load_run(self._tx, displaced.run)
            if displaced.job:
                await self._cancel_job(other, other.job(displaced.job), _DISPLACED)
            elif other.cancel_reason is None:
                await self.cancel_run(other, _DISPLACED)
        return (await self._tx.load(GROUP, identity)).holder == member

    async def _leave(
        self, run: Run, group: Group | None, member: Member, only_unapproved: bool = False
    ) -> None:
        if group is None:
            return
        for is_trusted in (False,) if only_unapproved else (False, True):
            identity = _group_id(run, group, is_trusted)
            before = await self._tx.load(GROUP, identity)
            if member in (before.holder, before.waiter):
                remaining = before.waiter if member == before.holder else before.holder
                await self._tx.append(GROUP, identity, run.subject, GroupChanged(remaining))
                if remaining:
                    self.touch(remaining.run)

    def _repo_of(self, run: Run) -> Repo | None:
        return self._tx.access.directory.repos.find(run.summary.repo_id)


def _group_id(run: Run, group: Group, is_trusted: bool) -> str:
    """Unapproved changes queue apart, so that none can cancel or hold up a deployment."""
    return f"{run.summary.repo_id}/{group.id}{'' if is_trusted else '/unapproved'}"


@asynccontextmanager
async def conducting(tx: Transaction) -> AsyncIterator[Conductor]:
    conductor = Conductor(tx)
    yield conductor
    await conductor.settle()


@timer("ci-job")
async def job_deadline(tx: Transaction, firing: Firing) -> None:
    """The end of a job's time in the queue, and then of its lease."""
    run_id, number = split_lease(firing.identity)
    run = await load_run(tx, run_id)
    job = run.job(number)
    if job.claim is None:
        ending = JobFinished(number, "failed", f"No runner took it within {QUEUE_HOURS} hours")
    elif job.cancelled_at:
        ending = JobFinished(number, "cancelled")
    elif firing.at >= job.deadline:
        reason = f"It ran past its limit of {job.plan.seconds / 60:g} min"
        ending = JobFinished(number, "failed", reason)
    else:
        reason = f"The runner {job.claim.runner_name} stopped answering"
        ending = JobFinished(number, "failed", reason)
    async with conducting(tx) as conductor:
        await conductor.finish_job(run, job, ending)
