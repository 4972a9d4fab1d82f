"""Connections go in and are listed. Only the runner that sends a call opens a secret."""

import msgspec

from commands.handlers import answers, decides
from commands.session import Session
from commands.transaction import Transaction
from domain.access import Projects
from domain.connections import operations
from domain.connections.addresses import MAIL, WEB, read_address, read_mailbox
from domain.connections.model import (
    CONNECTION_REF,
    CONNECTIONS,
    MAX_CONNECTIONS,
    ConnectionAdded,
    ConnectionEvent,
    ConnectionRemoved,
    Connections,
    ConnectionState,
    Endpoint,
    SecretReplaced,
)
from domain.connections.operations import AddConnection, Connection, NameConnection, ReplaceSecret
from domain.errors import Conflict, Invalid, NotFound
from domain.operations import Page
from domain.projects.model import Project
from domain.sealed import ERASED_TEXT

# Shorter ones could not be taken out of a reply without ruining it.
MIN_SECRET_LENGTH = 6
ERASED_ENDPOINT = Endpoint(ERASED_TEXT)


def endpoint_in(text: str) -> Endpoint:
    return ERASED_ENDPOINT if text == ERASED_TEXT else msgspec.json.decode(text, type=Endpoint)


async def open_endpoint(tx: Transaction, project: str, connection: ConnectionState) -> Endpoint:
    return endpoint_in(await tx.open(connection.endpoint, CONNECTIONS, project))


async def _show(session: Session, placed: tuple[str, ConnectionState]) -> Connection:
    project, connection = session.access.directory.projects[placed[0]], placed[1]
    endpoint = endpoint_in(
        await session.snapshot.open(connection.endpoint, CONNECTIONS.stream(project.id))
    )
    return Connection(
        id=connection.id,
        ref=session.ref(CONNECTION_REF, f"{project.prefix}:{connection.name}"),
        web_url=session.web_url(f"/projects/{project.prefix}/connections"),
        name=connection.name,
        project=project.prefix,
        url=endpoint.url,
        auth=endpoint.auth,
        secret_set_by=session.access.directory.name_of(connection.set_by),
        secret_set_at=connection.set_at,
    )


def _endpoint(request: AddConnection) -> Endpoint:
    address = read_address(request.url.strip(), (*WEB, *MAIL))
    if address.query:
        raise Invalid("url must have no query; for a secret in one, use auth query")
    url = address.geturl().rstrip("/")
    if address.scheme in MAIL:
        sender = read_mailbox("sender", request.sender)
        return Endpoint(url, "basic" if address.username else "none", sender=sender)
    if (request.auth in ("header", "query")) != bool(request.auth_name):
        raise Invalid("auth_name goes with auth header and auth query, which both need it")
    return Endpoint(
        url, request.auth, request.auth_name, request.encoding, request.idempotency_header
    )


def _checked(endpoint: Endpoint, secret: str) -> str:
    secret = secret.strip()
    if endpoint.auth == "none" and secret:
        raise Invalid("This connection sends no secret; for mail, name the user in the url")
    if endpoint.auth != "none" and len(secret) < MIN_SECRET_LENGTH:
        raise Invalid(f"secret must have {MIN_SECRET_LENGTH} characters or more, or give auth none")
    return secret


async def _find(tx: Transaction, project: Project, name: str) -> ConnectionState:
    connection = (await tx.load(CONNECTIONS, project.id)).find(name)
    if connection is None:
        raise NotFound(f"{project.prefix} has no connection {name}")
    return connection


async def _record(
    tx: Transaction, project: Project, name: str, event: ConnectionEvent
) -> Connections:
    subject = tx.ref(CONNECTION_REF, f"{project.prefix}:{name}")
    return await tx.append(CONNECTIONS, project.id, subject, event)


@decides(operations.ADD_CONNECTION, present=_show)
async def add(
    tx: Transaction, project: Project, request: AddConnection
) -> tuple[str, ConnectionState]:
    known, endpoint = await tx.load(CONNECTIONS, project.id), _endpoint(request)
    if known.find(request.name):
        raise Conflict(f"{project.prefix} has a connection {request.name}; rotate or remove it")
    if len(list(known)) >= MAX_CONNECTIONS:
        raise Conflict(f"A project may have at most {MAX_CONNECTIONS} connections")
    texts = (msgspec.json.encode(endpoint).decode(), _checked(endpoint, request.secret))
    sealed = (tx.seal(text, CONNECTIONS, project.id) for text in texts)
    added = ConnectionAdded(tx.new_id(), request.name, *sealed)
    return project.id, (await _record(tx, project, request.name, added))[added.id]


@decides(operations.REPLACE_SECRET, present=_show)
async def rotate(
    tx: Transaction, project: Project, request: ReplaceSecret
) -> tuple[str, ConnectionState]:
    connection = await _find(tx, project, request.name)
    secret = _checked(await open_endpoint(tx, project.id, connection), request.secret)
    replaced = SecretReplaced(connection.id, tx.seal(secret, CONNECTIONS, project.id))
    return project.id, (await _record(tx, project, connection.name, replaced))[connection.id]


@decides(operations.REMOVE_CONNECTION, present=_show)
async def remove(
    tx: Transaction, project: Project, request: NameConnection
) -> tuple[str, ConnectionState]:
    connection = await _find(tx, project, request.name)
    await _record(tx, project, connection.name, ConnectionRemoved(connection.id))
    return project.id, connection


@answers(operations.LIST_CONNECTIONS)
async def list_connections(session: Session, projects: Projects, _: object) -> Page[Connection]:
    shown = [
        await _show(session, (project, connection))
        for project in projects.ids
        for connection in await session.snapshot.load(CONNECTIONS, project)
    ]
    return Page(sorted(shown, key=lambda each: (each.project, each.name.lower())))
