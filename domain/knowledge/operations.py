from typing import Annotated

from msgspec import Meta

from domain.access import the_organisation
from domain.errors import Invalid
from domain.inputs import Input, Limit, Locator, Markdown, NumberCursor, about, line
from domain.issues.locating import READ_ISSUES
from domain.knowledge.model import PAGE_TEXT, Visibility
from domain.knowledge.rights import READ_PAGES, WRITE_PAGES, NamePage, the_page
from domain.knowledge.templates import TemplateName
from domain.knowledge.views import (
    DeletedPage,
    Document,
    ListedPage,
    PageDiff,
    PageRevision,
    TreeEntry,
)
from domain.operations import Command, Page, Query, Route
from domain.projects.operations import ProjectLocator
from domain.pulls.operations import READ_PULLS
from domain.repos.operations import READ_REPOS
from domain.tools.declaration import Tool

Title = Annotated[str, line(500), about("What it is about, in a line")]
Body = Annotated[Markdown, about("The whole text, in Markdown")]
Parent = Annotated[Locator, about("The id or ref of the page above it")]
Number = Annotated[int, Meta(ge=1, le=999_999_999)]

_FOR_EDITORS = ("blocks", "conflicts", "may_edit", "may_remove")


class CreatePage(Input, frozen=True):
    title: Title
    body: Body | None = None
    template: Annotated[TemplateName, about("Start from this outline")] | None = None
    # A page with a parent is in its parent's project. One with neither is its owner's alone.
    project: Annotated[Locator, about("Its project's prefix; else it is yours alone")] | None = None
    parent: Parent | None = None
    visibility: Annotated[
        Visibility | None, about("Who sees it (default: whoever sees the place that it is in)")
    ] = None

    def __post_init__(self) -> None:
        self.tidy("title", self.title.strip())
        if self.template and self.body is not None:
            raise Invalid("Give a body or a template, not both")


class ReadPage(NamePage, frozen=True):
    revision: Annotated[Number | None, about("An earlier revision")] = None


class EditPage(NamePage, frozen=True):
    title: Title | None = None
    body: Body | None = None
    base_revision: Annotated[
        Number | None, about("The revision that you started from; later edits are merged")
    ] = None
    resolve: Annotated[bool, about("Settle that revision's conflicts as the text stands")] = False

    def __post_init__(self) -> None:
        self.tidy("title", self.title and self.title.strip())


class LinkWork(NamePage, frozen=True):
    target: Annotated[Locator, about("The ref or key of what to link to")]
    note: Annotated[str, line(500), about("Words to put before the link")] | None = None


class RestorePage(NamePage, frozen=True):
    revision: Annotated[Number, about("The revision to bring back")]


class MovePage(NamePage, frozen=True):
    parent: Parent | None = None
    to_project: Annotated[Locator | None, about("Move it to the top of this project")] = None
    top: Annotated[bool, about("Move it to the top of the project that it is in")] = False

    def __post_init__(self) -> None:
        if sum(map(bool, (self.parent, self.to_project, self.top))) != 1:
            raise Invalid("Say where it goes, with one of parent, to_project and top")


class SetVisibility(NamePage, frozen=True):
    visibility: Visibility


class ListPages(Input, frozen=True):
    project: ProjectLocator | None = None
    parent: Annotated[Locator, about("Only the pages right beneath this one")] | None = None
    limit: Limit = 50
    cursor: NumberCursor | None = None


class ReadTree(Input, frozen=True):
    project: ProjectLocator | None = None
    around: Annotated[
        Locator | None, about("Only the top of this page's tree, and the branch that leads to it")
    ] = None
    depth: Annotated[Number | None, about("Only this many levels")] = None
    limit: Limit = 1000
    cursor: NumberCursor | None = None


class ListRevisions(NamePage, frozen=True):
    limit: Limit = 50
    cursor: NumberCursor | None = None


class ComparePage(NamePage, frozen=True):
    revision: Annotated[Number | None, about("The later revision (default: the last)")] = None
    base: Annotated[Number | None, about("The earlier one (default: the one before)")] = None


CREATE_PAGE = Command(
    name="knowledge.create_page",
    help="Create a page",
    input=CreatePage,
    output=Document,
    capability=WRITE_PAGES,
    resource=the_organisation,
    seals=PAGE_TEXT,
    routes=(Route("POST", "/projects/{project}/pages", 201), Route("POST", "/pages", 201)),
    cli="doc page create",
    tool=Tool(
        ("title", "body", "project", "parent", "visibility"), hides=_FOR_EDITORS, creates=True
    ),
)

