"""Opening, changing and reading pull requests."""

from typing import Annotated, Literal, TypeVar

from msgspec import Meta

from domain.access import the_members_repo, the_members_repos
from domain.code.diffs import FileDiff
from domain.code.operations import CommitId, FilePath, Offset
from domain.inputs import Input, Limit, Locator, Markdown, NumberCursor, about, line, rule
from domain.operations import Command, Output, Page, Query, Route
from domain.projects.operations import ProjectLocator
from domain.pulls.events import PULL_TEXT
from domain.pulls.views import Patch, PullDiff, PullRequest, PullRequestInFull
from domain.repos.model import Repo
from domain.repos.operations import RepoLocator
from domain.roles import Capability, Rank
from domain.tools.declaration import Tool

# Finding the repository, or listing by project, already proves that the caller may read.
READ_PULLS = Capability("pull.read", Rank.MEMBER)
REVIEW_PULLS = Capability("pull.review", Rank.READER)
WRITE_PULLS = Capability("pull.write", Rank.WRITER)

Title = Annotated[str, line(500), about("What it changes, in a line")]
Description = Annotated[Markdown, about("The description, in Markdown")]
Branch = Annotated[str, Meta(min_length=1, max_length=4096)]
Number = Annotated[int, Meta(ge=1, le=999_999_999)]
People = Annotated[tuple[Locator, ...], Meta(max_length=100)]


class OpenPull(Input, frozen=True):
    repo: RepoLocator
    head: Annotated[Branch, about("The branch that has the changes")]
    title: Title
    base: Annotated[Branch, about("The branch to merge into; else the default")] | None = None
    body: Description = ""
    draft: Annotated[bool, about("It is not ready for review")] = False
    reviewer: Annotated[People, about("Ask this person for a review")] = ()

    def __post_init__(self) -> None:
        self.tidy("title", self.title.strip())


class NamePull(Input, frozen=True):
    repo: RepoLocator
    number: Annotated[Number, about("The pull request's number")]


class EditPull(NamePull, frozen=True):
    title: Title | None = None
    body: Description | None = None
    base: Annotated[Branch, about("Another branch to merge into")] | None = None
    draft: Annotated[bool, about("Whether it is a draft")] | None = None
    add_reviewer: Annotated[People, about("Ask this person for a review")] = ()
    remove_reviewer: Annotated[People, about("Stop asking this person")] = ()


class NameVersion(NamePull, frozen=True):
    version: Annotated[Number, about("The version that you saw; else the last")] | None = None
    commit: Annotated[CommitId, about("The head commit that you saw; else the last")] | None = None


class NameChanges(NameVersion, frozen=True):
    since: (
        Annotated[
            str,
            rule("must be a version's number, or review", r"^([1-9][0-9]{0,8}|review)$(?!\n)", 9),
            about("Only what changed since this version, or with `review` since your last review"),
        ]
        | None
    ) = None


class ReadPullDiff(NameChanges, frozen=True):
    limit: Limit = 300
    cursor: Offset | None = None


class ReadPullFile(NameChanges, frozen=True, kw_only=True):
    path: FilePath
    whole: Annotated[bool, about("With every unchanged line")] = False


class ListPulls(Input, frozen=True):
    repo: Annotated[Locator, about("A repository; else all that you can see")] | None = None
    project: ProjectLocator | None = None
    state: Annotated[Literal["open", "merged", "closed", "all"], about("Which to list")] = "open"
    view: Annotated[Literal["all", "yours", "needs-review"], about("Whose to list")] = "all"
    head: Annotated[Branch, about("Only those from this branch")] | None = None
    limit: Limit = 50
    cursor: NumberCursor | None = None


AboutPull = TypeVar("AboutPull", bound=NamePull)

_PATH = "/repos/{repo}/pulls/{number}"


