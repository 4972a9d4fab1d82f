from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from domain.access import the_organisation
from domain.chat.locating import READ_CHAT
from domain.inputs import Input, Locator, about, line, rule
from domain.issues.locating import READ_ISSUES
from domain.knowledge.rights import READ_PAGES
from domain.operations import Page, Query, Route
from domain.projects.operations import ProjectLocator
from domain.pulls.operations import READ_PULLS
from domain.repos.operations import READ_REPOS
from domain.roles import Capability, Rank
from domain.search.query import Highlight
from domain.tools.declaration import Tool

# Each kind of result also needs the right to read that kind.
SEARCH_ALL = Capability("search.read", Rank.MEMBER)

SearchType = Literal["issue", "pr", "chat", "page", "code"]

_FOR_PAGES = ("title_highlights", "icon")


class Excerpt(Struct):
    text: str
    highlights: list[Highlight]
    # In a file, its number.
    line: int | None = None


class Hit(Struct):
    type: str
    ref: str
    web_url: str
    label: str
    title: str
    title_highlights: list[Highlight]
    excerpts: list[Excerpt]
    icon: str
    state: str | None = None
    author: str | None = None


class Results(Page[Hit]):
    # What was not searched, in words.
    left_out: list[str] = field(default_factory=list)


class Search(Input, frozen=True):
    query: Annotated[
        str, line(1000), about('Words, "a phrase", or for code a literal or a /regular expression/')
    ]
    type: Annotated[SearchType, about("Only results of this type")] | None = None
    project: ProjectLocator | None = None
    author: Annotated[Locator, about("Only what this person wrote, or me")] | None = None
    repo: Annotated[Locator, about("Only this repository's code and pull requests")] | None = None
    path: Annotated[Locator, about("Only files whose path holds this, or fits *.py")] | None = None
    regex: Annotated[bool, about("Search code for the query as a regular expression")] = False
    limit: Annotated[int, Meta(ge=1, le=100), about("The most results to return")] = 20
    cursor: (
        Annotated[
            str,
            rule(
                "must be the next_cursor of an earlier page", r"^[0-9]{1,4}\.[0-9]{1,4}$(?!\n)", 9
            ),
            about("The `next_cursor` of the previous page"),
        ]
        | None
    ) = None


SEARCH = Query(
    name="search.query",
    help="Search issues, pull requests, chat, pages and code",
    input=Search,
    output=Results,
    capability=SEARCH_ALL,
    resource=the_organisation,
    routes=(Route("GET", "/search"),),
    cli="search",
    positionals=("query",),
    tool=Tool(
        ("query", "type", "project", "repo", "limit", "cursor"),
        also=(READ_ISSUES, READ_PULLS, READ_CHAT, READ_PAGES, READ_REPOS),
        hides=_FOR_PAGES,
    ),
)

SEARCH_CODE = Query(
    name="git.search_code",
    help="Search default branches. A hit's label is its repository, and its title the file's path",
    input=Search,
    output=Results,
    capability=READ_REPOS,
    resource=the_organisation,
    tool=Tool(("query", "repo", "project", "path", "regex", "limit", "cursor"), hides=_FOR_PAGES),
)
