"""The Import page, the two calls that its script makes, and exports as downloads."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import get_args

from litestar import Response
from litestar.handlers import HTTPRouteHandler
from litestar.response import Stream

from domain.errors import Invalid, NotFound, Refusal
from domain.imports.exporting import ExportFile, ExportFormat
from domain.imports.operations import (
    EXPORT_ISSUES,
    FILE_TOO_LARGE,
    IMPORT_BATCH,
    IMPORT_ISSUES,
    MAX_BATCH_BYTES,
    MAX_FILE_BYTES,
    MAX_PACKED_BYTES,
    MAX_UPLOAD_BYTES,
    READ_EXPORT,
    ExportIssues,
)
from domain.inputs import parse_input
from edge.api import body_fields, error_response, json_response
from edge.downloads import saved_as
from edge.requests import HttpRequest, core_of, header, sign_in
from edge.web.csrf import check_csrf
from edge.web.issues.choices import split_names
from edge.web.issues.lists import NARROWING
from edge.web.projects import projects_allowing
from edge.web.visit import SESSION_COOKIE, Page, Visit, page

_FORMATS: dict[str, ExportFormat] = {name: name for name in get_args(ExportFormat)}
_MEDIA_TYPES = {"json": "application/json", "csv": "text/csv"}


@page("/issues/import")
async def import_page(visit: Visit) -> Page:
    return visit.render(
        "imports/import.html",
        choices=projects_allowing(visit, IMPORT_ISSUES),
        limits={"file": MAX_FILE_BYTES, "packed": MAX_PACKED_BYTES, "message": FILE_TOO_LARGE},
    )


def _for_script(
    name: str, max_bytes: int, call: Callable[[Visit, dict[str, object]], Awaitable[object]]
) -> HTTPRouteHandler:
    """JSON under the session's cookie. A multipart form would spool the file to disk, unsealed."""

    async def handle(request: HttpRequest) -> Response[bytes]:
        token, csrf = request.cookies.get(SESSION_COOKIE, ""), header(request, b"x-csrf") or ""
        try:
            session = await sign_in(request, token)
            check_csrf({"csrf": csrf}, token)
            key = header(request, b"idempotency-key")
            visit = Visit(request, session, {"idempotency_key": key} if key else {}, csrf)
            if visit.path("org").lower() != session.access.organisation.name:
                raise NotFound("There is nothing at this address")
            return json_response(await call(visit, await body_fields(request, max_bytes)))
        except Refusal as refusal:
            return error_response(refusal)

    path = f"/{{org:str}}/issues/import/{name}"
    return HTTPRouteHandler(path, http_method="POST")(handle)


plan = _for_script("plan", MAX_UPLOAD_BYTES, lambda visit, sent: visit.query(READ_EXPORT, **sent))
batch = _for_script(
    "batch", MAX_BATCH_BYTES, lambda visit, sent: visit.execute(IMPORT_BATCH, **sent)
)


@page("/issues/export")
async def export(visit: Visit) -> Page:
    kind = _FORMATS.get(visit.asked("format").get("format", "json").lower())
    if kind is None:
        raise Invalid("format must be json or csv")
    filters = visit.asked("project", "state", "status", *NARROWING)
    fields = {**filters, "label": split_names(filters.get("label", ""))}
    # Before the response starts, so that a refusal is a page and not a broken download.
    first = await visit.query(EXPORT_ISSUES, **fields)

    async def pieces() -> AsyncIterator[bytes]:
        core, file, listed = core_of(visit.request), ExportFile(kind), first
        yield file.page(listed.items)
        while listed.next_cursor:
            request = parse_input(ExportIssues, fields | {"cursor": listed.next_cursor})
            listed = await core.query(await core.refresh(visit.session), EXPORT_ISSUES, request)
            yield file.page(listed.items)
        yield file.end()

    access = visit.session.access
    name = access.find_project(filters["project"]).prefix if "project" in filters else "all"
    return Stream(
        pieces(), media_type=_MEDIA_TYPES[kind], headers=saved_as(f"{name}-issues.{kind}")
    )
