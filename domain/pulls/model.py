"""Pull requests. Each has a stream of its own, numbered within its repository."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace
from rpds import HashTrieMap, Queue

from domain.errors import Conflict, NotFound, TooLarge
from domain.events import Record, StreamKind
from domain.git.model import GitState
from domain.git.names import BRANCHES
from domain.pulls import events
from domain.pulls.events import PullEvent, Remark, Span, Verdict
from domain.pulls.summary import Summary, summarise
from domain.sealed import Sealed

MAX_REMARKS = 10_000


class Version(Struct, frozen=True):
    """The pull request after a push or a change of base. They are numbered from 1."""

    number: int
    span: Span
    base: str
    actor: str
    at: datetime


class ReviewState(Struct, frozen=True):
    id: str
    reviewer: str
    verdict: Verdict
    body: Sealed
    version: int
    span: Span
    at: datetime
    # An agent's review informs, and decides nothing.
    is_delegated: bool = False
    dismissed: bool = False


class CommentState(Struct, frozen=True):
    remark: Remark
    author: str
    at: datetime
    position: int
    review: str | None = None
    edited_at: datetime | None = None
    revision: int = 1
    deleted: bool = False
    applied_in: str | None = None
    # Only on the first comment of a thread.
    resolved_by: str | None = None


class Happening(Struct, frozen=True):
    event: PullEvent
    actor: str
    at: datetime


class PullState(Struct, frozen=True):
    summary: Summary
    versions: tuple[Version, ...]
    reviews: tuple[ReviewState, ...]
    comments: "HashTrieMap[str, CommentState]"
    history: "Queue[Happening]"
    # Its author, and whoever has commented or reviewed.
    participants: frozenset[str] = frozenset()

    def threads(self, pending: Iterable[CommentState] = ()) -> list[list[CommentState]]:
        """Oldest first. A deleted comment keeps its place, unless the whole thread is gone."""
        threads: dict[str, list[CommentState]] = {}
        published = sorted(self.comments.values(), key=lambda comment: comment.position)
        for comment in (*published, *pending):
            threads.setdefault(comment.remark.thread, []).append(comment)
        return [thread for thread in threads.values() if not all(c.deleted for c in thread)]

    def verdicts(self) -> list[ReviewState]:
        """Each reviewer's standing approval or request for changes."""
        last = {
            review.reviewer: review
            for review in self.reviews
            if review.verdict != "comment" and not review.is_delegated
        }
        return [review for review in last.values() if not review.dismissed]

    def version(self, number: int | None, commit: str | None = None) -> Version:
        """The last one, unless a number or a commit names another."""
        for version in reversed(self.versions):
            if number in (None, version.number) and commit in (None, version.span.commit):
                return version
        raise NotFound(f"#{self.summary.number} has no version {commit or number}")

    def span_of(self, version: Version, git: GitState) -> Span:
        """The last version is compared with the base as it is now; the others, as it was."""
        if version.number < len(self.versions):
            return version.span
        return present_span(self.summary, git)


def present_span(pull: Summary, git: GitState) -> Span:
    tip = git.refs.get(BRANCHES + pull.base) if pull.state == "open" else None
    return replace(pull.span, base_commit=tip) if tip else pull.span


def require_room_for_remarks(pull: PullState, more: int) -> None:
    if len(pull.comments) + len(pull.reviews) + more > MAX_REMARKS:
        raise TooLarge(
            f"A pull request may have at most {MAX_REMARKS:,} comments and reviews; "
            "go on in a new one"
        )


def evolve(pull: PullState | None, event: PullEvent, record: Record) -> PullState:
    summary = summarise(pull.summary if pull else None, event, record)
    pull = pull or PullState(summary, (), (), HashTrieMap(), Queue())
    versions = pull.versions
    if isinstance(event, events.PullOpened | events.PullPushed | events.PullRetargeted):
        versions += (Version(len(versions) + 1, event.span, summary.base, record.actor, record.at),)
    writes = isinstance(event, events.PullOpened | events.CommentAdded | events.ReviewSubmitted)
    return PullState(
        summary=summary,
        versions=versions,
        reviews=_reviews(pull.reviews, event, record),
        comments=_comments(pull.comments, event, record),
        history=pull.history.enqueue(Happening(event, record.actor, record.at)),
        participants=pull.participants | {record.person} if writes else pull.participants,
    )


def _reviews(
    reviews: tuple[ReviewState, ...], event: PullEvent, record: Record
) -> tuple[ReviewState, ...]:
    match event:
        case events.ReviewSubmitted(identity, verdict, body, version, span):
            review = ReviewState(identity, record.actor, verdict, body, version, span, record.at)
            return (*reviews, replace(review, is_delegated=record.delegator is not None))
        case events.ReviewDismissed(reviewer):
            return tuple(
                replace(review, dismissed=True)
                if review.reviewer == reviewer and review.verdict != "comment"
                else review
                for review in reviews
            )
    return reviews


def _comments(
    comments: "HashTrieMap[str, CommentState]", event: PullEvent, record: Record
) -> "HashTrieMap[str, CommentState]":
    match event:
        case events.CommentAdded(remark, review):
            comment = CommentState(remark, record.actor, record.at, record.position, review)
        case events.CommentEdited(identity, body):
            remark = replace(comments[identity].remark, body=body)
            revision = comments[identity].revision + 1
            comment = replace(
                comments[identity], remark=remark, edited_at=record.at, revision=revision
            )
        case events.CommentDeleted(identity):
            comment = replace(comments[identity], deleted=True)
        case events.SuggestionApplied(identity, commit):
            comment = replace(comments[identity], applied_in=commit)
        case events.ThreadResolved(thread, resolved):
            comment = replace(comments[thread], resolved_by=record.actor if resolved else None)
        case _:
            return comments
    return comments.insert(comment.remark.id, comment)


PULL = StreamKind[PullState | None]("pull", PullEvent, None, evolve)


def require_open(pull: Summary) -> None:
    if pull.state != "open":
        raise Conflict(f"#{pull.number} is {pull.state}")


def cancel_merge(pull: Summary, reason: str) -> list[PullEvent]:
    return [events.MergeCancelled(reason)] if pull.wish else []


def push_head(pull: Summary, span: Span, pusher: str) -> list[PullEvent]:
    """A wish to merge was for the code that its maker knew, so only their own push keeps it."""
    wish = pull.wish
    keeps_wish = wish is not None and wish.by == pusher and wish.queued_at is None
    cancelled = [] if keeps_wish else cancel_merge(pull, "its branch was pushed to")
    return [events.PullPushed(span), *cancelled]


def retarget(pull: Summary, base: str, span: Span) -> list[PullEvent]:
    return [events.PullRetargeted(base, span), *cancel_merge(pull, "its base was changed")]
