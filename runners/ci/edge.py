"""The Edge, as a runner calls it: from the event loop, and through any outage."""

import asyncio
import os
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from client.api import ApiError, Client
from client.threads import in_own_thread
from domain.operations import Operation, Output, Request

Result = TypeVar("Result")

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 5


class Edge:
    def __init__(self, url: str, token: str) -> None:
        self._connect = partial(Client, url, token)
        self._idle = [self._connect()]
        self.url = self._idle[0].edge

    async def call(self, operation: Operation[Request, Any, Output], request: Request) -> Output:
        key = os.urandom(16).hex()
        return await self.persist(lambda client: client.call(operation, request, key))

    async def persist(self, attempt: Callable[[Client], Result]) -> Result:
        """Repeats until there is an answer or a refusal, so the caller sets the deadline."""
        pause = _FIRST_PAUSE_SECONDS
        while True:
            try:
                return await self._in_thread(attempt)
            except ApiError as error:
                if not error.is_passing and error.status < 500:
                    raise
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    async def _in_thread(self, attempt: Callable[[Client], Result]) -> Result:
        client = self._idle.pop() if self._idle else self._connect()

        def run() -> Result:
            try:
                result = attempt(client)
            except Exception:
                client.close()
                raise
            self._idle.append(client)
            return result

        return await in_own_thread(run)
