from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from domain.access import the_organisation, the_project
from domain.connections.operations import SEND_OUTSIDE
from domain.inputs import Input, Locator, NumberCursor, SmallLimit, about
from domain.operations import Command, Page, Query, Route
from domain.projects.operations import ProjectLocator
from domain.remotes.operations import CREDENTIALS
from domain.roles import Capability, Rank
from domain.webhooks.model import Attempt, DeliveryStatus

READ_WEBHOOKS = Capability("webhook.read", Rank.MAINTAINER)
MANAGE_WEBHOOKS = Capability("webhook.manage", Rank.MAINTAINER)


class Webhook(Struct):
    id: str
    ref: str
    web_url: str
    url: str
    events: tuple[str, ...]
    added_by: str
    added_at: datetime
    # Only in the answer to adding it.
    secret: str | None = None


class Delivery(Struct):
    number: int
    event: str
    status: DeliveryStatus
    queued_at: datetime
    last_answer: str
    attempts: tuple[Attempt, ...]


class InProject(Input, frozen=True):
    project: ProjectLocator


class AddWebhook(InProject, frozen=True):
    url: Annotated[str, Meta(max_length=2000), about("Where each event is posted")]
    event: Annotated[
        tuple[Locator, ...], Meta(max_length=100), about("A name or its first parts (default: all)")
    ] = ()


class NameWebhook(InProject, frozen=True):
    webhook: Annotated[Locator, about("Its id")]


class ListDeliveries(NameWebhook, frozen=True):
    limit: SmallLimit = 30
    cursor: NumberCursor | None = None


class NameDelivery(NameWebhook, frozen=True):
    number: Annotated[int, Meta(ge=1, le=10**9)]


ADD_WEBHOOK = Command(
    name="webhooks.add",
    help="Have a project's events posted to an address, signed",
    input=AddWebhook,
    output=Webhook,
    capability=MANAGE_WEBHOOKS,
    resource=the_project,
    seals=CREDENTIALS,
    routes=(Route("POST", "/projects/{project}/webhooks", 201),),
    cli="webhook add",
    positionals=("url",),
)

REMOVE_WEBHOOK = Command(
    name="webhooks.remove",
    help="Remove a webhook. What it has yet to deliver is dropped",
    input=NameWebhook,
    output=Webhook,
    capability=MANAGE_WEBHOOKS,
    resource=the_project,
    routes=(Route("DELETE", "/projects/{project}/webhooks/{webhook}"),),
    cli="webhook remove",
    positionals=("webhook",),
)

LIST_WEBHOOKS = Query(
    name="webhooks.list",
    help="List a project's webhooks",
    input=InProject,
    output=Page[Webhook],
    capability=READ_WEBHOOKS,
    resource=the_project,
    routes=(Route("GET", "/projects/{project}/webhooks"),),
    cli="webhook list",
)

LIST_DELIVERIES = Query(
    name="webhooks.deliveries",
    help="List a webhook's deliveries, newest first",
    input=ListDeliveries,
    output=Page[Delivery],
    capability=READ_WEBHOOKS,
    resource=the_project,
    routes=(Route("GET", "/projects/{project}/webhooks/{webhook}/deliveries"),),
    cli="webhook deliveries",
    positionals=("webhook",),
)

REDELIVER = Command(
    name="webhooks.redeliver",
    help="Send a delivery's event again",
    input=NameDelivery,
    output=Delivery,
    capability=MANAGE_WEBHOOKS,
    resource=the_project,
    routes=(
        Route("POST", "/projects/{project}/webhooks/{webhook}/deliveries/{number}/again", 202),
    ),
    cli="webhook redeliver",
    positionals=("webhook", "number"),
)


class Queue(Input, frozen=True):
    webhooks: list[str]
    position: int
    event: str


QUEUE_DELIVERIES = Command(
    name="webhooks.queue",
    help="Queue an event for some webhooks",
    input=Queue,
    output=bool,
    capability=SEND_OUTSIDE,
    resource=the_organisation,
)


class RecordTry(Input, frozen=True):
    delivery: str
    answer: int | None
    reason: str = ""
    is_final: bool = False


RECORD_TRY = Command(
    name="webhooks.record",
    help="Record one attempt at a delivery",
    input=RecordTry,
    output=bool,
    capability=SEND_OUTSIDE,
    resource=the_organisation,
)
