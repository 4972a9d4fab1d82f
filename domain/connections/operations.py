from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct

from domain.access import the_organisation, the_project, the_visible_projects
from domain.agents.model import AGENT_DATA
from domain.connections.actions import ActionStatus, Outcome, Reply
from domain.connections.model import Auth, Encoding
from domain.connections.payloads import Payload
from domain.inputs import Input, Locator, NumberCursor, SmallLimit, about, rule
from domain.operations import Command, Page, Query, Route
from domain.projects.operations import ProjectLocator
from domain.refs import Handle
from domain.remotes.operations import CREDENTIALS
from domain.roles import Capability, Rank
from domain.tools.declaration import Tool

READ_CONNECTIONS = Capability("connection.read", Rank.MEMBER)
# The project's writers hold it. The handler finds which project a name means.
CALL_CONNECTIONS = Capability("connection.call", Rank.MEMBER)
MANAGE_CONNECTIONS = Capability("connection.manage", Rank.MAINTAINER)
SEND_OUTSIDE = Capability("session.outside", Rank.OWNER)

Secret = Annotated[
    str, rule("must be at most 4,000 characters of printable ASCII", r"^[ -~]*$(?!\n)", 4000)
]
FieldName = Annotated[
    str, rule("must be a header's or parameter's name, in ASCII", r"^[A-Za-z0-9_.-]*$(?!\n)", 100)
]


class Connection(Struct):
    id: str
    ref: str
    web_url: str
    name: str
    project: str
    url: str
    auth: Auth
    secret_set_by: str
    secret_set_at: datetime


class Action(Struct):
    id: str
    ref: str
    web_url: str
    number: int
    connection: str
    summary: str
    status: ActionStatus
    # With the approver's changes.
    request: Payload
    reply: Reply | None
    reason: str
    asked_by: str
    asked_at: datetime
    # The gate that it waits at, or passed.
    gate: str | None
    approved_by: str | None
    envelope: str | None


class NameConnection(Input, frozen=True):
    project: ProjectLocator
    name: Handle


class ReplaceSecret(NameConnection, frozen=True):
    secret: Secret


class AddConnection(NameConnection, frozen=True):
    url: Annotated[str, Meta(max_length=2000), about("https://HOST/BASE, or smtp://USER@HOST:587")]
    secret: Secret = ""
    auth: Annotated[Auth, about("How the secret is sent; for basic it is USER:PASSWORD")] = "bearer"
    auth_name: Annotated[FieldName, about("The header or parameter, for those two ways")] = ""
    encoding: Annotated[Encoding, about("How a body is sent")] = "json"
    idempotency_header: Annotated[
        FieldName, about("One that the receiver honours, so that a lost send can be repeated")
    ] = ""
    sender: Annotated[str, Meta(max_length=320), about("The address that mail is from")] = ""


ADD_CONNECTION = Command(
    name="connections.add",
    help="Add a connection. Its secret comes on standard input, and is never shown again",
    input=AddConnection,
    output=Connection,
    capability=MANAGE_CONNECTIONS,
    resource=the_project,
    seals=CREDENTIALS,
    routes=(Route("POST", "/projects/{project}/connections", 201),),
    cli="connection add",
    positionals=("name",),
)

REPLACE_SECRET = Command(
    name="connections.rotate",
    help="Replace a connection's secret with the one on standard input",
    input=ReplaceSecret,
    output=Connection,
    capability=MANAGE_CONNECTIONS,
    resource=the_project,
    seals=CREDENTIALS,
    routes=(Route("PUT", "/projects/{project}/connections/{name}/secret"),),
    cli="connection rotate",
    positionals=("name",),
)

REMOVE_CONNECTION = Command(
    name="connections.remove",
    help="Remove a connection. Nothing more is sent through it, approved or not",
    input=NameConnection,
    output=Connection,
    capability=MANAGE_CONNECTIONS,
    resource=the_project,
    routes=(Route("DELETE", "/projects/{project}/connections/{name}"),),
    cli="connection remove",
    positionals=("name",),
)


class ListConnections(Input, frozen=True):
    project: ProjectLocator | None = None


LIST_CONNECTIONS = Query(
    name="connections.list",
    help="List the connections to outside services",
    input=ListConnections,
    output=Page[Connection],
    capability=READ_CONNECTIONS,
    resource=the_visible_projects,
    routes=(Route("GET", "/projects/{project}/connections"), Route("GET", "/connections")),
    cli="connection list",
    tool=Tool(("project",), hides=("secret_set_by", "secret_set_at", "auth")),
)


class Call(Input, frozen=True):
    connection: Annotated[Locator, about("Its name or ref")]
    method: (
        Annotated[str, Meta(max_length=10), about("Default: GET, or POST with a body")] | None
    ) = None
    path: Annotated[str, Meta(max_length=4000), about("Beneath its address, with any query")] = "/"
    body: Annotated[
        dict[str, Any] | list[Any] | str | None, about("JSON. For mail: to, subject and text")
    ] = None
    project: ProjectLocator | None = None


CALL = Command(
    name="connections.call",
    help="Call an outside service. A read is answered; anything else waits for approval",
    input=Call,
    output=Action,
    capability=CALL_CONNECTIONS,
    resource=the_organisation,
    seals=AGENT_DATA,
    routes=(Route("POST", "/connection-calls", 202),),
    cli="connection call",
    positionals=("connection", "method", "path"),
    tool=Tool(("connection", "method", "path", "body")),
)


class ListActions(Input, frozen=True):
    project: ProjectLocator
    limit: SmallLimit = 30
    cursor: NumberCursor | None = None


LIST_ACTIONS = Query(
    name="connections.actions",
    help="List the calls that were made or asked for, newest first",
    input=ListActions,
    output=Page[Action],
    capability=READ_CONNECTIONS,
    resource=the_project,
    routes=(Route("GET", "/projects/{project}/actions"),),
    cli="connection history",
)


class NameAction(Input, frozen=True):
    project: ProjectLocator
    number: Annotated[int, Meta(ge=1, le=10**9)]


SHOW_ACTION = Query(
    name="connections.action",
    help="Show one call, and its reply",
    input=NameAction,
    output=Action,
    capability=READ_CONNECTIONS,
    resource=the_project,
    routes=(Route("GET", "/projects/{project}/actions/{number}"),),
    cli="connection show",
    positionals=("number",),
)


class Claim(Input, frozen=True):
    action: str


CLAIM_ACTION = Command(
    name="connections.claim",
    help="Take the next attempt at an action, or none if it must not be sent",
    input=Claim,
    output=int,
    capability=SEND_OUTSIDE,
    resource=the_organisation,
)


INTERRUPT_ACTION = Command(
    name="connections.interrupt",
    help="End an action that was on its way when a backup was taken",
    input=Claim,
    output=bool,
    capability=SEND_OUTSIDE,
    resource=the_organisation,
)


class Report(Claim, frozen=True):
    attempt: int
    status: Outcome
    reason: str = ""
    reply: Reply | None = None


REPORT_ACTION = Command(
    name="connections.report",
    help="Record what became of an attempt",
    input=Report,
    output=bool,
    capability=SEND_OUTSIDE,
    resource=the_organisation,
)
