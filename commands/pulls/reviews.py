"""Submitting and withdrawing reviews."""

from commands.handlers import decides
from commands.pulls.analysis import analyse
from commands.pulls.comments import change_desk, short_id
from commands.pulls.records import change_pull, find_pull, open_text, seal_text
from commands.session import Session
from commands.transaction import Transaction
from domain.errors import Forbidden, Invalid, NotFound
from domain.git.model import GIT
from domain.pulls.desk import DraftsPublished
from domain.pulls.events import CommentAdded, ReviewDismissed, ReviewSubmitted
from domain.pulls.model import PullState, ReviewState, require_open, require_room_for_remarks
from domain.pulls.readiness import Analysis, Team
from domain.pulls.review_operations import (
    DISMISS_REVIEW,
    SUBMIT_REVIEW,
    DismissReview,
    SubmitReview,
)
from domain.pulls.views import Review, Standing
from domain.repos.model import Repo, require_unarchived
from domain.roles import Rank

# The id of the repository, the pull request's number, and the id of the review.
Reviewed = tuple[str, int, str]


def _standing(pull: PullState, review: ReviewState, analysis: Analysis, team: Team) -> Standing:
    if review.dismissed:
        return "dismissed"
    counts = not review.is_delegated and team.holds(review.reviewer, Rank.WRITER)
    if review.verdict == "comment" or not counts:
        return "advisory"
    if review not in pull.verdicts():
        return "superseded"
    return (
        "stale" if review.verdict == "approve" and not analysis.still_covers(review) else "current"
    )


async def show_review(
    session: Session, repo: Repo, pull: PullState, review: ReviewState, analysis: Analysis
) -> Review:
    return Review(
        id=review.id,
        author=session.access.directory.name_of(review.reviewer),
        verdict=review.verdict,
        body=await open_text(session, pull.summary, review.body),
        version=review.version,
        commit=review.span.commit,
        created_at=review.at,
        standing=_standing(pull, review, analysis, Team(session.access, repo)),
    )


async def _show(session: Session, reviewed: Reviewed) -> Review:
    repo_id, number, identity = reviewed
    repo = session.access.directory.repos[repo_id]
    pull = await find_pull(session.snapshot, repo, number)
    review = next(review for review in pull.reviews if review.id == identity)
    return await show_review(session, repo, pull, review, await analyse(session, repo, pull))


@decides(SUBMIT_REVIEW, present=_show)
async def submit(tx: Transaction, repo: Repo, request: SubmitReview) -> Reviewed:
    require_unarchived(repo)
    pull = await find_pull(tx, repo, request.number)
    summary, version = pull.summary, pull.version(request.version, request.commit)
    pending = (await change_desk(tx, repo, summary)).pending
    if request.verdict != "comment":
        require_open(summary)
        if tx.access.actor in (summary.author, summary.proposer):
            raise Forbidden("You cannot approve, or ask for changes to, your own pull request")
    elif not (pending or request.body.strip()):
        raise Invalid("This review says nothing: give it a verdict, a body or pending comments")
    require_room_for_remarks(pull, len(pending) + 1)

    review = ReviewSubmitted(
        id=short_id(tx),
        verdict=request.verdict,
        body=seal_text(tx, repo, summary.number, request.body),
        version=version.number,
        span=pull.span_of(version, await tx.load(GIT, repo.id)),
    )
    comments = (CommentAdded(comment.remark, review.id) for comment in pending.values())
    await change_pull(tx, repo, summary.number, review, *comments)
    if pending:
        await change_desk(tx, repo, summary, DraftsPublished())
    return repo.id, summary.number, review.id


@decides(DISMISS_REVIEW, present=_show)
async def dismiss(tx: Transaction, repo: Repo, request: DismissReview) -> Reviewed:
    require_unarchived(repo)
    pull = await find_pull(tx, repo, request.number)
    require_open(pull.summary)
    reviewer = tx.access.find_person(request.reviewer) if request.reviewer else tx.access.person
    if reviewer.id != tx.access.person.id:
        tx.access.require_rank(Rank.MAINTAINER, repo, "dismiss someone else's review")
    review = next((one for one in pull.verdicts() if one.reviewer == reviewer.id), None)
    if review is None:
        raise NotFound(f"{reviewer.name} has no standing verdict on #{request.number}")
    await change_pull(tx, repo, request.number, ReviewDismissed(reviewer.id))
    return repo.id, request.number, review.id
