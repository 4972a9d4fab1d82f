"""Valkey, which holds only what may be lost."""

import asyncio
from collections.abc import Mapping

import structlog
from redis import RedisError
from redis.asyncio import Redis

PATIENCE_SECONDS = 1

logger = structlog.get_logger()


class SharedCounts:
    """Counts that several processes add to."""

    def __init__(self, url: str) -> None:
        self._client = Redis.from_url(url)
        self._is_answering = True

    async def add(self, series: str, amounts: Mapping[str, int], seconds: int) -> dict[str, int]:
        """The new totals, which are kept for some seconds. Empty if Valkey does not answer."""
        key = f"myelin:{series}"
        try:
            async with asyncio.timeout(PATIENCE_SECONDS), self._client.pipeline() as pipeline:
                for name, amount in amounts.items():
                    pipeline.hincrby(key, name, amount)
                pipeline.expire(key, seconds)
                *totals, _ = await pipeline.execute()
        except (RedisError, OSError) as error:
            if self._is_answering:
                logger.warning("Valkey is not answering", cause=type(error).__name__)
            self._is_answering = False
            return {}
        self._is_answering = True
        return dict(zip(amounts, totals, strict=True))


async def ping(url: str) -> bool:
    async with Redis.from_url(url, socket_connect_timeout=1, socket_timeout=1) as client:
        return bool(await client.execute_command("PING"))  # type: ignore[no-untyped-call]
