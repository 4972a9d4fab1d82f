"""Reads live updates, and connects again by itself without losing or repeating any."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from urllib.parse import urlencode

import msgspec

from client.api import ApiError, Client
from domain.live.updates import HEARTBEAT_SECONDS, LIVE_PATH, Position, Update

FIRST_PAUSE_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 5


def follow(
    client: Client,
    topics: Sequence[str],
    after: int | None = None,
    on_break: Callable[[], object] = lambda: None,
) -> Iterator[Update | Position]:
    """Never ends, but raises a refusal, such as that of a revoked token or a hidden topic.

    The first `Position` says that the stream is open: whatever is read after it misses nothing.
    An Edge that was never reached is an error, and one that goes away later is waited for.
    """
    target = f"{LIVE_PATH}?{urlencode([('topic', topic) for topic in topics])}"
    pause, has_begun = FIRST_PAUSE_SECONDS, False
    # A connection of its own leaves the client free for calls between updates.
    with closing(Client(client.edge, client.token)) as own:
        own.be_patient(3 * HEARTBEAT_SECONDS)
        while True:
            headers = {} if after is None else {"Last-Event-ID": str(after)}
            try:
                for item in _items(own.lines(target, headers)):
                    after, pause, has_begun = item.id, FIRST_PAUSE_SECONDS, True
                    yield item
            except ApiError as error:
                if not (has_begun and error.is_passing):
                    raise
                time.sleep(error.retry_after)
            on_break()
            time.sleep(pause)
            pause = min(pause * 2, LONGEST_PAUSE_SECONDS)


def _items(lines: Iterator[bytes]) -> Iterator[Update | Position]:
    """An event counts at its blank line, so one that was cut short is never given."""
    fields: dict[bytes, bytes] = {}
    for line in lines:
        if line != b"\n":
            name, _, value = line.partition(b": ")
            fields[name] = value.rstrip()
        elif fields.get(b"event") == b"position":
            yield msgspec.json.decode(fields[b"data"], type=Position)
            fields = {}
        else:
            yield msgspec.json.decode(fields[b"data"], type=Update)
            fields = {}
