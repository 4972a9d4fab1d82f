"""How far each consumer has read each organisation's log."""

from typing import NamedTuple

from domain.events import GENESIS_HASH, Record
from store.database import Reader


class Checkpoint(NamedTuple):
    position: int = 0
    hash: bytes = GENESIS_HASH

    @classmethod
    def at(cls, record: Record) -> "Checkpoint":
        return cls(record.position, record.hash)


class Progress(NamedTuple):
    head: int
    checkpoint: Checkpoint

    @property
    def lag(self) -> int:
        return self.head - self.checkpoint.position


class CheckpointMoved(Exception):
    """Someone else moved the checkpoint, so what was read after it may have been handled."""


async def read_progress(database: Reader, consumer: str) -> dict[str, Progress]:
    rows = await database.rows(
        "SELECT h.org, h.position, c.position, c.hash FROM log.heads h"
        " LEFT JOIN feed.checkpoints c ON c.org = h.org AND c.consumer = %s",
        [consumer],
    )
    return {
        org: Progress(head, Checkpoint(position, digest) if position else Checkpoint())
        for org, head, position, digest in rows
    }


async def read_checkpoint(database: Reader, consumer: str, org: str) -> Checkpoint:
    rows = await database.rows(
        "SELECT position, hash FROM feed.checkpoints WHERE consumer = %s AND org = %s",
        [consumer, org],
    )
    return Checkpoint(*rows[0]) if rows else Checkpoint()


async def move_to_heads(database: Reader, consumer: str) -> None:
    await database.rows(
        "INSERT INTO feed.checkpoints SELECT %s, org, position, hash FROM log.heads"
        " WHERE position > 0 ON CONFLICT (consumer, org)"
        " DO UPDATE SET position = excluded.position, hash = excluded.hash",
        [consumer],
    )


async def advance(
    database: Reader, consumer: str, org: str, old: Checkpoint, new: Checkpoint
) -> None:
    if old.position == 0:
        statement = """
            INSERT INTO feed.checkpoints VALUES (%(consumer)s, %(org)s, %(new)s, %(hash)s)
            ON CONFLICT DO NOTHING RETURNING 1"""
    else:
        statement = """
            UPDATE feed.checkpoints SET position = %(new)s::bigint, hash = %(hash)s
            WHERE consumer = %(consumer)s AND org = %(org)s AND position = %(old)s::bigint
            RETURNING 1"""
    values = {"consumer": consumer, "org": org, "old": old.position, "new": new.position}
    if not await database.rows(statement, values | {"hash": new.hash}):
        raise CheckpointMoved(f"{consumer} was expected at position {old.position} of {org}")
