import sys
from argparse import Namespace
from functools import partial

from cli.connection import active_project, connect
from cli.derived import add_verb, add_worded_verbs, run_printing
from cli.layout import Group, Layout
from cli.output import details, print_cursor, print_output
from cli.tables import print_table
from cli.verbs import Verbs
from client.api import Client
from client.terminal import inert
from domain.inputs import parse_input
from domain.knowledge import operations, views
from domain.operations import Page
from domain.projects.operations import LIST_PROJECTS, ListProjects

DOC_VERBS = Group("doc", "Keep runbooks, specs and decisions")
PAGE_VERBS = Group("doc page", "Write, nest and read pages")

_COLUMNS = ("id", "project", "visibility", "title", "updated_by", "updated_at")
LISTED_PAGE = Layout(views.ListedPage, _COLUMNS, "")
DOCUMENT = Layout(views.Document, (), "{title} is at revision {revision}: {web_url}")
DELETED_PAGE = Layout(views.DeletedPage, (), "Deleted {id}")
REVISION = Layout(
    views.PageRevision, ("revision", "change_kind", "author", "created_at", "title"), ""
)

_SIGNS = {"context": " ", "added": "+", "removed": "-"}


def add_verbs(verbs: Verbs) -> None:
    add_verb(verbs, operations.CREATE_PAGE, _create)
    edit = partial(run_printing, operations.EDIT_PAGE, _print_saved)
    add_verb(verbs, operations.EDIT_PAGE, edit, present=_present_body)
    add_verb(verbs, operations.READ_TREE, partial(run_printing, operations.READ_TREE, _print_tree))
    add_verb(
        verbs, operations.COMPARE_PAGE, partial(run_printing, operations.COMPARE_PAGE, _print_diff)
    )
    add_verb(verbs, operations.READ_PAGE, _get).add_argument(
        "--markdown", action="store_true", help="Print the text alone, to edit and send back"
    )
    add_worded_verbs(
        verbs,
        {
            operations.MOVE_PAGE: "Moved {title}: {web_url}",
            operations.SET_VISIBILITY: "The visibility of {title} is {visibility}",
        },
    )


def _present_body(client: Client, arguments: Namespace) -> dict[str, object]:
    asked = {"page": arguments.page, "revision": getattr(arguments, "base_revision", None)}
    page = client.call(operations.READ_PAGE, parse_input(operations.READ_PAGE.input, asked))
    return {"body": page.body, "base_revision": page.revision}


def _create(arguments: Namespace) -> None:
    connection = connect(arguments)
    if not active_project(connection, arguments):
        projects = connection.client.call(LIST_PROJECTS, ListProjects(2)).items
        if len(projects) == 1:
            arguments.project = projects[0].prefix
    run_printing(operations.CREATE_PAGE, _print_created, arguments)


def _print_created(page: views.Document) -> None:
    readers = "private to you" if page.visibility == "private" else f"shared with {page.project}"
    print(inert(f"Created {page.id}, {readers}: {page.web_url}"))


def _print_saved(page: views.Document) -> None:
    print_output(operations.EDIT_PAGE, page)
    _warn_of_conflicts(page)


def _warn_of_conflicts(page: views.Document) -> None:
    blocks = {block.id: block for block in page.blocks}
    for conflict in page.conflicts:
        print("Edits conflicted, and these were kept:", file=sys.stderr)
        for block in (blocks[identity] for identity in conflict):
            print(inert(f"  {block.author}: {block.text.splitlines()[0]}"), file=sys.stderr)


def _get(arguments: Namespace) -> None:
    run_printing(
        operations.READ_PAGE, _print_markdown if arguments.markdown else _print_page, arguments
    )


def _print_markdown(page: views.Document) -> None:
    if sys.stdout.isatty():
        print(inert(page.body))
    else:
        sys.stdout.buffer.write(page.body.encode())
    print(f"To send changes back, add --base-revision {page.revision}", file=sys.stderr)


def _print_page(page: views.Document) -> None:
    shown = ("title", "id", "ref", "web_url", "project", "visibility", "owner", "revision")
    fields = {name: getattr(page, name) for name in (*shown, "updated_by", "updated_at")}
    beneath = " / ".join(above.title for above in page.ancestors)
    print(inert(f"{details(fields | {'beneath': beneath})}\n\n{page.body}".rstrip()))
    _warn_of_conflicts(page)


def _print_tree(tree: Page[views.TreeEntry]) -> None:
    if not tree.items:
        print("Nothing to list", file=sys.stderr)
        return
    rows = [
        [page.id, page.project or "-", page.visibility, "  " * page.depth + page.title]
        for page in tree.items
    ]
    print_table(_COLUMNS[:4], rows)
    if tree.next_cursor:
        print_cursor(tree.next_cursor)


def _print_diff(diff: views.PageDiff) -> None:
    base = f"revision {diff.base.revision}: {diff.base.title}" if diff.base else "nothing"
    print(inert(f"--- {base}\n+++ revision {diff.head.revision}: {diff.head.title}"))
    for hunk in diff.hunks:
        lines = "".join(_SIGNS[line.kind] + line.text for line in hunk.lines)
        print(inert(f"{hunk.header}\n{lines}"), end="")
