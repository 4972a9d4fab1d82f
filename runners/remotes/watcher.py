"""Carries out imports and keeps mirrors up to date.

An import is due until its outcome is recorded, and a mirror while its last attempt covers less
than the repository holds. So a restart picks up what was under way.
"""

import asyncio
import shutil
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial

from commands.core import Core
from commands.session import Session
from domain.git.model import GIT
from domain.remotes.model import REMOTES
from domain.repos.model import Repo
from runners.egress import Guard
from runners.keepers import Next, keep_repos
from runners.remotes.importing import run_import, scratch_root
from runners.remotes.mirroring import push_mirror
from store import duties

OFFICE = "remotes"
MAX_IMPORTS = 3
MAX_PUSHES = 8


async def watch_remotes(core: Core, guard: Guard) -> None:
    async with duties.holding(core.stores.database, OFFICE) as office:
        await asyncio.to_thread(shutil.rmtree, scratch_root(core), ignore_errors=True)
        await keep_repos(core, office, REMOTES, _Transfers(core, guard).take_turn, woken_by=GIT)


class _Transfers:
    def __init__(self, core: Core, guard: Guard) -> None:
        self._core = core
        self._guard = guard
        self._imports = asyncio.Semaphore(MAX_IMPORTS)
        self._pushes = asyncio.Semaphore(MAX_PUSHES)

    async def take_turn(self, session: Session, repo: Repo) -> Next:
        org, repo_id = session.org, repo.id
        where = (self._core, self._guard, org, repo_id)
        remotes = await session.snapshot.load(REMOTES, repo_id)
        if remotes.imported and remotes.imported.status == "running":
            await _within(self._imports, partial(run_import, *where, remotes.imported))
            return Next.at_once()
        if not remotes.mirrors:
            await self._core.stores.repositories.discard(org, repo_id)
            return Next.done()

        version, now = (await session.snapshot.load(GIT, repo_id)).version, datetime.now(UTC)
        mirrors = remotes.mirrors.values()
        due = [mirror.id for mirror in mirrors if mirror.is_due(version, now)]
        if not due:
            return Next.on_change(min((m.retry_at for m in mirrors if m.retry_at), default=None))
        async with asyncio.TaskGroup() as pushes:
            for mirror_id in due:
                pushes.create_task(_within(self._pushes, partial(push_mirror, *where, mirror_id)))
        return Next.at_once()


async def _within(slots: asyncio.Semaphore, work: Callable[[], Awaitable[None]]) -> None:
    async with slots:
        await work()