def pull_command(
    name: str,
    description: str,
    request: type[AboutPull],
    output: type[Output],
    capability: Capability,
    route: Route | None = None,
    verb: str | None = None,
    positionals: tuple[str, ...] = (),
    seals: bool = False,
    tool: Tool | None = None,
) -> Command[AboutPull, Repo, Output]:
    """A command on one pull request. Its route and its verb continue that pull request's own."""
    return Command(
        name=f"git.{name}",
        help=description,
        input=request,
        output=output,
        capability=capability,
        resource=the_members_repo,
        seals=PULL_TEXT if seals else None,
        routes=(Route(route.method, _PATH + route.path, route.status),) if route else (),
        cli=verb and f"repo pr {verb}",
        positionals=("repo", "number", *positionals),
        tool=tool,
    )


def pull_query(
    name: str,
    description: str,
    request: type[AboutPull],
    output: type[Output],
    path: str,
    verb: str | None = None,
    tool: Tool | None = None,
) -> Query[AboutPull, Repo, Output]:
    return Query(
        name=f"git.{name}",
        help=description,
        input=request,
        output=output,
        capability=READ_PULLS,
        resource=the_members_repo,
        routes=(Route("GET", _PATH + path),),
        cli=verb and f"repo pr {verb}",
        positionals=("repo", "number"),
        tool=tool,
    )


OPEN_PULL = Command(
    name="git.open_pr",
    help="Open a pull request",
    input=OpenPull,
    output=PullRequest,
    capability=WRITE_PULLS,
    resource=the_members_repo,
    seals=PULL_TEXT,
    routes=(Route("POST", "/repos/{repo}/pulls", 201),),
    cli="repo pr open",
    positionals=("repo",),
    tool=Tool(("repo", "head", "title", "base", "body", "draft", "reviewer"), creates=True),
)

LIST_PULLS = Query(
    name="git.list_prs",
    help="List pull requests, newest first",
    input=ListPulls,
    output=Page[PullRequest],
    capability=READ_PULLS,
    resource=the_members_repos,
    routes=(Route("GET", "/repos/{repo}/pulls"), Route("GET", "/pulls")),
    cli="repo pr list",
    positionals=("repo",),
    tool=Tool(("repo", "project", "state", "head", "limit", "cursor")),
)

VIEW_PULL = pull_query(
    "view_pr",
    "Show a pull request, its reviews and what its merge waits for",
    NamePull,
    PullRequestInFull,
    "",
    "view",
    Tool(("repo", "number"), hides=("timeline",), long_text="body"),
)
READ_PULL_DIFF = pull_query(
    "read_pr_diff", "List the files that a pull request changes", ReadPullDiff, PullDiff, "/files"
)
READ_PULL_FILE = pull_query(
    "read_pr_file", "Read one file's changed lines", ReadPullFile, FileDiff, "/file"
)
READ_PULL_PATCH = pull_query(
    "read_pr_patch",
    "Print a pull request's changes",
    NameChanges,
    Patch,
    "/patch",
    "diff",
    Tool(
        ("repo", "number", "commit"),
        help="Read a pull request's changes as a patch",
        hides=("exact",),
        long_text="text",
    ),
)

EDIT_PULL = pull_command(
    "edit_pr",
    "Change a pull request's title, description, base, reviewers or draft state",
    EditPull,
    PullRequest,
    WRITE_PULLS,
    Route("PATCH", ""),
    "edit",
    seals=True,
)
READY_PULL = pull_command(
    "ready_pr",
    "Mark a draft as ready for review",
    NamePull,
    PullRequest,
    WRITE_PULLS,
    Route("POST", "/ready"),
    "ready",
)
CLOSE_PULL = pull_command(
    "close_pr",
    "Close a pull request without merging it",
    NamePull,
    PullRequest,
    WRITE_PULLS,
    Route("POST", "/close"),
    "close",
)
REOPEN_PULL = pull_command(
    "reopen_pr",
    "Reopen a closed pull request",
    NamePull,
    PullRequest,
    WRITE_PULLS,
    Route("POST", "/reopen"),
    "reopen",
)
