"""One request's view of an organisation: it holds every write acknowledged before it began."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

import msgspec
import psycopg
from msgspec.structs import replace

from commands.heads import Standing
from domain.access import Access
from domain.errors import Unavailable
from domain.events import Cause, State, StreamKind
from domain.sealed import Sealed
from store.batcher import Batcher
from store.database import Database
from store.folds import Folds
from store.keyring import Key, text_of
from store.stores import Stores

if TYPE_CHECKING:
    from commands.core import Core

Arguments = ParamSpec("Arguments")
Rows = TypeVar("Rows")

READ_DEADLINE_SECONDS = 5


class HeldKeys(dict[str, Key | None]):
    def open(self, sealed: Sealed, stream: str) -> str:
        return text_of(sealed, stream, self[sealed.key])


class Snapshot(msgspec.Struct, frozen=True):
    """The organisation's streams and read models, each at least as new as `standing`."""

    stores: Stores
    folds: Folds
    standings: Batcher[str, Standing | None]
    standing: Standing

    @property
    def org(self) -> str:
        return self.standing.organisation.id

    async def load(self, kind: StreamKind[State], identity: str = "") -> State:
        needed = self.standing.access_position if kind.guards_access else self.standing.position
        stream = kind.stream(identity)
        fold = await self.folds.load(self.stores.database, self.org, kind, stream, needed)
        state: State = fold.state
        return state

    async def newest(self) -> "Snapshot":
        return replace(self, standing=await self.standings.submit(self.org) or self.standing)

    async def read(
        self,
        query: Callable[Concatenate[Database, Arguments], Awaitable[Rows]],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Rows:
        """Runs a projection's query once the projector has caught up. Never a stale answer."""
        database, latest, pause = self.stores.database, self.standing, 0.001
        deadline = time.monotonic() + READ_DEADLINE_SECONDS
        while time.monotonic() < deadline:
            if latest.projected >= self.standing.position:
                try:
                    rows = await query(database, *arguments, **keywords)
                    if database.connections_made == latest.connections_made:
                        return rows
                except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn):
                    pause = 0.1  # The projector is making the table again.
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, 0.05)
            latest = await self.standings.submit(self.org) or latest
        raise Unavailable("The read models are catching up with the log; try again")

    def key(self, identity: str) -> Awaitable[Key | None]:
        """None if it was erased."""
        return self.stores.keyring.get(self.org, identity, self.standing.access_position)

    async def keys_of(self, texts: Iterable[Sealed | str]) -> HeldKeys:
        """For opening many texts, which have few keys between them."""
        wanted = {text.key for text in texts if isinstance(text, Sealed)}
        return HeldKeys({identity: await self.key(identity) for identity in wanted})

    async def open(self, sealed: Sealed, stream: str) -> str:
        return text_of(sealed, stream, await self.key(sealed.key))


class Session(msgspec.Struct, frozen=True):
    """What a query's handler, and a command's `prepare` and `present`, work with."""

    # For background work that a request sets off.
    core: "Core"
    snapshot: Snapshot
    access: Access
    credential: str
    base_url: str
    # While a command is presented: a secret that its replays share and that is stored nowhere.
    command_secret: bytes = b""
    # While a command is presented: whether its outcome comes from an earlier request's receipt.
    is_replay: bool = False
    cause: Cause | None = None

    @property
    def stores(self) -> Stores:
        return self.snapshot.stores

    @property
    def org(self) -> str:
        return self.snapshot.org

    def because_of(self, cause: Cause) -> "Session":
        return replace(self, cause=cause)

    def ref(self, kind: str, name: str) -> str:
        return self.access.organisation.ref(kind, name)

    def web_url(self, path: str) -> str:
        return f"{self.base_url}/{self.access.organisation.name}{path}"
