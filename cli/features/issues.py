from argparse import SUPPRESS, ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from cli.attachments import add_download_verb, read_attachment
from cli.comments import comment_text
from cli.derived import AnyOperation, add_verb, run_operation, run_printing
from cli.layout import Group, Layout
from cli.output import details
from cli.verbs import Verbs
from client.api import Client
from client.terminal import inert
from domain.inputs import parse_input
from domain.issues import views
from domain.issues import vocabulary_operations as terms
from domain.issues.attachment_operations import ADD_ATTACHMENT, READ_ATTACHMENT
from domain.issues.comment_operations import EDIT_COMMENT
from domain.issues.operations import CREATE_ISSUE, EDIT_ISSUE, EDIT_ISSUES, LIST_ISSUES, VIEW_ISSUE
from domain.issues.relations import WORDING
from domain.sla.views import SlaClock

ISSUE_VERBS = Group("issue", "File, discuss and track issues")
RELATION_VERBS = Group("issue relation", "Say how issues depend on each other")
ATTACHMENT_VERBS = Group("issue attachment", "Attach files to issues")
LABEL_VERBS = Group("issue label", "Manage a project's labels")
MILESTONE_VERBS = Group("issue milestone", "Manage a project's milestones")
STATUS_VERBS = Group("issue status", "Manage a project's workflow")
TYPE_VERBS = Group("issue type", "Manage a project's issue types")

ISSUE = Layout(
    views.Issue,
    ("key", "state", "title", "status", "priority", "assignees", "labels", "updated_at"),
    "{key} is {state}: {web_url}",
)
COMMENT = Layout(views.Comment, (), "{web_url}")
RELATION = Layout(
    views.Relation, ("id", "relation", "key", "state", "title"), "{issue} {relation} {key}: {id}"
)
ATTACHMENT = Layout(views.Attachment, ("id", "name", "size", "author", "created_at"), "{web_url}")
TIMELINE = Layout(views.TimelineEntry, ("at", "actor", "summary", "ref"), "")
WATCH = Layout(views.Watch, (), "Watching {issue}: {watching}")
REMOVED = Layout(views.Removed, (), "Removed the {kind}")
COUNT = Layout(views.Count, ("name", "open", "closed"), "")
STATUS = Layout(terms.StatusView, ("name", "category", "default"), "{project} has {name}")
TYPE = Layout(terms.TypeView, ("name", "id", "default"), "{project} has {name}: {id}")
LABEL = Layout(terms.LabelView, ("name", "colour"), "{project} has {name}")
MILESTONE = Layout(terms.MilestoneView, ("name", "state", "due"), "{name} is {state}")

_SUMMARY = (
    *("key", "title", "state", "status", "type", "priority", "labels", "assignees", "milestone"),
    *("due", "author", "watchers", "created_at", "closed_at", "ref", "web_url"),
)
_CHANGED_LISTS = {
    "labels": "A label, in place of all the present ones",
    "add_labels": "Add a label; a new name makes a new one",
    "remove_labels": "Take a label off",
    "assignees": "An assignee, in place of all the present ones",
    "add_assignees": "Assign someone; @me is you",
    "remove_assignees": "Unassign someone",
}


def add_verbs(verbs: Verbs) -> None:
    _with_lists(verbs, LIST_ISSUES, label="A label that they must all have")
    _with_lists(
        verbs,
        CREATE_ISSUE,
        labels="A label; a new name makes a new one",
        assignees="Who works on it; @me is you",
    )
    _with_lists(verbs, EDIT_ISSUE, **_CHANGED_LISTS).set_defaults(read_present=_present_body)
    add_verb(verbs, EDIT_COMMENT, present=_present_comment)
    parser = _with_lists(verbs, EDIT_ISSUES, "keys", **_CHANGED_LISTS)
    parser.add_argument("keys", metavar="KEY", nargs="+", help="The issues' keys or refs")
    add_verb(verbs, VIEW_ISSUE, partial(run_printing, VIEW_ISSUE, _print_issue))
    parser = add_verb(verbs, ADD_ATTACHMENT, _attach, without=("name", "content"))
    parser.add_argument("file", metavar="FILE", type=Path, help="The file to attach")
    parser.add_argument("--name", default=SUPPRESS, help="Default: the file's own name")
    add_download_verb(verbs, READ_ATTACHMENT)


def _with_lists(
    verbs: Verbs, operation: AnyOperation, *without: str, **lists: str
) -> ArgumentParser:
    """As `gh` spells them: `--label a --label b`, or `--label a,b`."""
    parser = add_verb(verbs, operation, without=(*without, *lists))
    for field, description in lists.items():
        parser.add_argument(
            "--" + field.removesuffix("s").replace("_", "-"),
            dest=field,
            action="extend",
            type=lambda names: [name.strip() for name in names.split(",") if name.strip()],
            default=SUPPRESS,
            metavar="NAME",
            help=description,
        )
    return parser


def _present_issue(client: Client, arguments: Namespace) -> views.IssueInFull:
    return client.call(VIEW_ISSUE, parse_input(VIEW_ISSUE.input, {"key": arguments.key}))


def _present_body(client: Client, arguments: Namespace) -> dict[str, object]:
    issue = _present_issue(client, arguments)
    return {"body": issue.body, "if_revision": issue.revision}


def _present_comment(client: Client, arguments: Namespace) -> dict[str, object]:
    return comment_text(_present_issue(client, arguments).comments, arguments.comment)


def _print_issue(issue: views.IssueInFull) -> None:
    summary = {name: getattr(issue, name) for name in _SUMMARY}
    sections = [
        details(summary | {"confidential": "yes" if issue.confidential else None}),
        "\n".join(map(_clock, issue.sla_clocks)),
        issue.body,
        "\n".join(
            f"{issue.key} {WORDING[each.relation]} {each.key} ({each.status}): {each.title}"
            for each in issue.relations
        ),
        "\n".join(f"Attached: {each.name} ({each.id})" for each in issue.attachments),
        *map(_comment, issue.comments),
    ]
    print(inert("\n\n".join(filter(None, sections))))


def _clock(clock: SlaClock) -> str:
    facts = (clock.standing.replace("_", " "), clock.progress, clock.deadline)
    return f"{clock.name}: {', '.join(filter(None, facts))}"


def _comment(comment: views.Comment) -> str:
    edited = ", edited" if comment.edited_at else ""
    heading = f"{comment.author}, {comment.created_at.astimezone():%Y-%m-%d %H:%M}{edited}"
    # Indented, so that a comment cannot pass for another's heading.
    lines = [f"  {line}" for line in comment.body.splitlines()]
    return "\n".join([f"{heading} ({comment.id})", *lines])


def _attach(arguments: Namespace) -> None:
    arguments.content = read_attachment(arguments.file)
    arguments.name = getattr(arguments, "name", arguments.file.name)
    run_operation(ADD_ATTACHMENT, arguments)
