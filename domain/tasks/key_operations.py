from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from domain.access import the_project
from domain.inputs import Input, Locator, about, line
from domain.operations import Command, Page, Query, Route
from domain.projects.operations import ProjectLocator
from domain.roles import Capability, Rank
from domain.tokens.model import ACCOUNT_SCOPE

# Like every capability that leads to a credential, no token's scope carries it.
MANAGE_KEYS = Capability("credential.project_keys", Rank.MAINTAINER)


class ProjectKey(Struct):
    id: str
    name: str
    # What its tasks and the audit log call it.
    actor: str
    grants: tuple[str, ...]
    created_by: str
    created_at: datetime
    expires_at: datetime | None
    # Only when it is made.
    token: str | None = None


class ListKeys(Input, frozen=True):
    project: ProjectLocator


class CreateKey(ListKeys, frozen=True):
    name: Annotated[str, line(100), about("What it is for")]
    records: Annotated[bool, about("Let it read and write cases and records too")] = False
    expires: Annotated[str, Meta(max_length=40), about("A span such as 30d, a date, or never")] = (
        "1y"
    )


class NameKey(ListKeys, frozen=True):
    id: Annotated[Locator, about("Its id, as the list shows it")]


CREATE_KEY = Command(
    name="project_keys.create",
    help="Make a key with which your own front end starts and reads tasks. It is shown only once",
    input=CreateKey,
    output=ProjectKey,
    capability=MANAGE_KEYS,
    resource=the_project,
    seals=ACCOUNT_SCOPE,
    routes=(Route("POST", "/projects/{project}/keys", 201),),
    cli="project key create",
    positionals=("name",),
)

LIST_KEYS = Query(
    name="project_keys.list",
    help="List a project's keys that still work",
    input=ListKeys,
    output=Page[ProjectKey],
    capability=MANAGE_KEYS,
    resource=the_project,
    routes=(Route("GET", "/projects/{project}/keys"),),
    cli="project key list",
)

REVOKE_KEY = Command(
    name="project_keys.revoke",
    help="Revoke a project's key, at once. Its tasks go on",
    input=NameKey,
    output=ProjectKey,
    capability=MANAGE_KEYS,
    resource=the_project,
    routes=(Route("DELETE", "/projects/{project}/keys/{id}"),),
    cli="project key revoke",
    positionals=("id",),
)