LIST_PAGES = Query(
    name="knowledge.list_pages",
    help="List pages, the last changed first",
    input=ListPages,
    output=Page[ListedPage],
    capability=READ_PAGES,
    resource=the_organisation,
    routes=(Route("GET", "/projects/{project}/pages"), Route("GET", "/pages")),
    cli="doc page list",
    tool=Tool(("project", "parent", "limit", "cursor")),
)

READ_TREE = Query(
    name="knowledge.read_tree",
    help="Show pages as they are nested, in the order of their titles",
    input=ReadTree,
    output=Page[TreeEntry],
    capability=READ_PAGES,
    resource=the_organisation,
    routes=(Route("GET", "/projects/{project}/page-tree"), Route("GET", "/page-tree")),
    cli="doc page tree",
)

READ_PAGE = Query(
    name="knowledge.read_page",
    help="Show a page",
    input=ReadPage,
    output=Document,
    capability=READ_PAGES,
    resource=the_page,
    routes=(Route("GET", "/pages/{page}"),),
    cli="doc page get",
    positionals=("page",),
    tool=Tool(("page",), hides=_FOR_EDITORS, long_text="body"),
)

EDIT_PAGE = Command(
    name="knowledge.edit_page",
    help="Change a page's title or text",
    input=EditPage,
    output=Document,
    capability=WRITE_PAGES,
    resource=the_page,
    seals=PAGE_TEXT,
    routes=(Route("PATCH", "/pages/{page}"),),
    cli="doc page edit",
    positionals=("page",),
    tool=Tool(("page", "title", "body", "base_revision"), hides=_FOR_EDITORS),
)

LINK_WORK = Command(
    name="knowledge.link_work",
    help="Add a link to an issue, a pull request or anything else with a ref",
    input=LinkWork,
    output=Document,
    capability=WRITE_PAGES,
    resource=the_page,
    seals=PAGE_TEXT,
    routes=(Route("POST", "/pages/{page}/links"),),
    cli="doc page link",
    positionals=("page", "target"),
    tool=Tool(
        ("page", "target", "note"), also=(READ_ISSUES, READ_PULLS, READ_REPOS), hides=_FOR_EDITORS
    ),
)

LIST_REVISIONS = Query(
    name="knowledge.list_revisions",
    help="List a page's revisions, the newest first",
    input=ListRevisions,
    output=Page[PageRevision],
    capability=READ_PAGES,
    resource=the_page,
    routes=(Route("GET", "/pages/{page}/revisions"),),
    cli="doc page history",
    positionals=("page",),
)

COMPARE_PAGE = Query(
    name="knowledge.diff_page",
    help="Show what a revision changed",
    input=ComparePage,
    output=PageDiff,
    capability=READ_PAGES,
    resource=the_page,
    routes=(Route("GET", "/pages/{page}/diff"),),
    cli="doc page diff",
    positionals=("page", "revision"),
)

RESTORE_PAGE = Command(
    name="knowledge.restore_page",
    help="Bring an earlier revision back, as a new one",
    input=RestorePage,
    output=Document,
    capability=WRITE_PAGES,
    resource=the_page,
    routes=(Route("POST", "/pages/{page}/restore"),),
    cli="doc page restore",
    positionals=("page", "revision"),
)

MOVE_PAGE = Command(
    name="knowledge.move_page",
    help="Move a page, with those beneath it",
    input=MovePage,
    output=Document,
    capability=WRITE_PAGES,
    resource=the_page,
    routes=(Route("POST", "/pages/{page}/move"),),
    cli="doc page move",
    positionals=("page",),
)

SET_VISIBILITY = Command(
    name="knowledge.set_visibility",
    help="Share your page with its project, or make it private",
    input=SetVisibility,
    output=Document,
    capability=WRITE_PAGES,
    resource=the_page,
    routes=(Route("PUT", "/pages/{page}/visibility"),),
    cli="doc page visibility",
    positionals=("page", "visibility"),
)

DELETE_PAGE = Command(
    name="knowledge.delete_page",
    help="Delete a page and its history for good; the pages beneath it move up",
    input=NamePage,
    output=DeletedPage,
    capability=WRITE_PAGES,
    resource=the_page,
    routes=(Route("DELETE", "/pages/{page}"),),
    cli="doc page delete",
    positionals=("page",),
)
