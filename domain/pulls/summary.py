"""A pull request without its discussion: what a list shows, and what a receipt keeps."""

from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from domain.events import Record, numbered
from domain.pulls import events
from domain.pulls.events import Method, PullEvent, Span, Written
from domain.sealed import Sealed

PullStatus = Literal["open", "merged", "closed"]


class Candidate(Struct, frozen=True):
    """The commit that the queue checks, and that lands if the base is then at `onto`."""

    onto: str
    commit: str
    built_at: datetime


class Wish(Struct, frozen=True):
    """Someone has asked for a merge that Myelin is to carry out later."""

    by: str
    method: Method
    message: Sealed
    delete_branch: bool
    # The position in the log at which it joined the queue, which is the queue's order.
    queued_at: int | None = None
    candidate: Candidate | None = None
    # Where `by` is an agent: the run whose authority it rests on.
    run: str | None = None


class Summary(Struct, frozen=True):
    id: str
    repo_id: str
    number: int
    title: Written
    body: Written
    author: str
    head: str
    base: str
    # As of the last push. Once it has ended, with the base as it was then.
    span: Span
    draft: bool
    created_at: datetime
    updated_at: datetime
    state: PullStatus = "open"
    closed_at: datetime | None = None
    awaited: tuple[str, ...] = ()
    comments: int = 0
    wish: Wish | None = None
    merge_commit: str | None = None
    merged_by: str | None = None
    # Where its author is an agent.
    delegator: str | None = None

    @property
    def proposer(self) -> str:
        """The person whose work it counts as, and who therefore cannot approve it."""
        return self.delegator or self.author

    @property
    def stream_id(self) -> str:
        return numbered(self.repo_id, self.number)


def summarise(pull: Summary | None, event: PullEvent, record: Record) -> Summary:
    if isinstance(event, events.PullOpened):
        return Summary(
            id=event.id,
            repo_id=event.repo,
            number=event.number,
            title=event.title,
            body=event.body,
            author=record.actor,
            head=event.head,
            base=event.base,
            span=event.span,
            draft=event.draft,
            created_at=record.at,
            updated_at=record.at,
            delegator=record.delegator,
        )
    assert pull is not None
    pull = replace(pull, updated_at=record.at, wish=_wish(pull.wish, event, record))
    return _ended_or_reopened(_discussed(_changed(pull, event), event, record), event, record)


def _changed(pull: Summary, event: PullEvent) -> Summary:
    match event:
        case events.PullEdited(title, body):
            return replace(pull, title=title or pull.title, body=body or pull.body)
        case events.DraftSet(draft):
            return replace(pull, draft=draft)
        case events.PullPushed(span):
            return replace(pull, span=span)
        case events.PullRetargeted(base, span):
            return replace(pull, base=base, span=span)
    return pull


def _discussed(pull: Summary, event: PullEvent, record: Record) -> Summary:
    match event:
        case events.ReviewRequested(reviewer):
            return replace(pull, awaited=(*pull.awaited, reviewer))
        case events.ReviewRequestRemoved(reviewer):
            return _no_longer_awaiting(pull, reviewer)
        case events.ReviewSubmitted():
            return _no_longer_awaiting(pull, record.actor)
        case events.CommentAdded():
            return replace(pull, comments=pull.comments + 1)
        case events.CommentDeleted():
            return replace(pull, comments=pull.comments - 1)
    return pull


def _no_longer_awaiting(pull: Summary, reviewer: str) -> Summary:
    return replace(pull, awaited=tuple(other for other in pull.awaited if other != reviewer))


def _ended_or_reopened(pull: Summary, event: PullEvent, record: Record) -> Summary:
    if isinstance(event, events.PullClosed | events.PullMerged):
        span = replace(pull.span, base_commit=event.base_commit)
        pull = replace(pull, state="closed", closed_at=record.at, span=span, wish=None)
    match event:
        case events.PullMerged(commit):
            return replace(pull, state="merged", merge_commit=commit, merged_by=record.actor)
        case events.PullReopened():
            return replace(pull, state="open", closed_at=None)
    return pull


def _wish(wish: Wish | None, event: PullEvent, record: Record) -> Wish | None:
    match event:
        case events.MergeRequested(method, message, delete_branch, run):
            return Wish(record.actor, method, message, delete_branch, run=run)
        case events.PullQueued() if wish:
            return replace(wish, queued_at=record.position)
        case events.CandidateBuilt(onto, commit) if wish:
            return replace(wish, candidate=Candidate(onto, commit, record.at))
        case events.MergeCancelled():
            return None
    return wish
