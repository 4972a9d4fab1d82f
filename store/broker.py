"""JetStream, as a feed of the log. It may lose or repeat messages; consumers check the chain."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager

import msgspec
import nats
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import JetStreamContext, api
from nats.js.errors import NotFoundError

from domain.events import Record

STREAM = "MYELIN"
SUBJECT_PREFIX = "myelin.events."
# Half of the server's default limit on a message, which leaves room for the records' envelopes.
MESSAGE_BYTES = 512 * 1024
ENVELOPE_BYTES = 200
WATCH_SECONDS = 3
REPLICAS = 3

_decoder = msgspec.msgpack.Decoder(list[Record])


async def _ignore(_: Exception) -> None:
    """The call that meets an error raises it; the client would log it a second time."""


@asynccontextmanager
async def connect(url: str) -> AsyncIterator[Client]:
    """Does not reconnect: the server may come back without the stream, so callers start over."""
    client = await nats.connect(
        url.replace(",", " ").split(), allow_reconnect=False, connect_timeout=2, error_cb=_ignore
    )
    try:
        yield client
    finally:
        await client.close()


async def open_stream(client: Client) -> JetStreamContext:
    """It is replicated if the client was given enough servers for a majority to outlive one."""
    jetstream = client.jetstream(timeout=2)
    is_cluster = len(client.servers) - len(client.discovered_servers) >= REPLICAS
    wanted = api.StreamConfig(
        name=STREAM,
        subjects=[f"{SUBJECT_PREFIX}*"],
        max_bytes=128 << 20,
        max_age=86_400,
        num_replicas=REPLICAS if is_cluster else 1,
    )
    try:
        found = (await jetstream.stream_info(STREAM)).config
    except NotFoundError:
        await jetstream.add_stream(wanted)
    else:
        if is_cluster and (found.num_replicas or 1) < REPLICAS:
            await jetstream.update_stream(found.evolve(num_replicas=REPLICAS))
    return jetstream


async def publish(jetstream: JetStreamContext, org: str, records: Sequence[Record]) -> None:
    for message in _messages(records):
        await jetstream.publish(SUBJECT_PREFIX + org, msgspec.msgpack.encode(message))


def _messages(records: Sequence[Record]) -> Iterator[list[Record]]:
    message: list[Record] = []
    room = MESSAGE_BYTES
    for record in records:
        size = len((record.data + record.subject + record.stream).encode()) + ENVELOPE_BYTES
        if size > MESSAGE_BYTES:
            # Consumers find the gap and read this one from the log.
            continue
        if size > room:
            yield message
            message, room = [], MESSAGE_BYTES
        message.append(record)
        room -= size
    if message:
        yield message


async def subscribe(url: str, deliver: Callable[[str, list[Record]], None]) -> None:
    """Delivers new messages until the connection or the consumer is lost, then raises."""

    async def on_message(message: Msg) -> None:
        deliver(message.subject.removeprefix(SUBJECT_PREFIX), _decoder.decode(message.data))

    async with connect(url) as client:
        jetstream = await open_stream(client)
        config = api.ConsumerConfig(ack_policy=api.AckPolicy.NONE, mem_storage=True)
        subscription = await jetstream.subscribe(
            f"{SUBJECT_PREFIX}*",
            stream=STREAM,
            cb=on_message,
            config=config,
            manual_ack=True,
            deliver_policy=api.DeliverPolicy.NEW,
        )
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            await subscription.consumer_info()
