"""The workspaces that this process has open. Until the first, it loads nothing of the sandbox."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from commands.core import Core
from domain.errors import Conflict, RateLimited, Unavailable
from domain.threads.model import ThreadState

if TYPE_CHECKING:
    from runners.sandbox.sandboxes import Sandboxes
    from runners.workspaces.opened import OpenWorkspace

MAX_OPEN_FOR_A_PERSON = 4
CLOSING_SECONDS = 10


class Workspaces:
    def __init__(self, core: Core, find_sandboxes: Callable[[], Awaitable["Sandboxes"]]) -> None:
        self._core = core
        self._find_sandboxes = find_sandboxes
        self._sandboxes: Sandboxes | None = None
        self._finding = asyncio.Lock()
        self._open: dict[str, OpenWorkspace] = {}
        self._is_closed = False

    def is_open(self, thread: ThreadState) -> bool:
        return thread.id in self._open and self._open[thread.id].is_ready

    @asynccontextmanager
    async def visit(self, org: str, thread: ThreadState) -> AsyncIterator["OpenWorkspace"]:
        from runners.sandbox.sandbox import SandboxError

        workspace = await self._take(org, thread)
        workspace.visitors += 1
        try:
            await workspace.opening()
            yield workspace
        except SandboxError as error:
            workspace.close(Conflict(f"{error}. The workspace is as it was last saved"))
            raise workspace.ending or error from None
        finally:
            workspace.visitors -= 1
            workspace.last_used = time.monotonic()

    async def close(self) -> None:
        """Saves what there is time for."""
        self._is_closed = True
        for workspace in self._open.values():
            workspace.close(Unavailable("The Edge is shutting down"))
        if lives := [workspace.life for workspace in self._open.values()]:
            await asyncio.wait(lives, timeout=CLOSING_SECONDS)

    async def _take(self, org: str, thread: ThreadState) -> "OpenWorkspace":
        from runners.workspaces.opened import OpenWorkspace

        while not self._is_closed:
            present = self._open.get(thread.id)
            if present and not present.ending:
                return present
            if leaving := present or self._in_the_way(thread.person):
                leaving.close()
                await asyncio.wait([leaving.life])
                continue
            opened = self._open[thread.id] = OpenWorkspace(self._core, org, thread, self.sandboxes)
            opened.life.add_done_callback(lambda _: self._open.pop(thread.id))
            return opened
        raise Unavailable("The Edge is shutting down")

    def _in_the_way(self, person: str) -> "OpenWorkspace | None":
        """At a limit, the one that has been unused for longest."""
        everyones = list(self._open.values())
        own = [workspace for workspace in everyones if workspace.person == person]
        for among, limit, whose in (
            (own, MAX_OPEN_FOR_A_PERSON, "You have"),
            (everyones, self._core.stores.settings.workspaces_open, "This Edge has"),
        ):
            if len(among) >= limit:
                if unused := [workspace for workspace in among if not workspace.visitors]:
                    return min(unused, key=lambda workspace: workspace.last_used)
                raise RateLimited(f"{whose} as many workspaces in use as can be: {limit}", 60)
        return None

    async def sandboxes(self) -> "Sandboxes":
        async with self._finding:
            self._sandboxes = self._sandboxes or await self._find_sandboxes()
            return self._sandboxes
