from datetime import datetime
from typing import Annotated, Literal

import msgspec

from domain.access import the_project, the_repo, the_visible_projects
from domain.inputs import Cursor, Input, Limit, Locator, about, rule
from domain.operations import Command, Page, Query, Route
from domain.projects.operations import ProjectLocator
from domain.repos.model import REPO_TEXT, Visibility
from domain.roles import Capability, Rank
from domain.tools.declaration import Tool

# Finding a repository already proves that the caller may read it.
READ_REPOS = Capability("repo.read", Rank.NOBODY)
CREATE_REPOS = Capability("repo.create", Rank.WRITER)
MANAGE_REPOS = Capability("repo.manage", Rank.MAINTAINER)

RepoLocator = Annotated[Locator, about("The repository's name or id")]
RepoName = Annotated[
    str,
    rule(
        "must be up to 200 letters, digits, dots, hyphens and underscores, in parts that slashes "
        "separate; a part cannot start with a hyphen, or end with a dot or .git",
        r"^(?!.*\.([gG][iI][tT])?(/|$))"
        r"[A-Za-z0-9._][A-Za-z0-9._-]*(/[A-Za-z0-9._][A-Za-z0-9._-]*)*$(?!\n)",
        200,
    ),
]
Description = Annotated[
    str,
    rule("must be one line of up to 350 characters", r"^[^\x00-\x1f]*$(?!\n)", 350),
    about("What it is, in a line"),
]


class Repository(msgspec.Struct):
    id: str
    ref: str
    web_url: str
    clone_url: str
    ssh_url: str | None
    name: str
    project: str
    description: str
    visibility: Visibility
    archived: bool
    default_branch: str | None
    created_at: datetime
    pushed_at: datetime | None


class CreateRepo(Input, frozen=True):
    project: ProjectLocator
    name: Annotated[RepoName, about("Its name, which may hold slashes: platform/api")]


class ViewRepo(Input, frozen=True):
    repo: RepoLocator


class EditRepo(Input, frozen=True):
    repo: RepoLocator
    description: Description | None = None
    visibility: Annotated[Visibility, about("Anyone can read a public one")] | None = None
    default_branch: Annotated[Locator, about("A branch that exists")] | None = None


class RenameRepo(Input, frozen=True):
    repo: RepoLocator
    name: Annotated[RepoName, about("The new name; the old one goes on working")]


class DeleteRepo(Input, frozen=True):
    repo: RepoLocator
    confirm: Annotated[Locator, about("The repository's name again; this cannot be undone")]


class DeletedRepository(msgspec.Struct):
    id: str
    name: str


class ListRepos(Input, frozen=True):
    project: ProjectLocator | None = None
    sort: Annotated[Literal["name", "recent"], about("`recent` is by the last push")] = "name"
    limit: Limit = 100
    cursor: Cursor | None = None


CREATE_REPO = Command(
    name="git.create_repository",
    help="Create a repository, private to its project",
    input=CreateRepo,
    output=Repository,
    capability=CREATE_REPOS,
    resource=the_project,
    routes=(Route("POST", "/projects/{project}/repos", 201),),
    cli="repo create",
    positionals=("name",),
)

LIST_REPOS = Query(
    name="git.list_repositories",
    help="List the repositories that you can see",
    input=ListRepos,
    output=Page[Repository],
    capability=READ_REPOS,
    resource=the_visible_projects,
    routes=(Route("GET", "/projects/{project}/repos"), Route("GET", "/repos")),
    cli="repo list",
    tool=Tool(
        ("project", "limit", "cursor"),
        hides=("description", "clone_url", "ssh_url"),
        lists_names=True,
    ),
)

VIEW_REPO = Query(
    name="git.view_repository",
    help="Show a repository and its clone URL",
    input=ViewRepo,
    output=Repository,
    capability=READ_REPOS,
    resource=the_repo,
    routes=(Route("GET", "/repos/{repo}"),),
    cli="repo view",
    positionals=("repo",),
)

EDIT_REPO = Command(
    name="git.edit_repository",
    help="Change a repository's description, visibility or default branch",
    input=EditRepo,
    output=Repository,
    capability=MANAGE_REPOS,
    resource=the_repo,
    seals=REPO_TEXT,
    routes=(Route("PATCH", "/repos/{repo}"),),
    cli="repo edit",
    positionals=("repo",),
)

RENAME_REPO = Command(
    name="git.rename_repository",
    help="Rename a repository",
    input=RenameRepo,
    output=Repository,
    capability=MANAGE_REPOS,
    resource=the_repo,
    routes=(Route("POST", "/repos/{repo}/rename"),),
    cli="repo rename",
    positionals=("repo", "name"),
)

ARCHIVE_REPO = Command(
    name="git.archive_repository",
    help="Make a repository read-only",
    input=ViewRepo,
    output=Repository,
    capability=MANAGE_REPOS,
    resource=the_repo,
    routes=(Route("POST", "/repos/{repo}/archive"),),
    cli="repo archive",
    positionals=("repo",),
)

UNARCHIVE_REPO = Command(
    name="git.unarchive_repository",
    help="Make an archived repository writable again",
    input=ViewRepo,
    output=Repository,
    capability=MANAGE_REPOS,
    resource=the_repo,
    routes=(Route("POST", "/repos/{repo}/unarchive"),),
    cli="repo unarchive",
    positionals=("repo",),
)

DELETE_REPO = Command(
    name="git.delete_repository",
    help="Delete a repository and all that is in it",
    input=DeleteRepo,
    output=DeletedRepository,
    capability=MANAGE_REPOS,
    resource=the_repo,
    routes=(Route("DELETE", "/repos/{repo}"),),
    cli="repo delete",
    positionals=("repo",),
)
