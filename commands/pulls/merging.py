"""A person's request to merge: at once, when ready, or through the queue."""

from dataclasses import dataclass

from commands.handlers import decides, decides_after, one_per_repo
from commands.pulls.analysis import Assessment, analyse, assess, conflict_blockers, find_conflicts
from commands.pulls.building import Order, Unmergeable, build
from commands.pulls.landing import (
    Landing,
    as_analysed,
    land,
    plan_landing,
    require_right_to_merge,
)
from commands.pulls.records import change_pull, find_pull, seal_text, show
from commands.session import Session
from commands.transaction import Transaction
from domain.errors import Conflict, Outdated
from domain.git.model import GIT
from domain.pulls import model
from domain.pulls.events import MergeRequested, PullEvent, PullQueued
from domain.pulls.merge_operations import CANCEL_MERGE, MERGE_PULL, MergePull
from domain.pulls.operations import NamePull
from domain.pulls.readiness import Analysis, Blocker, explain
from domain.pulls.summary import Summary
from domain.repos.model import Repo


@dataclass(frozen=True)
class Plan:
    request: MergePull
    pull: Summary
    analysis: Analysis
    # None when it is to wait, in the queue or until it is ready.
    landing: Landing | None = None
    has_conflicts: bool = False


def blocked(pull: Summary, blockers: list[Blocker]) -> Conflict:
    return Conflict(f"#{pull.number} cannot be merged yet. {explain(blockers)}.")


def _blockers(assessment: Assessment, request: MergePull) -> list[Blocker]:
    return assessment.awaited if request.when_ready else assessment.blockers


async def mergeable_version(session: Session, repo: Repo, request: MergePull) -> model.PullState:
    """The pull request, if the caller may merge it and it is still what they saw."""
    pull = await find_pull(session.snapshot, repo, request.number)
    summary = pull.summary
    require_right_to_merge(session.access, repo, summary, await session.snapshot.load(GIT, repo.id))
    if pull.version(request.version, request.commit) != pull.versions[-1]:
        raise Conflict(f"#{summary.number} has changed since that version; look at it again")
    return pull


async def _prepare(session: Session, repo: Repo, request: MergePull) -> Plan:
    pull = await mergeable_version(session, repo, request)
    summary = pull.summary
    analysis = await analyse(session, repo, pull)
    assessment = await assess(session.snapshot, session.access, repo, pull, analysis)
    blockers = _blockers(assessment, request)
    if blockers or assessment.needed.queue_minutes or request.when_ready:
        conflicts = conflict_blockers(pull, await find_conflicts(session, repo, analysis))
        if (blockers or conflicts) and not request.when_ready:
            raise blocked(summary, [*conflicts, *blockers])
        if blockers or conflicts or assessment.needed.queue_minutes:
            return Plan(request, summary, analysis, has_conflicts=bool(conflicts))

    onto, merger = analysis.span.base_commit, session.access.actor
    try:
        order = Order(summary, analysis, onto, request.method, request.message, merger)
        built = await build(session, repo, order)
    except Unmergeable as cause:
        raise Conflict(f"#{summary.number} cannot be merged. {cause}.") from None
    landing = await plan_landing(
        session, repo, analysis, built, request.method, request.delete_branch
    )
    return Plan(request, summary, analysis, landing)


@decides_after(MERGE_PULL, _prepare, show, turn=one_per_repo)
async def merge(tx: Transaction, repo: Repo, plan: Plan) -> Summary:
    request, pull = plan.request, await as_analysed(tx, repo, plan.pull, plan.analysis)
    summary = pull.summary
    require_right_to_merge(tx.access, repo, summary, await tx.load(GIT, repo.id))
    assessment = await assess(tx, tx.access, repo, pull, plan.analysis)
    blockers, has_queue = _blockers(assessment, request), bool(assessment.needed.queue_minutes)
    if blockers and not request.when_ready:
        raise blocked(summary, blockers)
    if not (blockers or has_queue or plan.has_conflicts):
        if plan.landing is None:
            raise Outdated(f"The rules for {summary.base} keep changing; try again")
        return await land(tx, repo, summary, plan.landing)

    if summary.wish and summary.wish.queued_at:
        raise Conflict(f"#{summary.number} is in the merge queue already")
    message = seal_text(tx, repo, summary.number, request.message)
    run = tx.access.authority.run.id if tx.access.authority else None
    changes: list[PullEvent] = [MergeRequested(request.method, message, request.delete_branch, run)]
    if has_queue and not (blockers or plan.has_conflicts):
        changes.append(PullQueued())
    return (await change_pull(tx, repo, summary.number, *changes)).summary


@decides(CANCEL_MERGE, present=show)
async def cancel(tx: Transaction, repo: Repo, request: NamePull) -> Summary:
    pull = (await find_pull(tx, repo, request.number)).summary
    model.require_open(pull)
    return (await change_pull(tx, repo, pull.number, *model.cancel_merge(pull, ""))).summary
