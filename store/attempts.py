"""Counts attempts in Valkey, for every Edge, and in memory, for when Valkey is down."""

import time
from collections import OrderedDict

from store.exchanges import if_it_answers

WINDOW_SECONDS = 15 * 60

# Each key's count and when it lapses, soonest first.
_counted: OrderedDict[str, tuple[int, float]] = OrderedDict()


async def count(valkey_url: str | None, key: str) -> int:
    """Adds an attempt, and says how many the key has had in its window."""
    here, shared = _count_here(key), 0
    if valkey_url:
        async with if_it_answers(valkey_url) as valkey, valkey.pipeline() as transaction:
            transaction.set(key, 0, ex=WINDOW_SECONDS, nx=True)
            transaction.incr(key)
            _, shared = await transaction.execute()
    return max(here, shared)


async def forget(valkey_url: str | None, *keys: str) -> None:
    for key in keys:
        _counted.pop(key, None)
    if valkey_url:
        async with if_it_answers(valkey_url) as valkey:
            await valkey.delete(*keys)


def _count_here(key: str) -> int:
    now = time.monotonic()
    while _counted and next(iter(_counted.values()))[1] <= now:
        _counted.popitem(last=False)
    attempts, lapses = _counted.get(key, (0, now + WINDOW_SECONDS))
    _counted[key] = (attempts + 1, lapses)
    return attempts + 1
