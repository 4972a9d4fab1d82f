"""`/readyz`: whether each part serves."""

import asyncio
from collections.abc import Awaitable

from litestar import Response, route

from edge.api import json_response
from edge.requests import HttpRequest, core_of
from projections.catalogue import PROJECTIONS
from projections.parking import list_parked
from projections.rebuild import outdated
from store import duties
from store.database import Database
from store.valkey import ping

CHECK_SECONDS = 2
# Myelin serves without these, so once it has been ready their loss does not take it out of a
# load balancer.
_DISPENSABLE = {"relay", "valkey"}


async def _passes(check: Awaitable[object]) -> bool:
    try:
        return bool(await asyncio.wait_for(check, CHECK_SECONDS))
    except Exception:
        return False


async def _projector_serves(database: Database) -> bool:
    is_running = await duties.is_filled(database, duties.PROJECTOR)
    return is_running and not await outdated(database, PROJECTIONS.values())


# Balancers and monitors ask in each of these ways.
@route("/readyz", http_method=["GET", "HEAD", "OPTIONS"])
async def readyz(request: HttpRequest) -> Response[bytes]:
    stores = core_of(request).stores
    checks = {
        "database": stores.database.rows("SELECT 1"),
        "projector": _projector_serves(stores.database),
    }
    if stores.settings.nats_url:
        # A relay holds its office only while it is connected to JetStream.
        checks["relay"] = duties.is_filled(stores.database, duties.RELAY)
    if stores.settings.valkey_url:
        checks["valkey"] = ping(stores.settings.valkey_url)
    parts = dict(zip(checks, await asyncio.gather(*map(_passes, checks.values())), strict=True))

    down = {part for part, serves in parts.items() if not serves}
    if not down:
        request.app.state.has_been_ready = True
    is_ready = request.app.state.has_been_ready and down <= _DISPENSABLE
    report = {
        "ready": is_ready,
        "parts": {part: "up" if serves else "down" for part, serves in parts.items()},
        "parked_streams": len(await list_parked(stores.database)) if parts["database"] else None,
    }
    return json_response(report, 200 if is_ready else 503)
