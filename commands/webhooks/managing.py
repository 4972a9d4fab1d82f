"""Adding and removing webhooks, and their delivery log."""

from base64 import b64encode

from commands.access import Streams
from commands.automations.sources import ADMITTED
from commands.handlers import answers, as_it_is, decides
from commands.session import Session
from commands.transaction import Transaction
from commands.webhooks.delivering import queue
from domain.connections.addresses import WEB, read_address
from domain.errors import Conflict, Invalid, NotFound
from domain.events import numbered
from domain.operations import Page
from domain.projects.model import Project
from domain.webhooks import operations
from domain.webhooks.model import (
    DELIVERY,
    MAX_FOR_A_PROJECT,
    SECRET_PREFIX,
    WEBHOOK_REF,
    WEBHOOKS,
    DeliveryState,
    Hook,
    WebhookAdded,
    WebhookRemoved,
)
from domain.webhooks.operations import (
    AddWebhook,
    Delivery,
    ListDeliveries,
    NameDelivery,
    NameWebhook,
    Webhook,
)
from store import log


async def _show(session: Session, hook: Hook) -> Webhook:
    added, directory = hook.added, session.access.directory
    return Webhook(
        id=added.id,
        ref=session.ref(WEBHOOK_REF, added.id),
        web_url=session.web_url(
            f"/projects/{directory.projects[added.project].prefix}/webhooks/{added.id}"
        ),
        url=await session.snapshot.open(added.url, WEBHOOKS.stream()),
        events=added.events,
        added_by=directory.name_of(hook.added_by),
        added_at=hook.added_at,
    )


async def _reveal(session: Session, hook: Hook) -> Webhook:
    shown = await _show(session, hook)
    shown.secret = await session.snapshot.open(hook.added.secret, WEBHOOKS.stream())
    return shown


async def _hooks_of(streams: Streams, project: Project) -> list[Hook]:
    return [
        hook for hook in (await streams.load(WEBHOOKS)).values() if hook.added.project == project.id
    ]


async def _find(streams: Streams, project: Project, identity: str) -> Hook:
    for hook in await _hooks_of(streams, project):
        if hook.added.id == identity.rpartition("/")[2]:
            return hook
    raise NotFound(f"{project.prefix} has no webhook {identity}")


def _events_in(asked: tuple[str, ...]) -> tuple[str, ...]:
    names = {name.lower().strip(".*") for each in asked for name in each.replace(",", " ").split()}
    for name in names - {""}:
        if not any(f"{known}.".startswith(f"{name}.") for known in ADMITTED):
            starts = sorted({".".join(known.split(".")[:2]) for known in ADMITTED})
            raise Invalid(
                f"No event's name starts with {name}; they start with {', '.join(starts)}"
            )
    return () if "" in names else tuple(sorted(names))


@decides(operations.ADD_WEBHOOK, present=_reveal)
async def add(tx: Transaction, project: Project, request: AddWebhook) -> Hook:
    if len(await _hooks_of(tx, project)) >= MAX_FOR_A_PROJECT:
        raise Conflict(f"A project may have at most {MAX_FOR_A_PROJECT} webhooks")
    texts = (
        read_address(request.url.strip(), WEB).geturl(),
        SECRET_PREFIX + b64encode(tx.secret[:24]).decode(),
    )
    url, secret = (tx.seal(text, WEBHOOKS, "") for text in texts)
    added = WebhookAdded(tx.new_id(), project.id, url, secret, _events_in(request.event))
    return (await tx.append(WEBHOOKS, "", tx.ref(WEBHOOK_REF, added.id), added))[added.id]


@decides(operations.REMOVE_WEBHOOK, present=_show)
async def remove(tx: Transaction, project: Project, request: NameWebhook) -> Hook:
    hook = await _find(tx, project, request.webhook)
    await tx.append(WEBHOOKS, "", tx.ref(WEBHOOK_REF, hook.added.id), WebhookRemoved(hook.added.id))
    return hook


@answers(operations.LIST_WEBHOOKS)
async def list_webhooks(session: Session, project: Project, _: object) -> Page[Webhook]:
    return Page([await _show(session, hook) for hook in await _hooks_of(session.snapshot, project)])


def _show_delivery(number: int, delivery: DeliveryState) -> Delivery:
    last = delivery.attempts[-1] if delivery.attempts else None
    answer = str(last.answer or last.reason) if last else ""
    return Delivery(
        number, delivery.queued.event_name, delivery.status, delivery.at, answer, delivery.attempts
    )


@answers(operations.LIST_DELIVERIES)
async def list_deliveries(
    session: Session, project: Project, request: ListDeliveries
) -> Page[Delivery]:
    series = (await _find(session.snapshot, project, request.webhook)).added.id
    newest = await log.highest_number(session.stores.database, session.org, DELIVERY.stream(series))
    start = min(newest, int(request.cursor or newest))
    end, shown = max(start - request.limit, 0), []
    for number in range(start, end, -1):
        if delivery := await session.snapshot.load(DELIVERY, numbered(series, number)):
            shown.append(_show_delivery(number, delivery))
    return Page(shown, str(end) if end else None)


@decides(operations.REDELIVER, present=as_it_is)
async def redeliver(tx: Transaction, project: Project, request: NameDelivery) -> Delivery:
    series = (await _find(tx, project, request.webhook)).added.id
    earlier = await tx.load(DELIVERY, numbered(series, request.number))
    if earlier is None:
        raise NotFound(f"That webhook has no delivery {request.number}")
    return _show_delivery(*await queue(tx, series, earlier.queued))
