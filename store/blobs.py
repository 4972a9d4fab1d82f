"""Immutable bulk data: small blobs in PostgreSQL, large on a shelf."""

import asyncio
import hashlib
import secrets
from collections.abc import Sequence
from pathlib import Path

from domain.blobs import Blob
from store.database import Database
from store.shelves import Shelf, replacing

LARGEST_IN_DATABASE = 1 << 20


class MissingBlob(Exception):
    """The log names a blob that the store does not have."""


class Blobs:
    def __init__(self, database: Database, shelf: Shelf) -> None:
        self._database = database
        self._shelf = shelf

    async def put_file(self, org: str, path: Path) -> Blob:
        """Returns once the blob is durable, and so may be named by an event."""
        size = path.stat().st_size
        if size > LARGEST_IN_DATABASE:
            return await asyncio.to_thread(self._shelve, org, path, size)
        return await self.put_small(org, path.read_bytes())

    async def put_small(self, org: str, content: bytes) -> Blob:
        assert len(content) <= LARGEST_IN_DATABASE
        blob = _new_blob(hashlib.sha256(content).hexdigest(), len(content))
        await self._database.rows(
            "INSERT INTO log.blobs (org, id, content) VALUES (%s, %s, %b) ON CONFLICT DO NOTHING",
            [org, blob.id, content],
        )
        return blob

    async def read_small(self, org: str, blobs: Sequence[Blob]) -> list[bytes]:
        ids = [blob.id for blob in blobs]
        statement = "SELECT id, content FROM log.blobs WHERE org = %s AND id = ANY(%s)"
        rows = await self._database.rows(statement, [org, ids]) if ids else []
        found: dict[str, bytes] = dict(rows)
        if missing := set(ids).difference(found):
            raise MissingBlob(min(missing))
        return [found[identity] for identity in ids]

    async def copy_to(self, org: str, blob: Blob, path: Path) -> None:
        if blob.size > LARGEST_IN_DATABASE:
            await asyncio.to_thread(self._unshelve, org, blob, path)
            return
        rows = await self._database.rows(
            "SELECT content FROM log.blobs WHERE org = %s AND id = %s", [org, blob.id]
        )
        if not rows:
            raise MissingBlob(blob.id)
        await asyncio.to_thread(_write, path, rows[0][0])

    async def delete(self, org: str, blob: Blob) -> None:
        if blob.size > LARGEST_IN_DATABASE:
            await asyncio.to_thread(self._shelf.delete, shelf_name(org, blob.id))
        else:
            statement = "DELETE FROM log.blobs WHERE org = %s AND id = %s"
            await self._database.rows(statement, [org, blob.id])

    def _shelve(self, org: str, path: Path, size: int) -> Blob:
        with path.open("rb") as file:
            blob = _new_blob(hashlib.file_digest(file, "sha256").hexdigest(), size)
            file.seek(0)
            self._shelf.put(shelf_name(org, blob.id), file, size)
        return blob

    def _unshelve(self, org: str, blob: Blob, path: Path) -> None:
        with replacing(path) as file:
            if not self._shelf.get(shelf_name(org, blob.id), file):
                raise MissingBlob(blob.id)


def _new_blob(sha256: str, size: int) -> Blob:
    return Blob(f"{sha256}-{secrets.token_hex(6)}", size)


def shelf_name(org: str, blob_id: str) -> str:
    return f"{org}/{blob_id[:2]}/{blob_id}"


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
