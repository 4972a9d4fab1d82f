"""The steps by which Myelin carries out a merge that someone asked for earlier."""

from dataclasses import dataclass
from datetime import datetime

from commands.access import Streams, load_run_access
from commands.handlers import as_it_is, decides, decides_after
from commands.pulls.analysis import analyse, assess
from commands.pulls.building import Built, Order, build
from commands.pulls.landing import (
    Landing,
    as_analysed,
    land,
    plan_landing,
    require_right_to_merge,
)
from commands.pulls.queue import waiting_pulls
from commands.pulls.records import change_pull, find_pull, open_text, pull_name
from commands.restores import after_restore
from commands.session import Session
from commands.transaction import Transaction
from domain.access import Access
from domain.agents.authority import RunCredential
from domain.checks.model import CHECKS, checks_id
from domain.errors import Conflict, Forbidden
from domain.git.model import GIT, PackAdded
from domain.pulls.events import CandidateBuilt, MergeCancelled, PullQueued
from domain.pulls.merge_operations import (
    BUILD_CANDIDATE,
    FULFIL_WISH,
    GIVE_UP,
    MERGE_PULL,
    MERGE_PULLS,
    BuildCandidate,
    GiveUp,
    Step,
)
from domain.pulls.model import PullState
from domain.pulls.readiness import Analysis, Team, check_blockers, requirements_of
from domain.pulls.summary import Summary
from domain.repos.model import Repo
from domain.roles import Rank
from domain.sealed import ERASED_TEXT

# Stands for the gate that let an agent's merge into the queue, and was spent on that.
QUEUED = "queued"


class Overtaken(Conflict):
    """Something changed while a step was under way, so it is time to look again."""


@dataclass(frozen=True)
class Prepared:
    step: Step
    pull: Summary
    analysis: Analysis
    onto: str
    landing: Landing | None


async def wisher(
    streams: Streams, access: Access, repo: Repo, pull: Summary, now: datetime
) -> Access:
    """A wish is carried out with the rights that its maker has now."""
    assert pull.wish
    team = Team(access, repo)
    person = access.directory.person_behind(pull.wish.by)
    if pull.wish.run:
        credential = RunCredential(pull.wish.run, MERGE_PULL.name, gate=QUEUED)
        merger = await load_run_access(streams, access.organisation, credential, now)
    else:
        merger = access.as_person(access.directory.people[person])
    if not (team.holds(person, Rank.WRITER) and merger.may(MERGE_PULLS, repo)):
        raise Forbidden(f"{team.name(pull.wish.by)} may no longer merge here")
    require_right_to_merge(merger, repo, pull, await streams.load(GIT, repo.id))
    return merger


def _require_same_wish(pull: PullState, step: Step) -> None:
    if pull.summary.wish != step.wish:
        raise Overtaken("The wish has changed")


async def _analysed(session: Session, repo: Repo, step: Step) -> tuple[Summary, Analysis]:
    pull = await find_pull(session.snapshot, repo, step.number)
    _require_same_wish(pull, step)
    analysis = await analyse(session, repo, pull)
    if analysis.fork is None:
        raise Overtaken("The base was rewritten")
    return pull.summary, analysis


async def _build(
    session: Session, repo: Repo, pull: Summary, analysis: Analysis, onto: str
) -> Built:
    assert pull.wish
    message = await open_text(session, pull, pull.wish.message)
    if message == ERASED_TEXT:
        message = ""  # So the commit gets the usual one.
    order = Order(pull, analysis, onto, pull.wish.method, message, pull.wish.by)
    return await build(session, repo, order)


async def _prepare_fulfilment(session: Session, repo: Repo, step: Step) -> Prepared:
    pull, analysis = await _analysed(session, repo, step)
    wish, onto = step.wish, analysis.span.base_commit
    if not requirements_of(repo, pull.base).queue_minutes:
        built = await _build(session, repo, pull, analysis, onto)
    elif wish.candidate:
        built, onto = Built(wish.candidate.commit, None), wish.candidate.onto
    else:
        return Prepared(step, pull, analysis, onto, None)
    landing = await plan_landing(session, repo, analysis, built, wish.method, wish.delete_branch)
    return Prepared(step, pull, analysis, onto, landing)


@decides_after(FULFIL_WISH, _prepare_fulfilment, as_it_is)
async def fulfil(tx: Transaction, repo: Repo, prepared: Prepared) -> None:
    pull = await as_analysed(tx, repo, prepared.pull, prepared.analysis)
    _require_same_wish(pull, prepared.step)
    wish, landing = prepared.step.wish, prepared.landing
    merger = await wisher(tx, tx.access, repo, pull.summary, tx.now)
    assessment = await assess(tx, tx.access, repo, pull, prepared.analysis)
    has_queue = bool(assessment.needed.queue_minutes)

    if has_queue and wish.candidate and landing:
        checks = await tx.load(CHECKS, checks_id(repo.id, landing.built.commit))
        blockers = [*assessment.reviews, *check_blockers(assessment.needed.checks, checks)]
    else:
        blockers = assessment.awaited
    if blockers or prepared.onto != prepared.analysis.span.base_commit:
        raise Overtaken("It is no longer ready")
    if has_queue and not wish.queued_at:
        await change_pull(tx, repo, pull.summary.number, PullQueued())
    elif landing and (wish.candidate or not has_queue):
        await land(tx.acting_as(merger), repo, pull.summary, landing)
    else:
        raise Overtaken("The rules have changed")


async def _prepare_candidate(
    session: Session, repo: Repo, step: BuildCandidate
) -> tuple[BuildCandidate, Built]:
    return step, await _build(session, repo, *await _analysed(session, repo, step), step.onto)


@decides_after(BUILD_CANDIDATE, _prepare_candidate, as_it_is)
async def add_candidate(tx: Transaction, repo: Repo, made: tuple[BuildCandidate, Built]) -> None:
    step, built = made
    _require_same_wish(await find_pull(tx, repo, step.number), step)
    if built.pack:
        subject = tx.ref("git/pr", pull_name(repo, step.number))
        await tx.append(GIT, repo.id, subject, PackAdded(built.pack))
    await change_pull(tx, repo, step.number, CandidateBuilt(step.onto, built.commit))


@decides(GIVE_UP, present=as_it_is)
async def give_up(tx: Transaction, repo: Repo, step: GiveUp) -> None:
    _require_same_wish(await find_pull(tx, repo, step.number), step)
    await change_pull(tx, repo, step.number, MergeCancelled(step.reason))


@after_restore
async def call_off_merges(session: Session) -> None:
    """Each may have been carried out, or cancelled, since."""
    for repo in session.access.directory.repos:
        for pull, wish in await waiting_pulls(session, repo):
            why = "A restore from a backup interrupted it"
            await session.core.execute(
                session, GIVE_UP, GiveUp(repo.id, pull.summary.number, wish, why)
            )
