from datetime import datetime
from typing import Annotated

import msgspec

from domain.access import the_organisation, the_project
from domain.inputs import Cursor, Input, Limit, Locator, about, line, rule
from domain.operations import Command, Page, Query, Route
from domain.people.operations import UserLocator
from domain.roles import Capability, ProjectRole, Rank
from domain.tools.declaration import Tool

READ_PROJECTS = Capability("project.read", Rank.MEMBER)
CREATE_PROJECTS = Capability("project.create", Rank.MEMBER)
MANAGE_PROJECT = Capability("project.manage", Rank.MAINTAINER)

ProjectLocator = Annotated[Locator, about("The project's prefix or id")]
Prefix = Annotated[
    str,
    rule(
        "must be 2 to 10 letters or digits, starting with a letter",
        r"^[A-Za-z][A-Za-z0-9]+$(?!\n)",
        10,
    ),
]


class ProjectView(msgspec.Struct):
    id: str
    ref: str
    web_url: str
    name: str
    prefix: str
    created_at: datetime
    default_issue_type: str
    default_issue_type_id: str


class Member(msgspec.Struct):
    id: str
    ref: str
    name: str
    project: str
    role: ProjectRole | None
    active: bool = True


class CreateProject(Input, frozen=True):
    name: Annotated[str, line(100), about("The project's name")]
    prefix: Annotated[Prefix, about("What its issue keys start with: DX gives DX-1")]

    def __post_init__(self) -> None:
        self.tidy("name", self.name.strip())
        self.tidy("prefix", self.prefix.upper())


class ShowProject(Input, frozen=True):
    project: ProjectLocator


class ListProjects(Input, frozen=True):
    limit: Limit = 100
    cursor: Cursor | None = None


class AddMember(Input, frozen=True):
    project: ProjectLocator
    user: UserLocator
    role: Annotated[ProjectRole, about("What they may do in the project")] = "writer"


class RemoveMember(Input, frozen=True):
    project: ProjectLocator
    user: UserLocator


class ListMembers(Input, frozen=True):
    project: ProjectLocator
    limit: Limit = 100
    cursor: Cursor | None = None


CREATE_PROJECT = Command(
    name="projects.create",
    help="Create a project, with you as its maintainer",
    input=CreateProject,
    output=ProjectView,
    capability=CREATE_PROJECTS,
    resource=the_organisation,
    routes=(Route("POST", "/projects", 201),),
    cli="project create",
    positionals=("name",),
)

LIST_PROJECTS = Query(
    name="projects.list",
    help="List the projects that you can see",
    input=ListProjects,
    output=Page[ProjectView],
    capability=READ_PROJECTS,
    resource=the_organisation,
    routes=(Route("GET", "/projects"),),
    cli="project list",
    tool=Tool(
        ("limit", "cursor"),
        help="List projects, with their refs, issue prefixes and default issue types",
        lists_names=True,
    ),
)

SHOW_PROJECT = Query(
    name="projects.show",
    help="Show a project",
    input=ShowProject,
    output=ProjectView,
    capability=READ_PROJECTS,
    resource=the_project,
    routes=(Route("GET", "/projects/{project}"),),
    cli="project show",
    positionals=("project",),
)

ADD_MEMBER = Command(
    name="projects.add_member",
    help="Give a person a role in a project, or change it",
    input=AddMember,
    output=Member,
    capability=MANAGE_PROJECT,
    resource=the_project,
    routes=(Route("PUT", "/projects/{project}/members/{user}"),),
    cli="project member add",
    positionals=("user",),
)

REMOVE_MEMBER = Command(
    name="projects.remove_member",
    help="Take a person out of a project, at once",
    input=RemoveMember,
    output=Member,
    capability=MANAGE_PROJECT,
    resource=the_project,
    routes=(Route("DELETE", "/projects/{project}/members/{user}"),),
    cli="project member remove",
    positionals=("user",),
)

LIST_MEMBERS = Query(
    name="projects.list_members",
    help="List a project's members",
    input=ListMembers,
    output=Page[Member],
    capability=READ_PROJECTS,
    resource=the_project,
    routes=(Route("GET", "/projects/{project}/members"),),
    cli="project member list",
)
