"""A project's webhooks, and each one's deliveries."""

import hmac
from base64 import b64decode, b64encode
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from domain.events import Event, Record, StreamKind
from domain.sealed import Sealed

WEBHOOK_REF = "webhook/webhook"
SECRET_PREFIX = "whsec_"
MAX_FOR_A_PROJECT = 20
# After each failure in turn, so about two days in all.
PAUSES = tuple(timedelta(seconds=seconds) for seconds in (5, 60, 600, 3600, 14_400, 43_200, 86_400))

DeliveryStatus = Literal["pending", "delivered", "failed"]


class WebhookAdded(Event, frozen=True, tag="webhook.webhook.added"):
    id: str
    project: str
    url: Sealed
    secret: Sealed
    # Names, or their first parts. With none, all.
    events: tuple[str, ...]


class WebhookRemoved(Event, frozen=True, tag="webhook.webhook.removed"):
    id: str


class Hook(Struct, frozen=True):
    added: WebhookAdded
    added_by: str
    added_at: datetime
    position: int

    def wants(self, name: str) -> bool:
        return any(f"{name}.".startswith(f"{each}.") for each in self.added.events or [name])


def _evolve_hooks(
    hooks: Mapping[str, Hook], event: WebhookAdded | WebhookRemoved, record: Record
) -> Mapping[str, Hook]:
    if isinstance(event, WebhookAdded):
        return {**hooks, event.id: Hook(event, record.actor, record.at, record.position)}
    return {identity: hook for identity, hook in hooks.items() if identity != event.id}


# One stream for the organisation.
WEBHOOKS = StreamKind[Mapping[str, Hook]](
    "webhooks", WebhookAdded | WebhookRemoved, {}, _evolve_hooks
)


class DeliveryQueued(Event, frozen=True, tag="webhook.delivery.queued"):
    # The event to tell of. Its text is read when it is sent, so a delivery holds none.
    position: int
    event_name: str


class DeliveryTried(Event, frozen=True, tag="webhook.delivery.tried"):
    # The HTTP status, or else why there was none, in Myelin's words.
    answer: int | None
    reason: str
    status: DeliveryStatus


class Attempt(Struct, frozen=True):
    at: datetime
    answer: int | None
    reason: str


class DeliveryState(Struct, frozen=True):
    queued: DeliveryQueued
    at: datetime
    position: int
    status: DeliveryStatus = "pending"
    attempts: tuple[Attempt, ...] = ()


def _evolve_delivery(
    delivery: DeliveryState | None, event: DeliveryQueued | DeliveryTried, record: Record
) -> DeliveryState:
    if isinstance(event, DeliveryQueued):
        return DeliveryState(event, record.at, record.position)
    assert delivery is not None
    attempts = (*delivery.attempts, Attempt(record.at, event.answer, event.reason))
    return replace(delivery, status=event.status, attempts=attempts)


# Numbered within their webhook.
DELIVERY = StreamKind[DeliveryState | None](
    "delivery", DeliveryQueued | DeliveryTried, None, _evolve_delivery
)


def signed_headers(secret: str, identity: str, at: datetime, body: bytes) -> dict[str, str]:
    """As the Standard Webhooks specification has them."""
    timestamp = str(int(at.timestamp()))
    key = b64decode(secret.removeprefix(SECRET_PREFIX))
    signed = f"{identity}.{timestamp}.".encode() + body
    signature = b64encode(hmac.digest(key, signed, "sha256")).decode()
    return {
        "webhook-id": identity,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{signature}",
    }
