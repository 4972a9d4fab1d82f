"""Who is online. It is kept in Valkey alone, and is unknown while that is down."""

import time
from collections.abc import Collection

from store.exchanges import if_it_answers

# Someone stays online for this long after they were last announced.
LINGER_SECONDS = 45


def _key(org: str) -> str:
    return f"myelin:presence:{org}"


async def announce(valkey_url: str | None, org: str, people: Collection[str]) -> None:
    if valkey_url and people:
        async with if_it_answers(valkey_url) as valkey, valkey.pipeline() as transaction:
            transaction.zadd(_key(org), dict.fromkeys(people, time.time()))
            transaction.expire(_key(org), LINGER_SECONDS)
            await transaction.execute()


async def online(valkey_url: str | None, org: str) -> set[str] | None:
    if valkey_url:
        async with if_it_answers(valkey_url) as valkey:
            found = await valkey.zrangebyscore(_key(org), time.time() - LINGER_SECONDS, "+inf")
            return {person.decode() for person in found if isinstance(person, bytes)}
    return None
