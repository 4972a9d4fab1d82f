"""Connections to PostgreSQL. All of a process's come from one pool, whose size is its budget."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, Protocol

import msgspec
import psycopg
from psycopg.rows import TupleRow
from psycopg_pool import AsyncConnectionPool, PoolTimeout

from domain.errors import Unavailable

Connection = psycopg.AsyncConnection[TupleRow]
Parameters = Sequence[Any] | Mapping[str, Any]

CONNECT_SECONDS = 5
APPLICATION_PREFIX = "myelin "
# Both ends find out within half a minute that the other's machine is gone. Until the server does,
# that machine's offices stay taken, which by the system's defaults would be for two hours.
_CLIENT_KEEPALIVES = {
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}
_SERVER_KEEPALIVES = (
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;"
    "SET tcp_user_timeout = 25000"
)

# `dedicated` closes its connections on purpose.
logging.getLogger("psycopg.pool").addFilter(
    lambda record: not str(record.msg).startswith("discarding closed connection")
)


def as_array(ids: Sequence[str]) -> str:
    """For a long `%s::text[]`. psycopg takes a millisecond for every few hundred members."""
    return f"{{{msgspec.json.encode(ids)[1:-1].decode()}}}"


class Reader(Protocol):
    """The pool, or one connection whose transaction the read must be part of."""

    async def rows(self, statement: str, parameters: Parameters = ()) -> list[TupleRow]: ...


class Held:
    """One connection, for as long as its holder needs it."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    async def rows(self, statement: str, parameters: Parameters = ()) -> list[TupleRow]:
        cursor = await self.connection.execute(statement, parameters, binary=True)
        return await cursor.fetchall() if cursor.rownumber is not None else []


class Shared(Held):
    """The connection on which a process's duties hold their locks side by side."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        # PostgreSQL would grant a session the same lock twice.
        self.offices: set[str] = set()

    async def rows(self, statement: str, parameters: Parameters = ()) -> list[TupleRow]:
        # A request to cancel could arrive late, and hit another duty's statement.
        return await asyncio.shield(super().rows(statement, parameters))


async def _configure(connection: Connection) -> None:
    # The timeout frees the head lock from a process that hangs while holding it.
    await connection.execute(
        "SET search_path = read; SET timezone = 'UTC'; SET jit = off;"
        "SET default_transaction_isolation = 'read committed';"
        f"SET idle_in_transaction_session_timeout = '30s'; {_SERVER_KEEPALIVES}"
    )


class Database:
    def __init__(self, url: str, max_connections: int, process: str) -> None:
        self._shared: Shared | None = None
        self._sharing = asyncio.Lock()
        # While this stands still, PostgreSQL has not restarted between two of the pool's reads.
        self.connections_made = 0
        self._pool: AsyncConnectionPool[Connection] = AsyncConnectionPool(
            url,
            min_size=1,
            max_size=max_connections,
            kwargs={
                "autocommit": True,
                "connect_timeout": CONNECT_SECONDS,
                "application_name": APPLICATION_PREFIX + process,
                **_CLIENT_KEEPALIVES,
            },
            configure=self._admit,
            timeout=CONNECT_SECONDS,
            # The pool's back-off doubles without bound; giving up early makes it start afresh.
            reconnect_timeout=2,
            open=False,
        )

    async def _admit(self, connection: Connection) -> None:
        await _configure(connection)
        self.connections_made += 1

    async def __aenter__(self) -> "Database":
        await self._pool.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._pool.close()
        if self._shared:
            await self._pool.putconn(self._shared.connection)

    def usage(self) -> dict[str, int]:
        """By psycopg's names. A count that is still zero is left out."""
        return self._pool.get_stats()

    @asynccontextmanager
    async def held(self) -> AsyncIterator[Held]:
        connection = await self._pool.getconn()
        try:
            yield Held(connection)
        finally:
            broken = connection.broken
            await self._pool.putconn(connection)
            if broken:
                # A server that dropped one connection has most likely dropped the rest.
                await self._pool.check()

    @asynccontextmanager
    async def dedicated(self) -> AsyncIterator[Held]:
        """For LISTEN, session settings and long transactions, which all end with the block."""
        connection = await self._take_working()
        try:
            yield Held(connection)
        finally:
            await connection.close()
            await self._pool.putconn(connection)

    async def shared(self) -> Shared:
        """The same one, until it breaks and so takes all its locks with it."""
        async with self._sharing:
            if self._shared:
                with suppress(psycopg.OperationalError):
                    await self._shared.rows("SELECT")
                    return self._shared
                lost, self._shared = self._shared.connection, None
                await lost.close()
                await self._pool.putconn(lost)
            self._shared = Shared(await self._take_working())
            # It writes only checkpoints. One lost in a crash repeats commands, which have receipts.
            await self._shared.rows("SET synchronous_commit = off")
            return self._shared

    async def _take_working(self) -> Connection:
        while True:
            connection = await self._pool.getconn()
            try:
                await self._pool.check_connection(connection)
            except BaseException as error:
                await connection.close()
                await self._pool.putconn(connection)
                if not isinstance(error, psycopg.OperationalError):
                    raise
            else:
                return connection

    async def rows(self, statement: str, parameters: Parameters = ()) -> list[TupleRow]:
        """Runs a statement that is safe to repeat, again if the connection was lost."""
        return await self._repeating(lambda held: held.rows(statement, parameters))

    async def rows_by_index(self, statement: str, parameters: Parameters) -> list[TupleRow]:
        """For a read that must follow indexes, whatever statistics or a cached plan would say."""

        async def read(held: Held) -> list[TupleRow]:
            async with held.connection.transaction():
                await held.connection.execute(
                    "SET LOCAL enable_seqscan = off; SET LOCAL plan_cache_mode = force_custom_plan"
                )
                return await held.rows(statement, parameters)

        return await self._repeating(read)

    async def _repeating(self, read: Callable[[Held], Awaitable[list[TupleRow]]]) -> list[TupleRow]:
        for pause in (0, 0.1, 0.5):
            try:
                async with self.held() as held:
                    return await read(held)
            except PoolTimeout:
                break
            except psycopg.OperationalError:
                await asyncio.sleep(pause)
        raise Unavailable("The database is not answering; try again")
