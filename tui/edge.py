"""The dashboard's way to its Edge, off the thread that draws."""

import asyncio
import os
import threading
from collections.abc import Callable
from contextlib import closing
from typing import Any

from client.api import ApiError, Client
from client.live import follow
from client.threads import in_own_thread
from domain.inputs import parse_input
from domain.live.updates import Update
from domain.operations import Operation, Output

TOPICS = ("inbox", "issues", "pulls", "ci", "chat", "automations")


class Edge:
    def __init__(self, client: Client, organisation: str, project: str | None) -> None:
        self.client = client
        self.organisation = organisation
        self.project = project
        # What was typed and not sent yet, by what it is for.
        self.drafts: dict[str, str] = {}
        # The last change whose outcome is unknown, and its key. Sent again, it happens once.
        self._in_doubt: tuple[object, str] | None = None

    async def call(self, operation: Operation[Any, Any, Output], /, **fields: object) -> Output:
        request = parse_input(operation.input, {k: v for k, v in fields.items() if v is not None})
        if operation.routes[0].method == "GET":
            return await self.using(lambda client: client.call(operation, request))
        change, doubted, self._in_doubt = (operation, request), self._in_doubt, None
        key = doubted[1] if doubted and doubted[0] == change else os.urandom(16).hex()
        try:
            return await self.using(lambda client: client.call(operation, request, key))
        except (ApiError, asyncio.CancelledError) as error:
            if not isinstance(error, ApiError) or error.is_passing or error.status >= 500:
                self._in_doubt = change, key
            raise

    async def using(self, act: Callable[[Client], Output]) -> Output:
        def run() -> Output:
            # With a connection of its own, a slow call holds up no other.
            with closing(Client(self.client.edge, self.client.token)) as own:
                return act(own)

        return await in_own_thread(run)

    def listen(self, on_news: Callable[[str], object], on_trouble: Callable[[str], object]) -> None:
        """Both are called from another thread. A heartbeat is news of no topic."""

        def run() -> None:
            try:
                for item in follow(
                    self.client, TOPICS, on_break=lambda: on_trouble("Not live. Reconnecting…")
                ):
                    on_news(item.topics[0] if isinstance(item, Update) else "")
            except ApiError as error:
                on_trouble(f"Not live. {error}")

        threading.Thread(target=run, daemon=True).start()
