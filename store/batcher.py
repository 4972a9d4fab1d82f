"""Group commit, and its twin for reads: callers who arrive together share one round trip."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from store.background import in_background

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_BATCH = 256
# Fewer callers than this are never kept waiting for each other.
CROWD = 4


class Batcher(Generic[Job, Result]):
    """Runs one batch at a time. A job only ever joins a batch that has not yet begun.

    A crowd of callers would split into two batches that take turns, each with a round trip's
    cost. With `gather_seconds`, the next batch waits for as many as there were, at most so long.
    """

    def __init__(
        self,
        handle: Callable[[list[Job]], Awaitable[Sequence[Result | Exception]]],
        gather_seconds: float = 0,
    ) -> None:
        self._handle = handle
        self._gather_seconds = gather_seconds
        self._waiting: list[tuple[Job, asyncio.Future[Result]]] = []
        self._loop: asyncio.Task[None] | None = None
        self._expected = 0
        self._gathered = asyncio.Event()

    def submit(self, job: Job) -> "asyncio.Future[Result]":
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((job, future))
        if len(self._waiting) == self._expected:
            self._gathered.set()
        if self._loop is None or self._loop.done():
            self._loop = in_background(self._drain())
        return future

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:MAX_BATCH], self._waiting[MAX_BATCH:]
            started = time.monotonic()
            await self._run(batch)
            self._expected = len(batch) + len(self._waiting)
            if self._gather_seconds and CROWD <= self._expected <= MAX_BATCH:
                await self._gather(min(2 * (time.monotonic() - started), self._gather_seconds))

    async def _run(self, batch: list[tuple[Job, asyncio.Future[Result]]]) -> None:
        try:
            results = await self._handle([job for job, _ in batch])
        except Exception as error:
            results = [error] * len(batch)
        for (_, future), result in zip(batch, results, strict=True):
            if future.cancelled():
                continue
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)

    async def _gather(self, seconds: float) -> None:
        self._gathered.clear()
        timer = asyncio.get_running_loop().call_later(seconds, self._gathered.set)
        await self._gathered.wait()
        timer.cancel()
