"""What surrounds every request: its id, log line and tally, and every answer's headers."""

import re
import time
from collections.abc import Awaitable
from datetime import UTC, datetime
from random import getrandbits
from urllib.parse import unquote

import msgspec
import structlog
from litestar.types import ASGIApp, Message, Receive, Scope, Send

from store.standard_error import write_line_soon
from store.tallies import ANSWERS

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

_DEFAULT_HEADERS = {
    b"content-security-policy": CONTENT_SECURITY_POLICY.encode(),
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    # Answers hold private text, which no shared cache and no browser's disk should keep.
    b"cache-control": b"no-store",
}
_KEPT_ESCAPED = re.compile(r"%(2[fF5])")
_ALL_DEFAULTS = list(_DEFAULT_HEADERS.items())
_REQUEST_ID = b"x-request-id"


class _LogLine(msgspec.Struct):
    """With the fields that structlog gives other lines, at a tenth of its cost."""

    request_id: str
    method: str | None
    # Never the path or query: those can hold a sign-in link or a user's words.
    route: str | None
    status: int
    ms: float
    timestamp: datetime
    event: str = "request"
    level: str = "info"


def _with_defaults(own: list[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    named = dict(own)
    if named.keys().isdisjoint(_DEFAULT_HEADERS):
        return own + _ALL_DEFAULTS
    return own + [item for item in _ALL_DEFAULTS if item[0] not in named]


def enveloped(app: ASGIApp) -> ASGIApp:
    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        # The id is no secret, and so needs no system call.
        request_id, started, status = f"{getrandbits(64):016x}", time.perf_counter(), 0
        method = str(scope.get("method"))
        if b"%" in scope["raw_path"]:
            scope["path"] = unquote(
                _KEPT_ESCAPED.sub(r"%25\1", scope["raw_path"].decode("latin-1"))
            )

        def send_with_headers(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                status, route = message["status"], scope.get("path_template")
                tally = ANSWERS[method if route else None, route]
                tally.count(status, time.perf_counter() - started)
                own = [*message["headers"], (_REQUEST_ID, request_id.encode())]
                message["headers"] = _with_defaults(own)
            return send(message)

        structlog.contextvars.bind_contextvars(request_id=request_id)
        try:
            await app(scope, receive, send_with_headers)
        finally:
            ms = int((time.perf_counter() - started) * 10_000) / 10
            route = scope.get("path_template")
            line = _LogLine(request_id, method, route, status, ms, datetime.now(UTC))
            write_line_soon(msgspec.json.encode(line))

    return handle
