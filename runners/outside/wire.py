"""One request or one mail, through the egress guard. It follows no redirect and never retries."""

import asyncio
import socket
from collections.abc import Mapping
from email.message import EmailMessage
from functools import cache
from ssl import SSLContext
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import aiosmtplib
import httpx

from runners.egress import EgressFailed, Guard
from runners.egress_proxy import guarded_proxy

SECONDS = 30
_PORTS = {"smtp": 587, "smtps": 465}


class NotSent(Exception):
    """Surely nothing was done. The message is in Myelin's words, and never the receiver's."""


class Unanswered(Exception):
    """It may have been done. The message is in Myelin's words."""


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    text: str
    is_cut: bool


@cache
def _trust() -> SSLContext:
    """It heeds SSL_CERT_FILE."""
    return httpx.create_ssl_context()


async def request(
    guard: Guard, method: str, url: str, headers: Mapping[str, str], body: bytes, max_bytes: int
) -> Response:
    target = urlsplit(url)
    if target.scheme == "http" and not guard.lists(target.hostname or "", target.port or 80):
        raise NotSent("plain http is sent only to an address in MYELIN_EGRESS_ALLOW")
    has_begun = False

    async def trace(step: str, _: object) -> None:
        nonlocal has_begun
        has_begun = has_begun or step.endswith("send_request_headers.started")

    # A compressed reply could unfold past any bound, and would hide an echoed secret.
    plainly = {**headers, "Accept-Encoding": "identity", "User-Agent": "Myelin"}
    async with (
        guarded_proxy(guard, len(body) + max_bytes + (4 << 20)) as proxy,
        httpx.AsyncClient(proxy=proxy.url, verify=_trust(), trust_env=False, timeout=None) as http,
    ):
        try:
            async with (
                asyncio.timeout(SECONDS),
                http.stream(
                    method, url, headers=plainly, content=body, extensions={"trace": trace}
                ) as reply,
            ):
                return await _read(reply, max_bytes)
        # httpx lets a UnicodeError through for a host that is not valid Punycode.
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, TimeoutError) as error:
            if has_begun:
                raise Unanswered(f"no answer came ({type(error).__name__})") from None
            raise NotSent(
                proxy.failure or f"it could not connect ({type(error).__name__})"
            ) from None


async def _read(reply: httpx.Response, max_bytes: int) -> Response:
    content, is_cut = bytearray(), reply.headers.get("Content-Encoding", "identity") != "identity"
    if is_cut:
        return Response(reply.status_code, reply.headers, "", is_cut)
    try:
        async for chunk in reply.aiter_raw():
            content += chunk
            if is_cut := len(content) > max_bytes:
                break
    except httpx.HTTPError:
        is_cut = True  # Its status has said what became of the request.
    text = content[:max_bytes].decode(reply.encoding or "utf-8", errors="replace")
    return Response(reply.status_code, reply.headers, text, is_cut)


async def send_mail(
    guard: Guard, url: str, password: str, message: EmailMessage, to: list[str]
) -> Response:
    server, has_begun = urlsplit(url), False
    host, port = server.hostname or "", server.port or _PORTS[server.scheme]
    is_tls = server.scheme == "smtps"
    # None takes STARTTLS if it is offered, and True insists on it.
    start_tls = None if guard.lists(host, port) and not is_tls else not is_tls
    try:
        async with asyncio.timeout(SECONDS):
            client = aiosmtplib.SMTP(
                hostname=host,
                sock=await _socket_to(guard, host, port),
                username=unquote(server.username) if server.username else None,
                password=password if server.username else None,
                use_tls=is_tls,
                start_tls=start_tls,
                tls_context=_trust(),
                local_hostname="myelin.invalid",
            )
            try:
                await client.connect()
                await client.mail(message["From"])
                for address in to:
                    await client.rcpt(address)
                has_begun = True
                answer = await client.data(message.as_bytes())
            finally:
                client.close()
    except EgressFailed as refusal:
        raise NotSent(str(refusal)) from None
    except aiosmtplib.SMTPResponseException as refusal:
        if refusal.code >= 400 or not has_begun:
            raise NotSent(f"the mail server refused it with {refusal.code}") from None
        raise Unanswered("the mail server's answer made no sense") from None
    except (aiosmtplib.SMTPException, OSError) as error:
        raise (Unanswered if has_begun else NotSent)(
            f"the mail server failed ({type(error).__name__})"
        ) from None
    return Response(answer.code, {}, answer.message, False)


async def _socket_to(guard: Guard, host: str, port: int) -> socket.socket:
    for address in await guard.resolve(host, port):
        connection = socket.socket(socket.AF_INET6 if address.version == 6 else socket.AF_INET)
        connection.setblocking(False)
        try:
            await asyncio.get_running_loop().sock_connect(connection, (str(address), port))
            return connection
        except OSError:
            connection.close()
    raise EgressFailed(f"{host}:{port} does not answer")
