"""Reactors: code that answers events with commands, each from a checkpoint that no rebuild resets.

A module of `runners` declares one as a `Reactor`, and it is found there.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from hashlib import sha256

import msgspec
import structlog

from commands.core import Core
from commands.session import Session
from domain.errors import KeyReused, RateLimited, Refusal
from domain.events import Cause, Event, Record
from domain.operations import Command, Output, Request, Resource
from store import checkpoints, duties, log, news
from store.bell import HEARTBEAT_SECONDS, sleep_until
from store.checkpoints import Checkpoint
from store.database import Reader
from store.outages import as_outage
from store.settings import Settings

OFFICE = "reactors"
# Reactors that feed each other stop here.
MAX_DEPTH = 8
MAX_FAULTS = 8
CATCH_UP_SECONDS = 0.5
FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 30

logger = structlog.get_logger()


@dataclass(frozen=True)
class Reaction:
    reactor: str
    # The operator's, and at least as new as the event.
    session: Session
    record: Record

    async def execute(
        self,
        command: Command[Request, Resource, Output],
        request: Request,
        rule: str = "",
        step: str = "",
        session: Session | None = None,
    ) -> Output:
        """Once for each rule and step, however often the event comes. Give the same input."""
        record = self.record
        key = sha256(msgspec.json.encode([self.reactor, rule, record.position, step])).hexdigest()
        caller = (session or self.session).because_of(Cause(record.position, record.depth + 1))
        return await caller.core.execute(caller, command, request, key)


@dataclass(frozen=True)
class Reactor:
    name: str
    events: tuple[type[Event], ...]
    # It is given each such event in order, and again if a crash came before its checkpoint.
    react: Callable[[Reaction], Awaitable[None]]
    # While it is not, its checkpoint stands still.
    is_enabled: Callable[[Settings], bool] = lambda _: True
    # The names among its events that an organisation needs now. It is asked once for each page.
    needed: Callable[[Session], Awaitable[Collection[str]]] | None = None

    @property
    def consumer(self) -> str:
        return f"reactor:{self.name}"


async def run_reactors(core: Core, reactors: Collection[Reactor], office: str = OFFICE) -> None:
    reactors = [reactor for reactor in reactors if reactor.is_enabled(core.stores.settings)]
    if not reactors:
        await asyncio.Event().wait()
    async with duties.holding(core.stores.database, office) as held, asyncio.TaskGroup() as tasks:
        followers: dict[str, list[_Follower]] = {}
        heard: dict[str, int] = {}
        while True:
            ring = core.stores.bell.next_ring()
            pause: float = HEARTBEAT_SECONDS
            for org, head in (await news.read_heads(held)).items():
                if org not in followers:
                    followers[org] = [_Follower(core, held, each, org) for each in reactors]
                    for follower in followers[org]:
                        tasks.create_task(follower.follow())
                names = await news.names_between(held, org, heard.get(org, head), head)
                heard[org] = head
                for follower in followers[org]:
                    if not follower.takes_up(head, names):
                        pause = CATCH_UP_SECONDS
            await sleep_until(ring, pause)


class _Follower:
    """One reactor in one organisation, so that a slow one holds up no other."""

    def __init__(self, core: Core, office: Reader, reactor: Reactor, org: str) -> None:
        self._core = core
        self._office = office
        self._reactor = reactor
        self._org = org
        self._names = [str(event.__struct_config__.tag) for event in reactor.events]
        self._head = 0
        self._look_at = 0.0
        self._has_news = asyncio.Event()

    def takes_up(self, head: int, names: Collection[str]) -> bool:
        """Not at once if these are all others' events, which only move its checkpoint."""
        now = time.monotonic()
        if head > self._head and (now >= self._look_at or any(n in names for n in self._names)):
            self._head, self._look_at = head, now + CATCH_UP_SECONDS
            self._has_news.set()
        return self._head >= head

    async def follow(self) -> None:
        office, org, consumer = self._office, self._org, self._reactor.consumer
        reached = await checkpoints.read_checkpoint(office, consumer, org)
        while await self._has_news.wait():
            self._has_news.clear()
            while reached.position < self._head:
                until = min(self._head, reached.position + log.PAGE_SIZE)
                names = await self._needed_names()
                records = await log.read_named(office, org, names, reached.position, until)
                for record in records:
                    if record.name in names:
                        await self._react(record)
                page_end = Checkpoint.at(records[-1])
                await checkpoints.advance(office, consumer, org, reached, page_end)
                reached = page_end

    async def _needed_names(self) -> list[str]:
        needed = self._reactor.needed
        return list(await needed(await self._core.operate(self._org))) if needed else self._names

    async def _react(self, record: Record) -> None:
        name = self._reactor.name
        about = logger.bind(reactor=name, org=self._org, position=record.position)
        if record.depth >= MAX_DEPTH:
            about.warning("a chain of reactions is too deep, and ends here")
            return
        faults, pause = 0, FIRST_PAUSE_SECONDS
        while faults < MAX_FAULTS:
            try:
                session = await self._core.operate(self._org)
                await self._reactor.react(Reaction(name, session, record))
                return
            except Exception as error:
                if as_outage(error) or isinstance(error, RateLimited):
                    about.warning("a reaction waits out an outage", error=repr(error))
                elif isinstance(error, Refusal):
                    report = about.warning if isinstance(error, KeyReused) else about.info
                    report("a reaction was refused", code=error.code)
                    return
                else:
                    faults += 1
                    about.exception("a reaction failed")
            await asyncio.sleep(pause)
            pause = min(pause * 2, LONGEST_PAUSE_SECONDS)
        about.error("a reaction was given up, so that later events need not wait")
