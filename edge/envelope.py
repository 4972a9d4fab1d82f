"""What surrounds every request: its id, log line and tally, and every answer's headers."""

import re
import secrets
import time
from urllib.parse import unquote

import structlog
from litestar.types import ASGIApp, Message, Receive, Scope, Send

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

logger = structlog.get_logger()


def enveloped(app: ASGIApp) -> ASGIApp:
    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        request_id, started, status = secrets.token_hex(8), time.perf_counter(), 0
        if b"%" in scope["raw_path"]:
            scope["path"] = unquote(
                _KEPT_ESCAPED.sub(r"%25\1", scope["raw_path"].decode("latin-1"))
            )

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, own = message["status"], list(message["headers"])
                route = scope.get("path_template")
                method = str(scope.get("method")) if route else None
                ANSWERS[method, route].count(status, time.perf_counter() - started)
                named = {name for name, _ in own}
                defaults = [item for item in _DEFAULT_HEADERS.items() if item[0] not in named]
                message["headers"] = [*own, *defaults, (b"x-request-id", request_id.encode())]
            await send(message)

        structlog.contextvars.bind_contextvars(request_id=request_id)
        try:
            await app(scope, receive, send_with_headers)
        finally:
            # The route, never the path or query: those can hold a sign-in link or a user's words.
            logger.info(
                "request",
                method=scope.get("method"),
                route=scope.get("path_template"),
                status=status,
                ms=round((time.perf_counter() - started) * 1000, 1),
            )

    return handle
