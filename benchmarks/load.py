"""Keeps 16 connections busy for a while. Every response is checked."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable

import uvloop

from benchmarks.connection import Connection, connect
from benchmarks.forges import Forge

CONNECTIONS = 16

Request = Callable[[Connection, int], Awaitable[None]]


def per_second(
    forge: Forge,
    seconds: float,
    request: Request,
    last: Request | None = None,
    headers: dict[str, str] | None = None,
) -> float:
    """Requests are numbered from 0. `last` gets their count, and its time counts too."""
    numbers, started = itertools.count(), time.perf_counter()

    async def keep_busy() -> None:
        async with connect(forge.url, headers or forge.headers) as connection:
            while time.perf_counter() < started + seconds:
                await request(connection, next(numbers))

    async def run() -> float:
        await asyncio.gather(*(keep_busy() for _ in range(CONNECTIONS)))
        count = next(numbers)
        if last:
            async with connect(forge.url, headers or forge.headers) as connection:
                await last(connection, count)
        return count / (time.perf_counter() - started)

    return uvloop.run(run())
