"""A load balancer that deals TCP connections out in turn, and passes over a port that refuses."""

import asyncio
import itertools
import threading
from contextlib import contextmanager, suppress
from functools import partial


@contextmanager
def front(routes):
    """`routes` maps each loopback port to the ports behind it."""
    is_listening, stopping = threading.Event(), threading.Event()

    async def serve():
        for port, behind in routes.items():
            turns = itertools.cycle([behind[turn:] + behind[:turn] for turn in range(len(behind))])
            servers.append(await asyncio.start_server(partial(_relay, turns), "127.0.0.1", port))
        is_listening.set()
        await asyncio.to_thread(stopping.wait)
        for server in servers:
            server.close()

    servers, thread = [], threading.Thread(target=lambda: asyncio.run(serve()), daemon=True)
    thread.start()
    assert is_listening.wait(10)
    try:
        yield
    finally:
        stopping.set()
        thread.join()


async def _relay(turns, reader, writer):
    with suppress(asyncio.CancelledError):
        for port in next(turns):
            with suppress(ConnectionRefusedError):
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
                await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))
                break
    writer.close()


async def _copy(reader, writer):
    try:
        with suppress(OSError):
            while chunk := await reader.read(1 << 16):
                writer.write(chunk)
                await writer.drain()
    finally:
        writer.close()
