"""Sends one action: claims it, adds the secret, and takes that out of the reply again."""

import asyncio
from base64 import b64encode
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate
from urllib.parse import parse_qsl, urlencode, urlsplit

from commands.connections.presenting import ERASED_PAYLOAD, open_payload
from commands.connections.vault import ERASED_ENDPOINT, endpoint_in
from commands.core import Core
from commands.session import Session
from domain.connections.actions import ACTION, Reply
from domain.connections.echoes import EchoRedactor
from domain.connections.model import CONNECTIONS, Endpoint
from domain.connections.operations import CLAIM_ACTION, REPORT_ACTION, Claim, Report
from domain.connections.payloads import Payload
from domain.errors import Unavailable
from domain.sealed import ERASED_TEXT
from runners.egress import Guard
from runners.outside import wire
from runners.outside.wire import NotSent, Response, Unanswered

MAX_REPLY_BYTES = 256 << 10
_SHOWN_HEADERS = ("content-type", "location", "link", "retry-after")


async def send_action(core: Core, guard: Guard, org: str, identity: str) -> None:
    # Under a fresh key: a replayed claim would be granted again.
    attempt = await core.execute(await core.operate(org), CLAIM_ACTION, Claim(identity))
    if not attempt:
        return
    session = await core.operate(org)
    try:
        report = Report(identity, attempt, "done", reply=await _send(session, guard, identity))
    except NotSent as failure:
        report = Report(identity, attempt, "failed", str(failure))
    except Unanswered as doubt:
        report = Report(identity, attempt, "unknown", str(doubt))
    while True:
        try:
            await core.execute(session, REPORT_ACTION, report, f"report {identity} {attempt}")
            return
        except Unavailable:
            # Only this process knows the outcome.
            await asyncio.sleep(1)


async def _send(session: Session, guard: Guard, identity: str) -> Reply:
    action = await session.snapshot.load(ACTION, identity)
    assert action is not None
    project = action.requested.project
    connection = (await session.snapshot.load(CONNECTIONS, project)).find(
        action.requested.connection
    )
    if connection is None:
        raise NotSent("its connection was removed")
    stream, payload = CONNECTIONS.stream(project), await open_payload(session, action)
    endpoint = endpoint_in(await session.snapshot.open(connection.endpoint, stream))
    secret = await session.snapshot.open(connection.secret, stream)
    if payload is ERASED_PAYLOAD or endpoint is ERASED_ENDPOINT or secret == ERASED_TEXT:
        raise NotSent("it, or its connection's secret, has been erased")

    # A restored log uses the same numbers again, but never at the same time.
    unique = f"action {session.org} {identity} {action.at.isoformat()}"
    key = session.stores.keyring.installation_key.fingerprint(unique.encode())[:16].hex()
    if endpoint.is_mail:
        message = _message(endpoint, payload, key)
        response = await wire.send_mail(guard, endpoint.url, secret, message, payload.recipients)
    else:
        response = await _request(guard, endpoint, secret, payload, key)
    return await asyncio.to_thread(_without_secret, response, secret)


def _message(endpoint: Endpoint, payload: Payload, key: str) -> EmailMessage:
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message["From"], message["To"] = endpoint.sender, ", ".join(payload.recipients)
    message["Subject"] = payload.subject
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = f"<{key}@{endpoint.sender.rpartition('@')[2]}>"
    message.set_content(payload.body)
    return message


async def _request(
    guard: Guard, endpoint: Endpoint, secret: str, payload: Payload, key: str
) -> Response:
    url, headers, body = endpoint.url + payload.path, {"Accept": "application/json, */*"}, b""
    if payload.body:
        body, headers["Content-Type"] = payload.encoded(endpoint)
    if endpoint.idempotency_header and not payload.is_read:
        headers[endpoint.idempotency_header] = key
    query = urlsplit(url).query
    parameters = {name.lower() for name, _ in parse_qsl(query, keep_blank_values=True)}
    # Many frameworks would let this turn a read, which passes unasked, into an action.
    if payload.is_read and "_method" in parameters:
        raise NotSent("a read may not have the parameter _method")
    match endpoint.auth:
        case "bearer":
            headers["Authorization"] = f"Bearer {secret}"
        case "basic":
            pair = secret if ":" in secret else f"{secret}:"
            headers["Authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
        case "header":
            headers[endpoint.auth_name] = secret
        case "query" if endpoint.auth_name.lower() in parameters:
            # The receiver might take the caller's, and so act in someone else's account.
            raise NotSent(f"the parameter {endpoint.auth_name} is the connection's own")
        case "query":
            parameter = urlencode({endpoint.auth_name: secret})
            url = f"{url}&{parameter}" if query else f"{url.removesuffix('?')}?{parameter}"
    return await wire.request(guard, payload.method, url, headers, body, MAX_REPLY_BYTES)


def _without_secret(response: Response, secret: str) -> Reply:
    redactor = EchoRedactor(secret)
    text = redactor.redact(response.text.replace("\0", ""))
    if response.is_cut:
        # The cut may have fallen inside an echo.
        text = text[: max(len(text) - redactor.longest_echo, 0)]
    shown = (name for name in _SHOWN_HEADERS if name in response.headers)
    headers = {name: redactor.redact(response.headers[name])[:2000] for name in shown}
    return Reply(response.status, headers, text, response.is_cut)
