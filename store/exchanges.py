"""One brief exchange with Valkey, for a caller that can do without it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from redis.asyncio import Redis


@asynccontextmanager
async def if_it_answers(url: str) -> AsyncIterator["Redis"]:
    """If Valkey does not, the block just ends."""
    # Every process loads the callers, but only an Edge runs them, and the import is slow.
    from redis import RedisError
    from redis.asyncio import Redis

    with suppress(RedisError, OSError):
        async with Redis.from_url(url, socket_connect_timeout=0.5, socket_timeout=0.5) as valkey:
            yield valkey
