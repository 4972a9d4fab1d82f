"""A project's connections: each a fixed address outside, and the secret that goes with it."""

from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from domain.events import Event, Record, StreamKind
from domain.register import Register
from domain.sealed import Sealed

CONNECTION_REF = "connection/connection"
MAX_CONNECTIONS = 200

Auth = Literal["bearer", "basic", "header", "query", "none"]
Encoding = Literal["json", "form"]


class Endpoint(Struct, frozen=True):
    """It never changes, so an approval cannot come to mean another place."""

    url: str
    auth: Auth = "bearer"
    # The header or the query parameter that carries the secret.
    auth_name: str = ""
    encoding: Encoding = "json"
    # The receiver does a request only once for each value of this header.
    idempotency_header: str = ""
    sender: str = ""

    @property
    def is_mail(self) -> bool:
        return self.url.startswith("smtp")


class ConnectionAdded(Event, frozen=True, tag="connection.connection.added"):
    id: str
    name: str
    # An `Endpoint` as JSON.
    endpoint: Sealed
    secret: Sealed


class SecretReplaced(Event, frozen=True, tag="connection.secret.replaced"):
    id: str
    secret: Sealed


class ConnectionRemoved(Event, frozen=True, tag="connection.connection.removed"):
    id: str


class ConnectionState(Struct, frozen=True):
    id: str
    name: str
    endpoint: Sealed
    secret: Sealed
    set_by: str
    set_at: datetime

    @property
    def handle(self) -> str:
        return self.name


Connections = Register[ConnectionState]
ConnectionEvent = ConnectionAdded | SecretReplaced | ConnectionRemoved


def evolve(known: Connections, event: ConnectionEvent, record: Record) -> Connections:
    match event:
        case ConnectionAdded(identity, name, endpoint, secret):
            return known.put(
                ConnectionState(identity, name, endpoint, secret, record.actor, record.at)
            )
        case SecretReplaced(identity, secret):
            return known.put(
                replace(known[identity], secret=secret, set_by=record.actor, set_at=record.at)
            )
        case ConnectionRemoved():
            return known.without(event.id)


# One stream for each project.
CONNECTIONS = StreamKind[Connections]("connections", ConnectionEvent, Register(), evolve)
