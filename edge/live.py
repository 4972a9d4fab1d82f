"""Live updates as server-sent events."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from functools import partial
from typing import Any

import msgspec
from litestar import get
from litestar.types import ASGIApp, Receive, Scope, Send

from commands.live.following import Following
from commands.live.hub import Hub
from commands.live.topics import keys_for
from commands.session import Session
from domain.errors import Invalid, Refusal
from domain.inputs import parse_input
from domain.live.updates import LIVE_PATH, FollowTopics, Position, Update
from edge.requests import HttpRequest, header, presented_token, sign_in

# A reader that takes nothing for this long is dropped. It resumes from the last id that it got.
STALL_SECONDS = 5

Produce = Callable[[], AsyncGenerator[bytes]]

_HEADERS = [
    (b"content-type", b"text/event-stream"),
    # Or nginx would hold the events back until it has a buffer's worth.
    (b"x-accel-buffering", b"no"),
]


class Streams:
    """The open streams of one Edge."""

    def __init__(self, hub: Hub) -> None:
        self.hub = hub
        self._pumps: set[asyncio.Task[None]] = set()
        self._is_closed = False

    def close(self) -> None:
        """They would never end by themselves, and so would hold up the Edge's shutdown."""
        self._is_closed = True
        for pump in self._pumps:
            pump.cancel()

    def response(self, session: Session, produce: Produce) -> ASGIApp:
        async def respond(_: Scope, receive: Receive, send: Send) -> None:
            with self.hub.admitted(session.access.person.id):
                await self._serve(produce, receive, send)

        return respond

    async def _serve(self, produce: Produce, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
        if self._is_closed:
            return await _write(send, b"", is_last=True)
        pump = asyncio.create_task(_pump(produce, send))
        departure = asyncio.create_task(_departure(receive))
        departure.add_done_callback(lambda _: pump.cancel())
        self._pumps.add(pump)
        try:
            await asyncio.wait([pump])
        finally:
            self._pumps.remove(pump)
            pump.cancel()
        try:
            await _finish(receive, send, departure)
        finally:
            departure.cancel()
        return None if pump.cancelled() else pump.result()


async def _pump(produce: Produce, send: Send) -> None:
    # After a refusal the reader connects again, and is then told why.
    with suppress(TimeoutError, Refusal):
        async with aclosing(produce()) as batches:
            async for batch in batches:
                await _write(send, batch)
                # An empty write returns once there is room. Only then is the next batch made,
                # so what was deleted or revoked during the wait is not in it.
                async with asyncio.timeout(STALL_SECONDS):
                    await _write(send, b"")


async def _updates(
    hub: Hub, session: Session, topics: Sequence[str], after: int
) -> AsyncGenerator[bytes]:
    with hub.listening(session) as (feed, listener):
        following = Following(session, topics, after, feed, listener)
        while True:
            yield b"".join(map(_frame, await following.next_batch()))


def _frame(item: Update | Position) -> bytes:
    name = b"event: position\n" if isinstance(item, Position) else b""
    return b"%sid: %d\ndata: %s\n\n" % (name, item.id, msgspec.json.encode(item))


async def _write(send: Send, body: bytes, is_last: bool = False) -> None:
    await send({"type": "http.response.body", "body": body, "more_body": not is_last})


async def _departure(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _finish(receive: Any, send: Send, departure: "asyncio.Task[None]") -> None:
    # ASGI has no way to hang up, and a polite close would wait for the reader to take what is
    # buffered. `receive` is a method of uvicorn's request, which has the transport.
    transport = receive.__self__.transport
    if not transport.is_closing() and transport.get_write_buffer_size():
        transport.abort()
        await departure
    else:
        await _write(send, b"", is_last=True)


async def open_stream(request: HttpRequest, session: Session, is_strict: bool) -> ASGIApp:
    """Unless it is strict, a topic that cannot be followed is only reported as lost."""
    fields: dict[str, object] = {"topic": request.query_params.getall("topic", [])}
    if resumed := header(request, b"last-event-id") or request.query_params.get("after"):
        fields["after"] = resumed
    asked, head = parse_input(FollowTopics, fields), session.snapshot.standing.position
    if asked.after is not None and asked.after > head:
        raise Invalid("This organisation has no such event id; read afresh, and start without one")
    topics = list(dict.fromkeys(asked.topic))
    for topic in topics if is_strict else ():
        await keys_for(session, topic)
    streams: Streams = request.app.state.streams
    after = head if asked.after is None else asked.after
    return streams.response(session, partial(_updates, streams.hub, session, topics, after))


@get(LIVE_PATH)
async def live(request: HttpRequest) -> ASGIApp:
    return await open_stream(request, await sign_in(request, presented_token(request)), True)
