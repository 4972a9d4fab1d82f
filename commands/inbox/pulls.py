"""What a pull request's events cite, and whom they and its checks concern."""

from collections.abc import Iterable

from commands.inbox.reasons import COMMENTED, MENTIONED, STATE_CHANGED, Need, Reason, reason
from commands.references.citing import Text, cite
from commands.transaction import Transaction
from domain.checks.model import Checks, StatusSet
from domain.events import numbered
from domain.git.model import GIT
from domain.git.names import pull_ref
from domain.pulls import events
from domain.pulls.events import PullEvent, Written
from domain.pulls.index import OPEN_PULLS
from domain.pulls.model import PULL, PullState
from domain.references.model import Target
from domain.repos.model import Repo
from domain.sealed import Sealed

REVIEW_REQUESTED = reason(
    "review_requested", Need.AWAITED, "review-requests", "{actor} asked for your review"
)
CHANGES_REQUESTED = reason("changes_requested", Need.STUCK, "reviews", "{actor} asked for changes")
REVIEWED = reason("reviewed", Need.REPLY + 1, "reviews", "{actor} {detail} this")
CHECK_FAILED = reason("check_failed", Need.STUCK, "failures", "The check {detail} failed")
MERGE_CALLED_OFF = reason(
    "merge_called_off", Need.STUCK + 1, "failures", "The merge was called off: {detail}"
)

_DEEDS = {"approve": "approved", "comment": "reviewed", "request-changes": "asked for changes to"}


async def announce_pull(
    tx: Transaction, subject: str, repo: Repo, pull: PullState, happened: Iterable[PullEvent]
) -> None:
    announcer = _Announcer(tx, subject, repo, pull)
    for event in happened:
        await announcer.of_words(event)
        await announcer.of_progress(event)


async def announce_check(
    tx: Transaction, repo: Repo, commit: str, status: StatusSet, before: Checks, checks: Checks
) -> None:
    """To the authors of the open pull requests at that commit."""
    name = status.context.lower()
    has_failed = checks[name].has_failed
    if has_failed == (name in before and before[name].has_failed):
        return
    refs = (await tx.load(GIT, repo.id)).refs
    for number in (await tx.load(OPEN_PULLS, repo.id)).listings:
        if refs.get(pull_ref(number, "head")) == commit:
            pull = await tx.load(PULL, numbered(repo.id, number))
            assert pull is not None
            announcer = _Announcer(tx, tx.ref("git/pr", f"{repo.name}:{number}"), repo, pull)
            if has_failed:
                await announcer.tell(CHECK_FAILED, [pull.summary.proposer], detail=status.context)
            elif not any(check.has_failed for check in checks.values()):
                await announcer.settle(CHECK_FAILED)


class _Announcer:
    def __init__(self, tx: Transaction, subject: str, repo: Repo, pull: PullState) -> None:
        self._tx = tx
        self._subject = subject
        self._repo = repo
        self._pull = pull
        self._about = Target("git/pr", pull.summary.stream_id)

    async def of_words(self, event: PullEvent) -> None:
        match event:
            case events.PullOpened() | events.PullEdited():
                await self._of_description(
                    event.title, event.body, type(event) is events.PullOpened
                )
            case events.CommentAdded(remark, review):
                comment = self._part("git/comment", remark.id)
                mentioned = await self._mention(comment, remark.body)
                # A review's own notice stands for its comments.
                if review is None:
                    await self.tell(COMMENTED, self._pull.participants - mentioned, comment)
            case events.CommentEdited(identity, body):
                await self._mention(self._part("git/comment", identity), body, is_new=False)
            case events.CommentDeleted(identity):
                await self._mention(self._part("git/comment", identity), None, is_new=False)
            case events.ReviewSubmitted():
                await self._of_review(event)

    async def of_progress(self, event: PullEvent) -> None:
        summary, participants = self._pull.summary, self._pull.participants
        match event:
            case events.ReviewRequested(reviewer) if not summary.draft:
                await self.tell(REVIEW_REQUESTED, [reviewer])
            case events.ReviewRequestRemoved(reviewer):
                await self.settle(REVIEW_REQUESTED, people=[reviewer])
            case events.DraftSet(True):
                await self.settle(REVIEW_REQUESTED)
            case events.DraftSet(False):
                await self.tell(REVIEW_REQUESTED, summary.awaited)
            case events.PullPushed():
                await self.settle(CHECK_FAILED)
            case events.MergeRequested():
                await self.settle(MERGE_CALLED_OFF)
            case events.MergeCancelled(cause):
                detail = cause or f"{self._tx.access.person.name} cancelled it"
                await self.tell(MERGE_CALLED_OFF, [summary.proposer, self._wisher()], detail=detail)
            case events.PullClosed() | events.PullMerged():
                await self.tell(STATE_CHANGED, participants, detail=summary.state)
                await self.settle(
                    REVIEW_REQUESTED, CHANGES_REQUESTED, CHECK_FAILED, MERGE_CALLED_OFF
                )
            case events.PullReopened():
                await self.tell(STATE_CHANGED, participants, detail="reopened")
                await self.tell(REVIEW_REQUESTED, () if summary.draft else summary.awaited)

    async def _of_description(
        self, title: Written | None, body: Written | None, is_new: bool
    ) -> None:
        mentioned: set[str] = set()
        for field, written in (("title", title), ("body", body)):
            if written:
                mentioned |= await self._cite(self._about, field, written.text, is_new)
        await self.tell(MENTIONED, mentioned)

    async def _of_review(self, event: events.ReviewSubmitted) -> None:
        pull, review = self._pull, self._part("git/review", event.id)
        await self.settle(REVIEW_REQUESTED, people=[self._tx.access.actor])
        await self._mention(review, event.body)
        others = pull.participants
        if event.verdict == "request-changes":
            others -= {pull.summary.proposer}
            await self.tell(CHANGES_REQUESTED, [pull.summary.proposer], review)
        await self.tell(REVIEWED, others, review, _DEEDS[event.verdict])
        if all(standing.verdict == "approve" for standing in pull.verdicts()):
            await self.settle(CHANGES_REQUESTED)

    def _wisher(self) -> str:
        history = self._pull.history
        wishers = [past.actor for past in history if type(past.event) is events.MergeRequested]
        return self._tx.access.directory.person_behind(wishers[-1])

    def _part(self, kind: str, identity: str) -> Target:
        return Target(kind, self._about.id, identity)

    async def _cite(
        self, source: Target, field: str, sealed: Sealed | None, is_new: bool
    ) -> set[str]:
        content = await self._tx.open(sealed, PULL, source.id) if sealed else ""
        text = Text(source, field, content, is_new, self._repo.name)
        return set(await cite(self._tx, self._subject, text))

    async def _mention(self, source: Target, body: Sealed | None, is_new: bool = True) -> set[str]:
        mentioned = await self._cite(source, "body", body, is_new)
        await self.tell(MENTIONED, mentioned, source)
        return mentioned

    async def tell(
        self, why: Reason, people: Iterable[str], source: Target | None = None, detail: str = ""
    ) -> None:
        access = self._tx.access
        known = filter(None, map(access.directory.people.find, people))
        seeing = (person.id for person in known if access.as_person(person).sees(self._repo))
        await why.tell(self._tx, self._subject, self._about, seeing, source, detail)

    async def settle(self, *reasons: Reason, people: list[str] | None = None) -> None:
        for why in reasons:
            await why.settle(self._tx, self._subject, self._about, people)
