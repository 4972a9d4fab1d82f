"""The audit log, its checks, and objects as they were."""

from collections.abc import AsyncIterator, Awaitable
from contextlib import suppress
from typing import TypeVar

from litestar.response import Stream

from domain.audit.exports import as_lines
from domain.audit.operations import (
    EXPORT_EVENTS,
    LIST_ENTRIES,
    LOOK_BACK,
    READ_AUDIT,
    SHOW_REPLAY,
    SIGN_CHECKPOINT,
    START_REPLAY,
    VERIFY,
    ExportEvents,
)
from domain.errors import Conflict, Invalid, NotFound, Refusal
from edge.requests import core_of
from edge.web.visit import Page, Visit, page

Answer = TypeVar("Answer")

FILTERS = ("actor", "delegator", "event", "subject", "since", "until", "position")


async def _or_refusal(asking: Awaitable[Answer]) -> tuple[Answer | None, Refusal | None]:
    """What was typed wrongly is told beside the form."""
    try:
        return await asking, None
    except (Conflict, Invalid, NotFound) as refusal:
        return None, refusal


def _require_owner(visit: Visit) -> None:
    access = visit.session.access
    access.require(READ_AUDIT, access.organisation)


@page("/settings/audit")
async def log_page(visit: Visit) -> Page:
    filters = visit.asked(*FILTERS)
    listing = visit.query(LIST_ENTRIES, **filters, **visit.asked("cursor"))
    entries, refusal = await _or_refusal(listing)
    return visit.render("audit/log.html", refusal, entries=entries, filters=filters)


@page("/settings/audit/past")
async def past_page(visit: Visit) -> Page:
    _require_owner(visit)
    asked = visit.asked("ref", "at")
    past, refusal = await _or_refusal(visit.query(LOOK_BACK, **asked)) if asked else (None, None)
    return visit.render("audit/past.html", refusal, past=past, asked=asked)


@page("/settings/audit/checks", "GET", "POST")
async def checks_page(visit: Visit) -> Page:
    action, verdict, refusal, replay = visit.form.get("action"), None, None, None
    if action == "replay":
        await visit.execute(START_REPLAY)
        return visit.redirect("/settings/audit/checks")
    if action == "verify":
        verdict, refusal = await _or_refusal(visit.query(VERIFY))
    with suppress(NotFound):
        replay = await visit.query(SHOW_REPLAY)
    return visit.render("audit/checks.html", refusal, verdict=verdict, replay=replay)


@page("/settings/audit/export")
async def export(visit: Visit) -> Page:
    signed, core = await visit.query(SIGN_CHECKPOINT), core_of(visit.request)
    end = signed.checkpoint.position

    async def pieces() -> AsyncIterator[bytes]:
        yield as_lines([signed])
        cursor: str | None = "0"
        while cursor:
            session = await core.refresh(visit.session)
            events = await core.query(session, EXPORT_EVENTS, ExportEvents(end, cursor))
            yield as_lines(events.items)
            cursor = events.next_cursor

    disposition = f'attachment; filename="{signed.checkpoint.organisation}-log-{end}.jsonl"'
    headers = {"Content-Disposition": disposition}
    return Stream(pieces(), media_type="application/jsonl", headers=headers)
