"""The dashboard's way to its Edge, off the thread that draws."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import closing
from typing import Any

from client.api import ApiError, Client
from client.live import follow
from domain.inputs import parse_input
from domain.live.updates import Update
from domain.operations import Operation, Output

TOPICS = ("inbox", "issues", "pulls", "ci", "chat", "automations")


class Edge:
    def __init__(self, client: Client, project: str | None) -> None:
        self.client = client
        self.project = project

    async def call(self, operation: Operation[Any, Any, Output], /, **fields: object) -> Output:
        request = parse_input(operation.input, {k: v for k, v in fields.items() if v is not None})
        return await self.using(lambda client: client.call(operation, request))

    async def using(self, act: Callable[[Client], Output]) -> Output:
        def run() -> Output:
            # A connection of its own, so that a slow call holds up no other.
            with closing(Client(self.client.edge, self.client.token)) as own:
                return act(own)

        return await asyncio.to_thread(run)

    def listen(self, on_news: Callable[[str], object], on_trouble: Callable[[str], object]) -> None:
        """Both are called from another thread. A heartbeat is news of no topic."""

        def run() -> None:
            try:
                for item in follow(
                    self.client, TOPICS, on_break=lambda: on_trouble("reconnecting")
                ):
                    on_news(item.topics[0] if isinstance(item, Update) else "")
            except ApiError as error:
                on_trouble(f"not live: {error}")

        threading.Thread(target=run, daemon=True).start()
