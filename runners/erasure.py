"""Carries out erasures. Every step may be repeated, so one that was cut short starts again."""

import msgspec

from domain.privacy.certificates import Erased
from domain.privacy.erasures import ERASURE, REMINDERS, ErasureOverdue, ErasureRequested
from domain.privacy.operations import CERTIFY, RECORD_DESTRUCTION, Certify, RecordDestruction
from projections.privacy import count_sealed
from projections.search.queries import catch_up
from runners.reactors import Reaction, Reactor


async def _erase(reaction: Reaction) -> None:
    session, record = reaction.session, reaction.record
    identity = (
        ERASURE.decode(record).order if ERASURE.holds(record) else REMINDERS.decode(record)
    ).id
    erasure = await session.snapshot.load(ERASURE, identity)
    if erasure is None or erasure.statement:
        return
    stores, org = session.stores, session.org
    if erasure.unreached_backups is None:
        note = msgspec.json.encode(erasure.order)
        unreached = await stores.keyring.destroy(org, erasure.key_ids, identity, note)
        await reaction.execute(
            RECORD_DESTRUCTION, RecordDestruction(identity, unreached), step="keys"
        )
    snapshot = (await session.core.refresh(session)).snapshot
    counts = await snapshot.read(count_sealed, org, erasure.keys)
    # The search index alone holds anything that was made from the open text.
    await catch_up(stores.database, org, snapshot.standing.position)
    erased = [Erased(scope, list(keys), counts[scope]) for scope, keys in erasure.keys.items()]
    await reaction.execute(CERTIFY, Certify(identity, erased), step="certify")


ERASER = Reactor("erasure", (ErasureRequested, ErasureOverdue), _erase)
