"""The JSON API, derived from the catalogue."""

import re
from collections.abc import Set
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from litestar import Request, Response, Router, get
from litestar.handlers import HTTPRouteHandler
from litestar.types import ASGIApp, Receive, Scope, Send

from domain.catalogue import OPERATIONS
from domain.errors import Invalid, Refusal, TooLarge, Unauthenticated
from domain.fields import repeatable_fields
from domain.inputs import parse_input
from domain.operations import API_ROOT, Command, Operation, Query, Route
from edge.openapi import openapi_document
from edge.requests import HttpRequest, header, path_parameter, presented_token, sign_in

MAX_BODY_BYTES = 4 << 20


def json_response(
    content: object, status: int = 200, headers: dict[str, str] | None = None
) -> Response[bytes]:
    return Response(
        msgspec.json.encode(content),
        status_code=status,
        media_type="application/json",
        headers=headers,
    )


def error_response(refusal: Refusal) -> Response[bytes]:
    headers = {}
    if isinstance(refusal, Unauthenticated):
        headers["WWW-Authenticate"] = "Bearer"
    if refusal.retry_after:
        headers["Retry-After"] = str(refusal.retry_after)
    error = {"code": refusal.code, "message": str(refusal)}
    return json_response({"error": error}, refusal.status, headers)


def _endpoint(operation: Operation[Any, Any, Any], route: Route) -> ASGIApp:
    parameters, repeatable = route.parameters, repeatable_fields(operation.input)

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        request: HttpRequest = Request(scope, receive)
        session = await sign_in(
            request, presented_token(request), isinstance(operation, Command), admits_runs=True
        )
        if route.method == "GET":
            fields = _query_fields(request, repeatable)
        else:
            fields = await body_fields(request, route.max_bytes or MAX_BODY_BYTES)
        for name in parameters:
            if name in fields:
                raise Invalid(f"{name} is given by the path; leave it out of the rest")
            fields[name] = path_parameter(request, name)
        parsed = parse_input(operation.input, fields)
        if isinstance(operation, Command):
            key = header(request, b"idempotency-key")
            output = await session.core.execute(session, operation, parsed, key)
        else:
            assert isinstance(operation, Query)
            output = await session.core.query(session, operation, parsed)
        body = msgspec.json.encode(output)
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": route.status, "headers": headers})
        await send({"type": "http.response.body", "body": body, "more_body": False})

    return answer


def _handler(operation: Operation[Any, Any, Any], route: Route) -> HTTPRouteHandler:
    """Litestar routes the request, and the endpoint answers it as a middleware would.

    Calling a handler and sending its response would take Litestar a fifth of a command's time.
    """
    endpoint = _endpoint(operation, route)

    async def unreached() -> None:
        raise AssertionError("the endpoint has answered")

    path, middleware = _typed(route.path), [lambda app: endpoint]
    return HTTPRouteHandler(path, http_method=route.method, middleware=middleware)(unreached)


def _options(path: str, methods: Set[str]) -> HTTPRouteHandler:
    """Litestar's own would name only the first method that the path was given."""

    async def allowed() -> Response[None]:
        return Response(None, status_code=204, headers={"Allow": ", ".join(sorted(methods))})

    return HTTPRouteHandler(_typed(path), http_method="OPTIONS")(allowed)


def _typed(path: str) -> str:
    return re.sub(r"\{(\w+)\}", r"{\1:str}", path)


async def _read_body(request: HttpRequest, max_bytes: int) -> bytearray:
    announced, body = int(header(request, b"content-length") or 0), bytearray()
    while max(announced, len(body)) <= max_bytes:
        message = await request.receive()
        if message["type"] != "http.request":
            raise Refusal("The request was cut short")
        body += message["body"]
        if not message["more_body"] and len(body) <= max_bytes:
            return body
    raise TooLarge(f"The body is over {max_bytes >> 20} MiB")


def _query_fields(request: HttpRequest, repeatable: Set[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in parse_qsl(request.scope["query_string"].decode("latin-1")):
        if name in repeatable:
            fields.setdefault(name, []).append(value)
        else:
            fields[name] = value
    return fields


async def body_fields(request: HttpRequest, max_bytes: int = MAX_BODY_BYTES) -> dict[str, Any]:
    try:
        return msgspec.json.decode(
            await _read_body(request, max_bytes) or b"{}", type=dict[str, Any]
        )
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Refusal(f"The body must be a JSON object in UTF-8: {str(error)[:100]}") from None


@get("/openapi.json")
async def openapi() -> Response[bytes]:
    return json_response(openapi_document())


def api_router() -> Router:
    handlers, methods = [], dict[str, set[str]]()
    for operation in OPERATIONS:
        for route in operation.routes:
            handlers.append(_handler(operation, route))
            methods.setdefault(route.path, {"OPTIONS"}).add(route.method)
    options = [_options(path, allowed) for path, allowed in methods.items()]
    return Router(API_ROOT, route_handlers=[openapi, *options, *handlers])
