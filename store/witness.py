"""Keeps each log's newest signed checkpoint beside the keys, out of the database's reach."""

import asyncio
from datetime import UTC, datetime

import msgspec

from domain.audit.chain import CHECKPOINT_PURPOSE, Checkpoint, SignedCheckpoint
from domain.refs import Organisation
from store import log
from store.keyring import Keyring
from store.shelves import get_bytes, keyring_shelf, put_bytes
from store.signing import sign
from store.stores import Stores


class LogRewritten(Exception):
    """The log no longer holds the event that was last signed."""


def is_ours(keyring: Keyring, signed: SignedCheckpoint) -> bool:
    return sign(keyring, CHECKPOINT_PURPOSE, signed.checkpoint) == signed.signature


async def last_witnessed(stores: Stores, org: str) -> SignedCheckpoint | None:
    content = await asyncio.to_thread(get_bytes, keyring_shelf(stores.settings), _name(org))
    return msgspec.json.decode(content, type=SignedCheckpoint) if content else None


async def witness(stores: Stores, organisation: Organisation) -> SignedCheckpoint:
    """Signs the log's end, unless that would bury the proof that it has been tampered with."""
    org = organisation.id
    if last := await last_witnessed(stores, org):
        there = await log.read_log(stores.database, org, last.checkpoint.position - 1, 1)
        if [record.hash.hex() for record in there] != [last.checkpoint.hash]:
            raise LogRewritten(organisation.name)
    head = await log.read_head(stores.database, org)
    now = datetime.now(UTC).replace(microsecond=0)
    checkpoint = Checkpoint(organisation.name, head.position, head.hash.hex(), now)
    signed = SignedCheckpoint(checkpoint, sign(stores.keyring, CHECKPOINT_PURPOSE, checkpoint))
    shelf = keyring_shelf(stores.settings)
    await asyncio.to_thread(put_bytes, shelf, _name(org), msgspec.json.encode(signed))
    return signed


async def start_afresh(stores: Stores, org: str) -> None:
    await asyncio.to_thread(keyring_shelf(stores.settings).delete, _name(org))


def _name(org: str) -> str:
    return f"checkpoints/{org}"
