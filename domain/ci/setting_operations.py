"""Secrets and runners."""

from typing import Annotated

from msgspec import Meta

from domain.access import Access, the_organisation
from domain.ci.views import CiRunner, NewRunner, Secret
from domain.errors import Invalid
from domain.inputs import Input, Locator, about, rule
from domain.operations import Command, Page, Query, Route
from domain.projects.model import Project
from domain.refs import Handle
from domain.repos.model import Repo
from domain.repos.operations import RepoLocator
from domain.roles import Capability, Rank

MANAGE_SECRETS = Capability("secret.manage", Rank.MAINTAINER)
# A runner's token leads to every secret, so no scope carries this.
MANAGE_RUNNERS = Capability("credential.runners", Rank.OWNER)

SecretName = Annotated[
    str,
    rule(
        "must be letters, digits and underscores, and start with neither a digit nor GITHUB_",
        r"^(?![Gg][Ii][Tt][Hh][Uu][Bb]_)[A-Za-z_][A-Za-z0-9_]*$(?!\n)",
        200,
    ),
]
Labels = Annotated[
    str, rule("must be letters, digits and . _ - *", r"^[A-Za-z0-9._*, -]+$(?!\n)", 400)
]


class NameOwner(Input, frozen=True, kw_only=True):
    repo: RepoLocator | None = None
    project: Annotated[Locator, about("Without a repository: for all of a project's")] | None = None


class NameSecret(NameOwner, frozen=True):
    name: SecretName

    def __post_init__(self) -> None:
        self.tidy("name", self.name.upper())


class SetSecret(NameSecret, frozen=True):
    value: Annotated[str, Meta(min_length=1, max_length=48 << 10)]


class AddRunner(Input, frozen=True):
    name: Handle
    label: Annotated[
        list[Labels] | None,
        about("What `runs-on` may ask for (default: self-hosted, linux, x64, ubuntu-*)"),
    ] = None


class NameRunner(Input, frozen=True):
    name: Locator


class ListRunners(Input, frozen=True):
    pass


def _the_owner(access: Access, request: NameOwner) -> Repo | Project:
    if request.repo:
        return access.find_members_repo(request.repo)
    if request.project:
        return access.find_project(request.project)
    raise Invalid("Name a repository with --repo, or a project with --project")


SET_SECRET = Command(
    name="ci.set_secret",
    help="Set a secret to what is on standard input",
    input=SetSecret,
    output=Secret,
    capability=MANAGE_SECRETS,
    resource=_the_owner,
    routes=(
        Route("PUT", "/repos/{repo}/secrets/{name}"),
        Route("PUT", "/projects/{project}/secrets/{name}"),
    ),
    cli="ci secret set",
    positionals=("name",),
)

REMOVE_SECRET = Command(
    name="ci.remove_secret",
    help="Delete a secret",
    input=NameSecret,
    output=Secret,
    capability=MANAGE_SECRETS,
    resource=_the_owner,
    routes=(
        Route("DELETE", "/repos/{repo}/secrets/{name}"),
        Route("DELETE", "/projects/{project}/secrets/{name}"),
    ),
    cli="ci secret remove",
    positionals=("name",),
)

LIST_SECRETS = Query(
    name="ci.list_secrets",
    help="List the names of secrets; a repository's list includes its project's",
    input=NameOwner,
    output=Page[Secret],
    capability=MANAGE_SECRETS,
    resource=_the_owner,
    routes=(Route("GET", "/repos/{repo}/secrets"), Route("GET", "/projects/{project}/secrets")),
    cli="ci secret list",
)

ADD_RUNNER = Command(
    name="ci.add_runner",
    help="Add a runner, and print its token",
    input=AddRunner,
    output=NewRunner,
    capability=MANAGE_RUNNERS,
    resource=the_organisation,
    routes=(Route("POST", "/runners", 201),),
    cli="ci runner add",
    positionals=("name",),
)

REMOVE_RUNNER = Command(
    name="ci.remove_runner",
    help="Remove a runner, and end its token",
    input=NameRunner,
    output=CiRunner,
    capability=MANAGE_RUNNERS,
    resource=the_organisation,
    routes=(Route("DELETE", "/runners/{name}"),),
    cli="ci runner remove",
    positionals=("name",),
)

LIST_RUNNERS = Query(
    name="ci.list_runners",
    help="List the runners",
    input=ListRunners,
    output=Page[CiRunner],
    capability=MANAGE_RUNNERS,
    resource=the_organisation,
    routes=(Route("GET", "/runners"),),
    cli="ci runner list",
)
