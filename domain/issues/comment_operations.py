from typing import Annotated

from domain.inputs import Locator, about, rule
from domain.issues.events import ISSUE_TEXT
from domain.issues.locating import COMMENT_ON_ISSUES, NameIssue, the_issue
from domain.issues.views import Comment, Removed
from domain.operations import Command, Route
from domain.tools.declaration import Tool

MAX_COMMENTS = 10_000

CommentText = Annotated[
    str,
    rule("must hold some text, and at most 65,536 characters", r"\S", 65_536),
    about("The comment, in Markdown"),
]


class AddComment(NameIssue, frozen=True):
    body: CommentText


class NameComment(NameIssue, frozen=True):
    comment: Annotated[Locator, about("The comment's id")]


class EditComment(NameComment, frozen=True):
    body: CommentText


ADD_COMMENT = Command(
    name="issues.comment",
    help="Comment on an issue",
    input=AddComment,
    output=Comment,
    capability=COMMENT_ON_ISSUES,
    resource=the_issue,
    seals=ISSUE_TEXT,
    routes=(Route("POST", "/issues/{key}/comments", 201),),
    cli="issue comment",
    positionals=("key", "body"),
    tool=Tool(("key", "body"), creates=True),
)

EDIT_COMMENT = Command(
    name="issues.edit_comment",
    help="Change a comment of yours",
    input=EditComment,
    output=Comment,
    capability=COMMENT_ON_ISSUES,
    resource=the_issue,
    seals=ISSUE_TEXT,
    routes=(Route("PATCH", "/issues/{key}/comments/{comment}"),),
    cli="issue edit-comment",
    positionals=("key", "comment", "body"),
)

DELETE_COMMENT = Command(
    name="issues.delete_comment",
    help="Delete a comment of yours or, as a maintainer, anyone's",
    input=NameComment,
    output=Removed,
    capability=COMMENT_ON_ISSUES,
    resource=the_issue,
    routes=(Route("DELETE", "/issues/{key}/comments/{comment}"),),
    cli="issue delete-comment",
    positionals=("key", "comment"),
)
