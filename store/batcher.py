"""Group commit, and its twin for reads: callers who arrive together share one round trip."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from store.background import in_background

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_BATCH = 256


class Batcher(Generic[Job, Result]):
    """Runs one batch at a time. A job only ever joins a batch that has not yet begun."""

    def __init__(
        self, handle: Callable[[list[Job]], Awaitable[Sequence[Result | Exception]]]
    ) -> None:
        self._handle = handle
        self._waiting: list[tuple[Job, asyncio.Future[Result]]] = []
        self._loop: asyncio.Task[None] | None = None

    def submit(self, job: Job) -> "asyncio.Future[Result]":
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((job, future))
        if self._loop is None or self._loop.done():
            self._loop = in_background(self._drain())
        return future

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:MAX_BATCH], self._waiting[MAX_BATCH:]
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
