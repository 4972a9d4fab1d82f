from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from domain.access import the_members_repo, the_project, the_visible_projects
from domain.inputs import Input, Locator, about
from domain.operations import Command, Page, Query, Route
from domain.projects.operations import ProjectLocator
from domain.roles import Capability, Rank
from domain.wedges.definition import TaskType

# Held within the projects that the caller can read.
READ_WEDGES = Capability("wedge.read", Rank.MEMBER)
MANAGE_WEDGES = Capability("wedge.manage", Rank.MAINTAINER)

WedgeName = Annotated[Locator, about("The wedge's name")]


class Offer(Struct):
    """What a folder would install."""

    name: str
    description: str
    project: str
    repo: str
    path: str
    commit: str
    task_types: dict[str, TaskType]
    stages: tuple[str, ...]
    grants: list[str]
    # Those that it names and the project lacks.
    missing_connections: list[str]


class Wedge(Offer):
    id: str
    ref: str
    web_url: str
    version: int
    agent: str
    installed_by: str
    installed_at: datetime


class Correction(Struct):
    # Its gate's.
    id: str
    task: int
    action: str
    decision: Literal["edited", "rejected"]
    reason: str
    proposed: dict[str, str]
    changed_to: dict[str, str]
    by: str
    at: datetime


class InstallWedge(Input, frozen=True):
    repo: Locator
    path: Annotated[str, Meta(max_length=400), about("Its folder, unless that is the root")] = ""
    commit: Annotated[
        str,
        Meta(pattern=r"^(?:[0-9a-f]{7,64})?$"),
        about("Refuse unless the default branch is still here"),
    ] = ""


PREVIEW_WEDGE = Query(
    name="wedges.preview",
    help="Show what installing a folder of the default branch would grant",
    input=InstallWedge,
    output=Offer,
    capability=READ_WEDGES,
    resource=the_members_repo,
    routes=(Route("GET", "/repos/{repo}/wedge"),),
    cli="wedge preview",
    positionals=("repo", "path"),
)

INSTALL_WEDGE = Command(
    name="wedges.install",
    help="Install a folder in its repository's project, as the default branch has it now",
    input=InstallWedge,
    output=Wedge,
    capability=MANAGE_WEDGES,
    resource=the_members_repo,
    routes=(Route("POST", "/repos/{repo}/wedge", 201),),
    cli="wedge install",
    positionals=("repo", "path"),
)


class ListWedges(Input, frozen=True):
    project: ProjectLocator | None = None


LIST_WEDGES = Query(
    name="wedges.list",
    help="List the installed wedges",
    input=ListWedges,
    output=Page[Wedge],
    capability=READ_WEDGES,
    resource=the_visible_projects,
    routes=(Route("GET", "/projects/{project}/wedges"), Route("GET", "/wedges")),
    cli="wedge list",
)


class NameWedge(Input, frozen=True):
    project: ProjectLocator
    wedge: WedgeName


SHOW_WEDGE = Query(
    name="wedges.show",
    help="Show a wedge's commit, its types of task, and what it was granted",
    input=NameWedge,
    output=Wedge,
    capability=READ_WEDGES,
    resource=the_project,
    routes=(Route("GET", "/projects/{project}/wedges/{wedge}"),),
    cli="wedge show",
    positionals=("wedge",),
)

UNINSTALL_WEDGE = Command(
    name="wedges.uninstall",
    help="Uninstall a wedge. Its tasks are interrupted, and its schedules and corrections go",
    input=NameWedge,
    output=Wedge,
    capability=MANAGE_WEDGES,
    resource=the_project,
    routes=(Route("DELETE", "/projects/{project}/wedges/{wedge}"),),
    cli="wedge uninstall",
    positionals=("wedge",),
)

LIST_CORRECTIONS = Query(
    name="wedges.corrections",
    help="List the edits and rejections that ground a wedge's tasks, newest first",
    input=NameWedge,
    output=Page[Correction],
    capability=Capability("wedge.read", Rank.WRITER),
    resource=the_project,
    routes=(Route("GET", "/projects/{project}/wedges/{wedge}/corrections"),),
    cli="wedge corrections",
    positionals=("wedge",),
)


class NameCorrection(NameWedge, frozen=True):
    id: Annotated[Locator, about("Its id, as the list shows it")]


class Forgotten(Struct):
    id: str


REMOVE_CORRECTION = Command(
    name="wedges.forget",
    help="Have a correction ground no more tasks",
    input=NameCorrection,
    output=Forgotten,
    # Whoever may approve can make one, and so may take one away.
    capability=Capability("wedge.correct", Rank.WRITER),
    resource=the_project,
    routes=(Route("DELETE", "/projects/{project}/wedges/{wedge}/corrections/{id}"),),
    cli="wedge forget",
    positionals=("wedge", "id"),
)
