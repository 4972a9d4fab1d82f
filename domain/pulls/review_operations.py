"""Reviews, comments and suggestions."""

from typing import Annotated

from msgspec import Meta

from domain.code.operations import FilePath
from domain.errors import Invalid
from domain.git.operations import PUSH_REPOS
from domain.inputs import Locator, Markdown, about
from domain.operations import Page, Route
from domain.pulls.events import Side, Verdict
from domain.pulls.operations import (
    REVIEW_PULLS,
    NamePull,
    NameVersion,
    Number,
    pull_command,
    pull_query,
)
from domain.pulls.views import Comment, PullRequest, Review, Thread, ViewedFile
from domain.tools.declaration import Tool

CommentId = Annotated[Locator, about("The comment's id")]
CommentText = Annotated[Markdown, about("The comment, in Markdown")]


def _require_text(body: str) -> None:
    if not body.strip():
        raise Invalid("A comment cannot be empty")


class AddComment(NameVersion, frozen=True, kw_only=True):
    body: CommentText
    path: Annotated[FilePath, about("The changed file that it is about")] | None = None
    line: Annotated[Number, about("The line that it is about, or the last of them")] | None = None
    first_line: Annotated[Number, about("The first of several lines")] | None = None
    side: Annotated[Side, about("Whether the lines are those after or before the change")] = "new"
    reply_to: Annotated[Locator, about("A comment whose thread this joins")] | None = None
    pending: Annotated[bool, about("Keep it to yourself until you submit your review")] = False

    def __post_init__(self) -> None:
        _require_text(self.body)
        if self.reply_to and self.path:
            raise Invalid("A reply lies where its thread does; leave out path")
        if (self.line and not self.path) or (self.first_line and not self.line):
            raise Invalid("first_line needs line, and line needs path")
        if self.first_line and self.line and self.first_line > self.line:
            raise Invalid("first_line cannot come after line")


class NameComment(NamePull, frozen=True):
    comment: CommentId


class EditComment(NameComment, frozen=True):
    body: CommentText

    def __post_init__(self) -> None:
        _require_text(self.body)


class SubmitReview(NameVersion, frozen=True):
    verdict: Annotated[Verdict, about("What you make of it")] = "comment"
    body: Annotated[Markdown, about("A summary, in Markdown")] = ""


class DismissReview(NamePull, frozen=True):
    reviewer: Annotated[Locator, about("Whose verdict, for a maintainer; else yours")] | None = None


class ApplySuggestions(NamePull, frozen=True):
    comment: Annotated[
        tuple[Locator, ...],
        Meta(min_length=1, max_length=100),
        about("A comment that holds a suggestion. ID@REVISION refuses one edited since"),
    ]
    message: Annotated[str, Meta(max_length=10_000), about("The commit's message")] = ""


class MarkViewed(NameVersion, frozen=True, kw_only=True):
    path: FilePath
    viewed: bool = True


LIST_THREADS = pull_query(
    "list_pr_threads",
    "List a pull request's comments by thread, with your own pending ones",
    NameVersion,
    Page[Thread],
    "/threads",
)
ADD_COMMENT = pull_command(
    "comment_on_pr",
    "Comment on a pull request, a file or some lines",
    AddComment,
    Comment,
    REVIEW_PULLS,
    Route("POST", "/comments", 201),
    "comment",
    ("body",),
    seals=True,
    tool=Tool(
        ("repo", "number", "body", "path", "line", "first_line", "side", "reply_to", "commit"),
        creates=True,
    ),
)
EDIT_COMMENT = pull_command(
    "edit_pr_comment",
    "Change a comment of yours",
    EditComment,
    Comment,
    REVIEW_PULLS,
    Route("PATCH", "/comments/{comment}"),
    "edit-comment",
    ("comment", "body"),
    seals=True,
)
DELETE_COMMENT = pull_command(
    "delete_pr_comment",
    "Delete a comment of yours or, as a maintainer, anyone's",
    NameComment,
    Comment,
    REVIEW_PULLS,
    Route("DELETE", "/comments/{comment}"),
    "delete-comment",
    ("comment",),
)
RESOLVE_THREAD = pull_command(
    "resolve_pr_thread",
    "Mark a comment's thread as resolved",
    NameComment,
    Comment,
    REVIEW_PULLS,
    Route("POST", "/comments/{comment}/resolve"),
    "resolve",
    ("comment",),
)
UNRESOLVE_THREAD = pull_command(
    "unresolve_pr_thread",
    "Open a resolved thread again",
    NameComment,
    Comment,
    REVIEW_PULLS,
    Route("POST", "/comments/{comment}/unresolve"),
    "unresolve",
    ("comment",),
)
SUBMIT_REVIEW = pull_command(
    "review_pr",
    "Submit a review, with all your pending comments",
    SubmitReview,
    Review,
    REVIEW_PULLS,
    Route("POST", "/reviews", 201),
    "review",
    seals=True,
    tool=Tool(
        ("repo", "number", "verdict", "body", "commit"),
        help="Review a pull request. An agent's verdict is advice, and never counts as an approval",
    ),
)
DISMISS_REVIEW = pull_command(
    "dismiss_pr_review",
    "Withdraw an approval or a request for changes",
    DismissReview,
    Review,
    REVIEW_PULLS,
    Route("POST", "/reviews/dismiss"),
    "dismiss",
)
APPLY_SUGGESTIONS = pull_command(
    "apply_pr_suggestions",
    "Commit suggested changes to a pull request's branch",
    ApplySuggestions,
    PullRequest,
    PUSH_REPOS,
    Route("POST", "/suggestions"),
    "apply",
    ("comment",),
)
MARK_VIEWED = pull_command(
    "mark_pr_file",
    "Mark a file as viewed, until it changes",
    MarkViewed,
    ViewedFile,
    REVIEW_PULLS,
    Route("PUT", "/viewed"),
    "viewed",
    ("path",),
)
