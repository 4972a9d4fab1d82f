"""Runs one task for each repository that has work of a kind, in whichever runner holds the office.

A keeper has no checkpoint: what is due is read from the streams at each turn.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

import structlog

from commands.core import Core
from commands.git.copies import discard_deleted
from commands.session import Session
from domain.events import StreamKind
from domain.repos.model import REPOS, Repo
from store import news
from store.bell import sleep_until
from store.database import Reader

PAUSE_SECONDS = 0.25
PAUSE_AFTER_FAULT_SECONDS = 2

logger = structlog.get_logger()


@dataclass(frozen=True)
class Next:
    """When a keeper wants its next turn."""

    is_needed: bool
    deadline: datetime | None = None

    @classmethod
    def done(cls) -> "Next":
        return cls(is_needed=False)

    @classmethod
    def at_once(cls) -> "Next":
        return cls(True, datetime.now(UTC))

    @classmethod
    def on_change(cls, deadline: datetime | None = None) -> "Next":
        return cls(True, deadline)


TakeTurn = Callable[[Session, Repo], Awaitable[Next]]


async def keep_repos(
    core: Core,
    office: Reader,
    kind: StreamKind[Any],
    take_turn: TakeTurn,
    woken_by: StreamKind[Any] | None = None,
) -> None:
    """A keeper is woken by its repository's stream of `kind` or `woken_by`; else by any event."""

    async def turn(org: str, repo_id: str) -> Next:
        session = await core.operate(org)
        repo = session.access.directory.repos.find(repo_id)
        return await take_turn(session, repo) if repo else Next.done()

    async with asyncio.TaskGroup() as tasks:
        keepers = _Keepers(tasks, turn)
        seen: dict[str, int] = {}
        while True:
            ring = core.stores.bell.next_ring()
            for org, head in (await news.read_heads(office)).items():
                if org not in seen:
                    keepers.start(org, await news.streams_of(office, org, kind))
                    await discard_deleted(core, org)
                elif head > seen[org]:
                    changed = partial(news.changed, office, org, after=seen[org], until=head)
                    keepers.start(org, await changed(kind))
                    woken = keepers.running(org)
                    if await changed(REPOS):
                        await discard_deleted(core, org)
                    elif woken and woken_by:
                        woken = await changed(woken_by)
                    keepers.wake(org, woken)
                seen[org] = head
            await asyncio.sleep(PAUSE_SECONDS)
            await sleep_until(ring)


class _Keepers:
    def __init__(
        self, tasks: asyncio.TaskGroup, take_turn: Callable[[str, str], Awaitable[Next]]
    ) -> None:
        self._tasks = tasks
        self._take_turn = take_turn
        self._bells: dict[str, dict[str, asyncio.Event]] = {}

    def running(self, org: str) -> list[str]:
        return list(self._bells[org])

    def start(self, org: str, identities: list[str]) -> None:
        bells = self._bells.setdefault(org, {})
        for identity in identities:
            if identity not in bells:
                bells[identity] = asyncio.Event()
                self._tasks.create_task(self._keep(org, identity, bells[identity]))
        self.wake(org, identities)

    def wake(self, org: str, identities: list[str]) -> None:
        for identity in identities:
            if bell := self._bells[org].get(identity):
                bell.set()

    async def _keep(self, org: str, identity: str, bell: asyncio.Event) -> None:
        wanted = Next.at_once()
        while wanted.is_needed or bell.is_set():
            due = wanted.deadline
            seconds = (due - datetime.now(UTC)).total_seconds() if due else None
            with suppress(TimeoutError):
                await asyncio.wait_for(bell.wait(), seconds)
            bell.clear()
            try:
                wanted = await self._take_turn(org, identity)
            except Exception as error:
                logger.warning("a turn will be retried", repo=identity, exc_info=error)
                await asyncio.sleep(PAUSE_AFTER_FAULT_SECONDS)
                wanted = Next.at_once()
        del self._bells[org][identity]
