"""Removes this process's copies of repositories that were deleted through another process."""

import asyncio
from typing import TYPE_CHECKING

from store import log

if TYPE_CHECKING:
    from commands.core import Core

LOOK_SECONDS = 60


async def keep_discarding(core: "Core") -> None:
    while True:
        for organisation in await log.list_organisations(core.stores.database):
            await discard_deleted(core, organisation.id)
        await asyncio.sleep(LOOK_SECONDS)


async def discard_deleted(core: "Core", org: str) -> None:
    cache = core.stores.repositories
    # Listed first: whatever has a copy by now was created before the directory is read.
    if copies := cache.copies(org):
        repos = (await core.operate(org)).access.directory.repos
        for repo_id in copies:
            if repos.find(repo_id) is None:
                await cache.discard(org, repo_id)
