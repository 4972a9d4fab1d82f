"""What can happen to a pull request, and the values that those events hold."""

from typing import Literal

from msgspec import Struct

from domain.events import Event
from domain.sealed import Sealed

PULL_TEXT = "git-pull-request-text"

Method = Literal["merge", "squash", "rebase", "fast-forward"]
Side = Literal["new", "old"]
Verdict = Literal["approve", "request-changes", "comment"]


class Span(Struct, frozen=True):
    """The commits that determine a diff: what `commit` adds to `base_commit`."""

    commit: str
    base_commit: str
    # The heads of the pull requests below that have merged. A squash or a rebase leaves their
    # commits out of the base, yet they are not this one's changes.
    stacked_on: tuple[str, ...] = ()


class Written(Struct, frozen=True):
    """A title or a description, and the keys of the issues that it says it closes."""

    text: Sealed
    closes: tuple[str, ...] = ()


class Place(Struct, frozen=True):
    """Lines of the blob that a comment's author saw. Line 0 stands for the whole file."""

    commit: str
    path: str
    side: Side
    blob: str
    first_line: int
    line: int


class Remark(Struct, frozen=True):
    """A comment as it was written. The first of a thread gives the thread its id and place."""

    id: str
    thread: str
    body: Sealed
    place: Place | None = None


class PullOpened(Event, frozen=True, tag="git.pr.opened"):
    id: str
    repo: str
    number: int
    title: Written
    body: Written
    head: str
    base: str
    span: Span
    draft: bool


class PullEdited(Event, frozen=True, tag="git.pr.edited"):
    title: Written | None = None
    body: Written | None = None


class DraftSet(Event, frozen=True, tag="git.pr.draft_set"):
    draft: bool


class PullPushed(Event, frozen=True, tag="git.pr.pushed"):
    span: Span


class PullRetargeted(Event, frozen=True, tag="git.pr.retargeted"):
    base: str
    span: Span


class PullClosed(Event, frozen=True, tag="git.pr.closed"):
    base_commit: str
    deleted_branch: str | None = None


class PullReopened(Event, frozen=True, tag="git.pr.reopened"):
    pass


class ReviewRequested(Event, frozen=True, tag="git.pr.review_requested"):
    reviewer: str


class ReviewRequestRemoved(Event, frozen=True, tag="git.pr.review_request_removed"):
    reviewer: str


class ReviewSubmitted(Event, frozen=True, tag="git.pr.reviewed"):
    id: str
    verdict: Verdict
    body: Sealed
    version: int
    span: Span


class ReviewDismissed(Event, frozen=True, tag="git.pr.review_dismissed"):
    reviewer: str


class CommentAdded(Event, frozen=True, tag="git.comment.created"):
    remark: Remark
    review: str | None = None


class CommentEdited(Event, frozen=True, tag="git.comment.edited"):
    id: str
    body: Sealed


class CommentDeleted(Event, frozen=True, tag="git.comment.deleted"):
    id: str


class SuggestionApplied(Event, frozen=True, tag="git.comment.applied"):
    id: str
    commit: str


class ThreadResolved(Event, frozen=True, tag="git.comment.resolved_set"):
    thread: str
    resolved: bool


class MergeRequested(Event, frozen=True, tag="git.pr.merge_requested"):
    method: Method
    message: Sealed
    delete_branch: bool
    # Where an agent asks, with a person's approval.
    run: str | None = None


class PullQueued(Event, frozen=True, tag="git.pr.queued"):
    pass


class CandidateBuilt(Event, frozen=True, tag="git.pr.candidate_built"):
    onto: str
    commit: str


class MergeCancelled(Event, frozen=True, tag="git.pr.merge_cancelled"):
    # In Myelin's words, never a person's.
    reason: str = ""


class PullMerged(Event, frozen=True, tag="git.pr.merged"):
    commit: str
    base_commit: str
    # None when its commits reached the base in an ordinary push.
    method: Method | None


PullEvent = (
    PullOpened
    | PullEdited
    | DraftSet
    | PullPushed
    | PullRetargeted
    | PullClosed
    | PullReopened
    | ReviewRequested
    | ReviewRequestRemoved
    | ReviewSubmitted
    | ReviewDismissed
    | CommentAdded
    | CommentEdited
    | CommentDeleted
    | SuggestionApplied
    | ThreadResolved
    | MergeRequested
    | PullQueued
    | CandidateBuilt
    | MergeCancelled
    | PullMerged
)
