from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec

from domain.access import the_organisation
from domain.inputs import Input, Locator, NumberCursor, about
from domain.operations import Command, Page, Query, Route
from domain.privacy.certificates import Certificate, Erased
from domain.privacy.erasures import Order
from domain.privacy.holders import HOLDERS
from domain.roles import Capability, Rank

# No token's scope carries these: a script's token must not be able to destroy or take everything.
MANAGE_PRIVACY = Capability("privacy.manage", Rank.MEMBER)
READ_REQUESTS = Capability("privacy.read", Rank.NOBODY)
_CARRY_OUT = Capability("privacy.carry_out", Rank.OWNER)

Confirm = Annotated[bool, about("Say that you know that this cannot be undone")]
Deactivated = Annotated[Locator, about("For an owner: a deactivated person (default: you)")]


class Mine(Input, frozen=True):
    pass


class Holding(msgspec.Struct):
    scope: str
    title: str
    holds: str
    # How many events hold text of this scope that can be read.
    events: int


class AgentData(msgspec.Struct):
    events: int
    agents: int
    # Once it has been erased, no agent ever works for this person again.
    erased: bool


class PrivacyRequest(msgspec.Struct):
    id: str
    ref: str
    web_url: str
    scope: str
    user: str
    status: Literal["pending", "completed"]
    requested_by: str
    requested_at: datetime
    completed_at: datetime | None
    # The certificate's content address.
    certificate: str | None


LIST_HOLDINGS = Query(
    name="privacy.status",
    help="Show what text is held under your keys",
    input=Mine,
    output=Page[Holding],
    capability=MANAGE_PRIVACY,
    resource=the_organisation,
    routes=(Route("GET", "/privacy/holdings"),),
    cli="privacy status",
)

SHOW_AGENT_DATA = Query(
    name="privacy.agent_data",
    help="Show what is held about your agents' work",
    input=Mine,
    output=AgentData,
    capability=MANAGE_PRIVACY,
    resource=the_organisation,
    routes=(Route("GET", "/privacy/agent-data"),),
    cli="privacy agent-data status",
)


class EraseAgentData(Input, frozen=True):
    confirm: Confirm = False


ERASE_AGENT_DATA = Command(
    name="privacy.erase_agent_data",
    help="Erase your agent data, and end all work by agents for you, for good",
    input=EraseAgentData,
    output=PrivacyRequest,
    capability=MANAGE_PRIVACY,
    resource=the_organisation,
    routes=(Route("POST", "/privacy/agent-data/erase", 202),),
    cli="privacy agent-data erase",
)


class RequestErasure(Input, frozen=True):
    scope: Annotated[Locator, about(f"One of {', '.join(HOLDERS)}. The last erases them all")]
    confirm: Confirm = False
    user: Deactivated | None = None


REQUEST_ERASURE = Command(
    name="privacy.erase",
    help="Erase all that you wrote in one scope, for good",
    input=RequestErasure,
    output=PrivacyRequest,
    capability=MANAGE_PRIVACY,
    resource=the_organisation,
    routes=(Route("POST", "/privacy/requests", 202),),
    cli="privacy request erase",
    positionals=("scope",),
)


class ListRequests(Input, frozen=True):
    user: Annotated[Locator, about("For an owner: someone else")] | None = None


LIST_REQUESTS = Query(
    name="privacy.requests",
    help="List your erasure requests",
    input=ListRequests,
    output=Page[PrivacyRequest],
    capability=MANAGE_PRIVACY,
    resource=the_organisation,
    routes=(Route("GET", "/privacy/requests"),),
    cli="privacy request list",
)


class NameRequest(Input, frozen=True):
    id: Annotated[Locator, about("The request's id")]


SHOW_REQUEST = Query(
    name="privacy.request",
    help="Show how far an erasure has come",
    input=NameRequest,
    output=PrivacyRequest,
    capability=READ_REQUESTS,
    resource=the_organisation,
    routes=(Route("GET", "/privacy/requests/{id}"),),
    cli="privacy request status",
    positionals=("id",),
)

SHOW_CERTIFICATE = Query(
    name="privacy.certificate",
    help="Print the signed certificate of a completed erasure",
    input=NameRequest,
    output=Certificate,
    capability=READ_REQUESTS,
    resource=the_organisation,
    routes=(Route("GET", "/privacy/requests/{id}/certificate"),),
    cli="privacy request certificate",
    positionals=("id",),
)


class ExportMine(Input, frozen=True):
    cursor: NumberCursor | None = None


EXPORT_MINE = Query(
    name="privacy.export",
    help="Print all that is held about you, as JSON Lines",
    input=ExportMine,
    output=Page[dict[str, Any]],
    capability=MANAGE_PRIVACY,
    resource=the_organisation,
    routes=(Route("GET", "/privacy/export"),),
)


class RecordDestruction(Input, frozen=True):
    id: str
    unreached_backups: list[str]


RECORD_DESTRUCTION = Command(
    name="privacy.record_destruction",
    help="Record that an erasure's keys are destroyed",
    input=RecordDestruction,
    output=bool,
    capability=_CARRY_OUT,
    resource=the_organisation,
)


class Certify(Input, frozen=True):
    id: str
    erased: list[Erased]


CERTIFY = Command(
    name="privacy.certify",
    help="Complete an erasure",
    input=Certify,
    output=bool,
    capability=_CARRY_OUT,
    resource=the_organisation,
)


class Reconcile(Input, frozen=True):
    orders: list[Order]
    # The keyring's keys, each as a person, a scope and an id.
    keys: list[tuple[str, str, str]]


RECONCILE = Command(
    name="privacy.reconcile",
    help="Bring a restored log level with the keyring",
    input=Reconcile,
    output=bool,
    capability=_CARRY_OUT,
    resource=the_organisation,
)
