"""One task's events as server-sent events. The log holds them; the live feed only says when."""

from collections.abc import AsyncGenerator
from functools import partial

import msgspec
from litestar import get
from litestar.response.base import ASGIResponse
from litestar.types import ASGIApp
from msgspec.structs import replace

from commands.live.following import Following
from commands.live.hub import Hub
from commands.session import Session
from domain.inputs import parse_input
from domain.operations import API_ROOT
from domain.tasks.operations import TASK_HISTORY, Happening, ReadHappenings
from edge.live import Streams
from edge.requests import HttpRequest, header, path_parameter, presented_token, sign_in

_HEARTBEAT = b":\n\n"


def _frame(event: Happening) -> bytes:
    return b"id: %d\ndata: %s\n\n" % (event.id, msgspec.json.encode(event))


async def _batches(hub: Hub, session: Session, asked: ReadHappenings) -> AsyncGenerator[bytes]:
    core, project = session.core, session.access.find_project(asked.project)
    topic, position = f"tasks:{project.id}:{asked.number}", session.snapshot.standing.position
    with hub.listening(session) as (feed, listener):
        following = Following(session, [topic], position, feed, listener)
        while True:
            page = await core.query(await core.refresh(session), TASK_HISTORY, asked)
            yield b"".join(map(_frame, page.items)) or _HEARTBEAT
            if page.is_over:
                return
            asked = replace(asked, after=asked.after + len(page.items))
            if not page.has_more:
                await following.next_batch()


@get(f"{API_ROOT}/projects/{{project:str}}/tasks/{{number:str}}/events")
async def task_events(request: HttpRequest) -> ASGIApp:
    session = await sign_in(request, presented_token(request))
    fields = {name: path_parameter(request, name) for name in ("project", "number")}
    fields["after"] = header(request, b"last-event-id") or request.query_params.get("after") or "0"
    asked = parse_input(ReadHappenings, fields)
    first = await session.core.query(session, TASK_HISTORY, asked)
    if first.is_over and not first.items:
        # It is how an EventSource is told not to connect again.
        return ASGIResponse(status_code=204)
    streams: Streams = request.app.state.streams
    return streams.response(session, partial(_batches, streams.hub, session, asked))
