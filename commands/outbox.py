from commands.transaction import Transaction
from domain.outbox import OUTBOX, OutboxSet, Parcel


async def set_due(tx: Transaction, kind: Parcel, identity: str, subject: str, is_due: bool) -> None:
    if ((kind, identity) in await tx.load(OUTBOX)) != is_due:
        await tx.append(OUTBOX, "", subject, OutboxSet(kind, identity, is_due))
