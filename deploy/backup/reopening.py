"""Makes a restored log safe to serve: nothing that may have happened since is done again."""

import asyncio
from functools import partial

from commands.core import Core
from commands.restores import AFTER_RESTORE
from deploy.backup.destination import Progress
from domain.discovery import declared_in, modules_in
from domain.restores.operations import RECORD_RESTORE, RecordRestore
from projections.catalogue import PROJECTIONS
from projections.projection import CORE
from projections.projector import run_projector
from projections.rebuild import rebuild
from runners.reactors import Reactor
from runners.timers import fire_overdue
from store import duties, log
from store.checkpoints import move_to_heads, read_progress
from store.follower import Follower


async def reopen(core: Core, snapshot: str, progress: Progress) -> None:
    database = core.stores.database
    # Its features may have steps of their own.
    reactors = declared_in(modules_in("runners"), Reactor)
    await _build_read_models(core, progress)
    project = partial(run_projector, database, Follower(CORE), PROJECTIONS.values())
    projector = asyncio.create_task(duties.keep_running("projector", project))
    try:
        for organisation in await log.list_organisations(database):
            # These have most likely fired already. What they start now is ended by the steps.
            await fire_overdue(core, organisation.id)
            for step in AFTER_RESTORE:
                await step(await core.operate(organisation.id))
            session = await core.operate(organisation.id)
            await core.execute(session, RECORD_RESTORE, RecordRestore(snapshot))
    finally:
        projector.cancel()
        await asyncio.gather(projector, return_exceptions=True)
    for consumer in (duties.RELAY, *(reactor.consumer for reactor in reactors)):
        await move_to_heads(database, consumer)


async def _build_read_models(core: Core, progress: Progress) -> None:
    async with core.stores.database.dedicated() as held:
        total = sum(each.head for each in (await read_progress(held, CORE)).values())

        def report(events: int) -> None:
            progress(f"Read models: {events:,} of {total:,} events", events, total)

        async with held.connection.transaction():
            await move_to_heads(held, CORE)
            await rebuild(held, PROJECTIONS.values(), report)
