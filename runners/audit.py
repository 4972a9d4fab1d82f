"""Signs a checkpoint of each log that has grown, and carries out replays."""

import asyncio

import structlog

from domain.audit.operations import FINISH_REPLAY, FinishReplay
from domain.audit.replays import REPLAYS, ReplayRequested
from projections.catalogue import PROJECTIONS
from projections.replay import replay
from runners.reactors import Reaction, Reactor
from store import log, news, witness
from store.database import Database
from store.stores import Stores

WITNESS_SECONDS = 60

logger = structlog.get_logger()
# A replay keeps a connection for long, and the smallest budget has only one to spare.
_replaying = asyncio.Lock()


async def run_witness(stores: Stores) -> None:
    witnessed: dict[str, int] = {}
    while True:
        heads = await news.read_heads(stores.database)
        for organisation in await log.list_organisations(stores.database):
            if heads.get(organisation.id, 0) > witnessed.get(organisation.id, 0):
                try:
                    await witness.witness(stores, organisation)
                except witness.LogRewritten:
                    logger.error("the log is not the one that was signed", org=organisation.name)
                witnessed[organisation.id] = heads[organisation.id]
        await asyncio.sleep(WITNESS_SECONDS)


async def _replay(reaction: Reaction) -> None:
    session, position = reaction.session, reaction.record.position
    last = await session.snapshot.load(REPLAYS)
    if last and (last.position, last.status) == (position, "running"):
        async with _replaying:
            # Not inside `read`, which would repeat it all whenever the pool makes a connection.
            await session.snapshot.read(Database.rows, "SELECT")
            findings = await replay(session.stores.database, session.org, PROJECTIONS.values())
        await reaction.execute(FINISH_REPLAY, FinishReplay(position, findings))


REPLAY = Reactor("audit-replay", (ReplayRequested,), _replay)
