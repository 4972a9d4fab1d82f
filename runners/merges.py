"""Carries out merges that wait: until they are ready, or in a merge queue.

All of its state is in the log, so a restart goes on where it was. Each step is a command that
checks everything again, so the worst that an outdated look can cause is a refusal.
"""

from datetime import UTC, datetime, timedelta
from functools import partial

from commands.core import Core
from commands.pulls.analysis import analyse, assess, find_conflicts
from commands.pulls.building import Unmergeable
from commands.pulls.queue import candidate_blockers, waiting_pulls
from commands.pulls.wishes import wisher
from commands.session import Session
from domain.errors import Conflict, Refusal
from domain.pulls.index import OPEN_PULLS
from domain.pulls.merge_operations import (
    BUILD_CANDIDATE,
    FULFIL_WISH,
    GIVE_UP,
    BuildCandidate,
    GiveUp,
    Step,
)
from domain.pulls.model import PullState
from domain.pulls.readiness import explain, requirements_of
from domain.pulls.summary import Wish
from domain.repos.model import Repo
from runners.keepers import Next, keep_repos
from store import duties

OFFICE = "merges"
# A failure wastes the checks of all that were built on it, so only so many run ahead.
MAX_CANDIDATES = 10


async def watch_merges(core: Core) -> None:
    async with duties.holding(core.stores.database, OFFICE) as office:
        await keep_repos(core, office, OPEN_PULLS, partial(take_turn, core))


async def take_turn(core: Core, session: Session, repo: Repo) -> Next:
    return await _Turn(core, session, repo).take()


class _Turn:
    """Takes at most one step, since any step changes what the next should be."""

    def __init__(self, core: Core, session: Session, repo: Repo) -> None:
        self._core = core
        self._session = session
        self._repo = repo
        # For each base, the candidates so far, each built on the one before.
        self._ahead: dict[str, list[str]] = {}
        self._deadlines: list[datetime] = []

    async def take(self) -> Next:
        waiting = await waiting_pulls(self._session, self._repo)
        if not waiting:
            return Next.done()
        try:
            for pull, wish in waiting:
                if await self._attend(pull, wish):
                    return Next.at_once()
        except Conflict:
            pass  # Something has changed, and that change is a reason for another turn.
        return Next.on_change(min(self._deadlines, default=None))

    async def _attend(self, pull: PullState, wish: Wish) -> bool:
        session, repo, summary = self._session, self._repo, pull.summary
        try:
            await wisher(session.snapshot, session.access, repo, summary, datetime.now(UTC))
        except Refusal as refusal:
            return await self._give_up(pull, wish, str(refusal))
        minutes = requirements_of(repo, summary.base).queue_minutes
        try:
            if minutes and wish.queued_at:
                return await self._attend_queued(pull, wish, minutes)
            return await self._attend_when_ready(pull, wish)
        except Unmergeable as cause:
            # Behind others, the fault may be theirs. It is tried again once they are gone.
            if wish.queued_at and self._ahead.get(summary.base):
                return False
            return await self._give_up(pull, wish, str(cause))

    async def _attend_when_ready(self, pull: PullState, wish: Wish) -> bool:
        session, repo = self._session, self._repo
        analysis = await analyse(session, repo, pull)
        assessment = await assess(session.snapshot, session.access, repo, pull, analysis)
        if assessment.awaited or await find_conflicts(session, repo, analysis):
            return False
        await self._core.execute(session, FULFIL_WISH, Step(repo.id, pull.summary.number, wish))
        return True

    async def _attend_queued(self, pull: PullState, wish: Wish, minutes: int) -> bool:
        session, repo, summary = self._session, self._repo, pull.summary
        ahead = self._ahead.setdefault(summary.base, [])
        if len(ahead) >= MAX_CANDIDATES:
            return False
        analysis = await analyse(session, repo, pull)
        if lacking := (
            await assess(session.snapshot, session.access, repo, pull, analysis)
        ).reviews:
            return await self._give_up(pull, wish, explain(lacking))

        onto = ahead[-1] if ahead else analysis.span.base_commit
        if wish.candidate is None or wish.candidate.onto != onto:
            step = BuildCandidate(repo.id, summary.number, wish, onto)
            await self._core.execute(session, BUILD_CANDIDATE, step)
            return True
        ahead.append(wish.candidate.commit)
        # Only the first is judged: a later one's failure may be that of one before it.
        if len(ahead) > 1:
            return False

        blockers = await candidate_blockers(session, repo, summary)
        if not blockers:
            await self._core.execute(session, FULFIL_WISH, Step(repo.id, summary.number, wish))
            return True
        if failed := [blocker for blocker in blockers if blocker.kind == "check_failed"]:
            return await self._give_up(pull, wish, f"{explain(failed)} in the merge queue")
        deadline = wish.candidate.built_at + timedelta(minutes=minutes)
        if deadline <= datetime.now(UTC):
            return await self._give_up(pull, wish, f"{explain(blockers)} after {minutes} min")
        self._deadlines.append(deadline)
        return False

    async def _give_up(self, pull: PullState, wish: Wish, reason: str) -> bool:
        step = GiveUp(self._repo.id, pull.summary.number, wish, reason)
        await self._core.execute(self._session, GIVE_UP, step)
        return True
