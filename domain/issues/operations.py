"""Filing, changing, viewing and listing issues."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType

from domain.access import the_project, the_visible_projects
from domain.inputs import Cursor, Input, Limit, Locator, Markdown, NumberCursor, about, line, rule
from domain.issues.events import ISSUE_TEXT, Priority
from domain.issues.locating import (
    CREATE_ISSUES,
    READ_ISSUES,
    UPDATE_ISSUES,
    WATCH_ISSUES,
    IssueLocator,
    NameIssue,
    the_issue,
    the_issues,
)
from domain.issues.views import Count, Issue, IssueInFull, TimelineEntry, Watch
from domain.operations import Command, Page, Query, Route
from domain.projects.operations import ProjectLocator
from domain.sla.clock import SlaFilter
from domain.tools.declaration import Tool

Sort = Literal["newest", "oldest", "updated", "priority", "due"]

Title = Annotated[str, line(500), about("What it is about, in a line")]
Body = Annotated[Markdown, about("The description, in Markdown")]
TermName = Annotated[str, line(100)]
LabelName = Annotated[
    str,
    rule(
        "must be one line of 1 to 100 characters, without commas",
        r"^(?=\s*\S)[^,\x00-\x1f\x7f-\x9f]*$(?!\n)",
        100,
    ),
]
Labels = Annotated[tuple[LabelName, ...], Meta(max_length=100)]
People = Annotated[tuple[Locator, ...], Meta(max_length=100)]
Status = Annotated[TermName, about("A status of the project's workflow")]
Type = Annotated[TermName, about("An issue type's name or id")]
Urgency = Annotated[Priority, about("How urgent it is")]
Milestone = Annotated[str, Meta(max_length=100), about("A milestone's name, or none")]
Due = Annotated[str, Meta(max_length=40), about("A date such as 2027-03-31, or none")]
Confidential = Annotated[bool, about("Show it only to its reporter, assignees and maintainers")]


class CreateIssue(Input, frozen=True):
    project: ProjectLocator
    title: Title
    body: Body = ""
    type: Type | None = None
    status: Status | None = None
    priority: Urgency = "none"
    labels: Annotated[Labels, about("Its labels; a new name makes a new label")] = ()
    assignees: Annotated[People, about("Who works on it; @me is you")] = ()
    milestone: Milestone | None = None
    due: Due | None = None
    confidential: Confidential = False

    def __post_init__(self) -> None:
        self.tidy("title", self.title.strip())


class FieldChanges(Input, frozen=True, kw_only=True):
    type: Type | None = None
    status: Status | None = None
    priority: Urgency | None = None
    labels: Annotated[Labels, about("All its labels, in place of the present ones")] | None = None
    add_labels: Annotated[Labels, about("Add a label; a new name makes a new one")] = ()
    remove_labels: Annotated[Labels, about("Take a label off")] = ()
    assignees: Annotated[People, about("All its assignees, in place of the present")] | None = None
    add_assignees: Annotated[People, about("Assign someone; @me is you")] = ()
    remove_assignees: Annotated[People, about("Unassign someone")] = ()
    milestone: Milestone | UnsetType | None = UNSET
    due: Due | UnsetType | None = UNSET
    confidential: Confidential | None = None


class EditIssues(FieldChanges, frozen=True):
    keys: Annotated[tuple[IssueLocator, ...], Meta(min_length=1, max_length=100)]


class EditIssue(FieldChanges, frozen=True):
    key: IssueLocator
    title: Title | None = None
    body: Body | None = None
    if_revision: Annotated[int, about("Refuse if the text has changed since this")] | None = None

    def __post_init__(self) -> None:
        self.tidy("title", self.title and self.title.strip())


class CloseIssue(NameIssue, frozen=True):
    reason: Annotated[Literal["done", "cancelled"], about("Why it is closed")] = "done"


class AssignIssue(NameIssue, frozen=True):
    user: Annotated[Locator, about("A person's name; @me is you")]


class ReadTimeline(NameIssue, frozen=True):
    limit: Limit = 200
    cursor: NumberCursor | None = None


class ListIssues(Input, frozen=True):
    project: ProjectLocator | None = None
    state: (
        Annotated[
            Literal["open", "closed", "all"],
            about("Which issues to list (default: open, or all that have the status)"),
        ]
        | None
    ) = None
    status: Status | None = None
    type: Type | None = None
    priority: Urgency | None = None
    label: Annotated[
        tuple[TermName, ...], Meta(max_length=20), about("A label that they must all have")
    ] = ()
    assignee: Annotated[Locator, about("A person's name, @me, or @none")] | None = None
    author: Annotated[Locator, about("A person's name, or @me")] | None = None
    milestone: Annotated[TermName, about("A milestone's name")] | None = None
    sla: Annotated[SlaFilter, about("attention is at risk or overdue right now")] | None = None
    sort: Annotated[Sort, about("Which come first")] = "newest"
    limit: Limit = 50
    cursor: Cursor | None = None


class CountIssues(Input, frozen=True):
    project: ProjectLocator | None = None
    by: Annotated[
        Literal["project", "status", "type", "label", "milestone"], about("What to count them by")
    ] = "status"


CREATE_ISSUE = Command(
    name="issues.create",
    help="File an issue",
    input=CreateIssue,
    output=Issue,
    capability=CREATE_ISSUES,
    resource=the_project,
    seals=ISSUE_TEXT,
    routes=(Route("POST", "/projects/{project}/issues", 201),),
    cli="issue create",
    positionals=("title",),
    tool=Tool(
        ("project", "title", "body", "type", "priority", "labels", "assignees", "confidential"),
        creates=True,
    ),
)

LIST_ISSUES = Query(
    name="issues.list",
    help="List issues",
    input=ListIssues,
    output=Page[Issue],
    capability=READ_ISSUES,
    resource=the_visible_projects,
    routes=(Route("GET", "/projects/{project}/issues"), Route("GET", "/issues")),
    cli="issue list",
    tool=Tool(("project", "state", "status", "label", "assignee", "sort", "limit", "cursor")),
)

COUNT_ISSUES = Query(
    name="issues.count",
    help="Count open and closed issues",
    input=CountIssues,
    output=Page[Count],
    capability=READ_ISSUES,
    resource=the_visible_projects,
    routes=(Route("GET", "/projects/{project}/issue-counts"), Route("GET", "/issue-counts")),
    cli="issue count",
)

VIEW_ISSUE = Query(
    name="issues.view",
    help="Show an issue with its comments",
    input=NameIssue,
    output=IssueInFull,
    capability=READ_ISSUES,
    resource=the_issue,
    routes=(Route("GET", "/issues/{key}"),),
    cli="issue view",
    positionals=("key",),
    tool=Tool(("key",), long_text="body"),
)

READ_TIMELINE = Query(
    name="issues.timeline",
    help="List what has happened to an issue, oldest first",
    input=ReadTimeline,
    output=Page[TimelineEntry],
    capability=READ_ISSUES,
    resource=the_issue,
    routes=(Route("GET", "/issues/{key}/timeline"),),
    cli="issue timeline",
    positionals=("key",),
    tool=Tool(("key", "limit", "cursor")),
)

EDIT_ISSUE = Command(
    name="issues.edit",
    help="Change an issue",
    input=EditIssue,
    output=Issue,
    capability=UPDATE_ISSUES,
    resource=the_issue,
    seals=ISSUE_TEXT,
    routes=(Route("PATCH", "/issues/{key}"),),
    cli="issue edit",
    positionals=("key",),
    tool=Tool(
        (
            "key",
            "title",
            "body",
            "status",
            "priority",
            "add_labels",
            "remove_labels",
            "add_assignees",
            "remove_assignees",
            "if_revision",
        )
    ),
)

EDIT_ISSUES = Command(
    name="issues.bulk_edit",
    help="Make the same change to up to 100 issues",
    input=EditIssues,
    output=Page[Issue],
    capability=UPDATE_ISSUES,
    resource=the_issues,
    routes=(Route("PATCH", "/issues"),),
    cli="issue bulk-edit",
)

CLOSE_ISSUE = Command(
    name="issues.close",
    help="Close an issue",
    input=CloseIssue,
    output=Issue,
    capability=UPDATE_ISSUES,
    resource=the_issue,
    routes=(Route("POST", "/issues/{key}/close"),),
    cli="issue close",
    positionals=("key",),
    tool=Tool(("key", "reason")),
)

REOPEN_ISSUE = Command(
    name="issues.reopen",
    help="Reopen a closed issue",
    input=NameIssue,
    output=Issue,
    capability=UPDATE_ISSUES,
    resource=the_issue,
    routes=(Route("POST", "/issues/{key}/reopen"),),
    cli="issue reopen",
    positionals=("key",),
)

ASSIGN_ISSUE = Command(
    name="issues.assign",
    help="Add an assignee",
    input=AssignIssue,
    output=Issue,
    capability=UPDATE_ISSUES,
    resource=the_issue,
    routes=(Route("PUT", "/issues/{key}/assignees/{user}"),),
    cli="issue assign",
    positionals=("key", "user"),
)

UNASSIGN_ISSUE = Command(
    name="issues.unassign",
    help="Remove an assignee",
    input=AssignIssue,
    output=Issue,
    capability=UPDATE_ISSUES,
    resource=the_issue,
    routes=(Route("DELETE", "/issues/{key}/assignees/{user}"),),
    cli="issue unassign",
    positionals=("key", "user"),
)

WATCH_ISSUE = Command(
    name="issues.watch",
    help="Follow an issue",
    input=NameIssue,
    output=Watch,
    capability=WATCH_ISSUES,
    resource=the_issue,
    routes=(Route("PUT", "/issues/{key}/watch"),),
    cli="issue watch",
    positionals=("key",),
)

UNWATCH_ISSUE = Command(
    name="issues.unwatch",
    help="Stop following an issue",
    input=NameIssue,
    output=Watch,
    capability=WATCH_ISSUES,
    resource=the_issue,
    routes=(Route("DELETE", "/issues/{key}/watch"),),
    cli="issue unwatch",
    positionals=("key",),
)
