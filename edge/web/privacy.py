"""What is held about a person, and each erasure with its certificate."""

import msgspec
from litestar import Response

from domain.errors import Invalid, Refusal
from domain.privacy import operations
from domain.privacy.operations import ExportMine
from edge.downloads import json_lines, saved_as
from edge.web.visit import Page, Visit, page


@page("/settings/privacy", "GET", "POST")
async def privacy_page(visit: Visit) -> Page:
    refusal: Refusal | None = None
    if scope := visit.form.get("scope"):
        try:
            if visit.form.get("typed", "").strip().lower() != scope:
                raise Invalid(f"Nothing was erased. To confirm, type {scope}")
            fields = visit.posted("scope", "user")
            request = await visit.execute(operations.REQUEST_ERASURE, confirm=True, **fields)
            return visit.redirect(f"/privacy/{request.id}")
        except Refusal as refused:
            refusal = refused
    return visit.render(
        "privacy/holdings.html",
        refusal,
        holdings=(await visit.query(operations.LIST_HOLDINGS)).items,
        requests=(await visit.query(operations.LIST_REQUESTS)).items,
    )


@page("/settings/privacy/export")
async def export(visit: Visit) -> Page:
    access = visit.session.access
    name = f"{access.organisation.name}-{access.person.name}"
    return await json_lines(visit.session, operations.EXPORT_MINE, ExportMine, name)


@page("/privacy/{id:str}", public=True)
async def request_page(visit: Visit) -> Page:
    request = await visit.query(operations.SHOW_REQUEST, id=visit.path("id"))
    is_done = request.status == "completed"
    certificate = await visit.query(operations.SHOW_CERTIFICATE, id=request.id) if is_done else None
    return visit.render("privacy/request.html", request=request, certificate=certificate)


@page("/privacy/{id:str}/certificate", public=True)
async def certificate_file(visit: Visit) -> Page:
    certificate = await visit.query(operations.SHOW_CERTIFICATE, id=visit.path("id"))
    return Response(
        msgspec.json.format(msgspec.json.encode(certificate)),
        media_type="application/json",
        headers=saved_as(f"erasure-{certificate.statement.request}.json"),
    )
