"""The audit log, its checks, and objects as they were."""

from collections.abc import Awaitable
from contextlib import suppress
from functools import partial
from typing import TypeVar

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
from edge.downloads import json_lines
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
    signed = await visit.query(SIGN_CHECKPOINT)
    end = signed.checkpoint.position
    name = f"{signed.checkpoint.organisation}-log-{end}"
    return await json_lines(visit.session, EXPORT_EVENTS, partial(ExportEvents, end), name, signed)
