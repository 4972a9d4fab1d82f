"""Keeps a sandbox's /workspace as ciphertext in blobs, and brings it back. It knows no thread."""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from domain.blobs import Blob
from domain.errors import Conflict, TooLarge
from domain.threads.model import Layer
from runners.sandbox.layout import python_command
from runners.sandbox.limits import MEGABYTE, Limits
from runners.sandbox.sandbox import Sandbox
from runners.workspaces.commands import started
from runners.workspaces.manifests import Manifest, TooMany
from store.keyring import Key
from store.settings import Settings
from store.stores import Stores

# For the `programs` of a sandbox that is to be saved.
PACKER = Path(__file__).with_name("packer.py")

PART_BYTES = 8 * MEGABYTE
MAX_ENTRIES = 200_000
MAX_LAYERS = 256
PACKER_SECONDS = 900


def packer_command(verb: str) -> list[str]:
    return [*python_command(PACKER.name), verb]


def sandbox_limits(settings: Settings) -> Limits:
    # A checkout's bundle and a build's temporary files need room beside what lasts.
    return Limits(settings.workspace_memory_mb, disk_mb=2 * settings.workspace_mb + 1024)


def _wants_whole(layers: Sequence[Layer], present: Manifest) -> bool:
    """Once changes outweigh the first layer, or most of what a restore would unpack has gone."""
    if not 0 < len(layers) < MAX_LAYERS:
        return True
    first, *later = (layer.stored_bytes for layer in layers)
    return (
        sum(later) > max(first, MEGABYTE)
        or max(layer.size for layer in layers) > 2 * present.size + MEGABYTE
        or max(layer.files for layer in layers) > 2 * present.files + 100
    )


async def _once(content: bytes) -> AsyncIterator[bytes]:
    yield content


class Vault:
    """Call `restore` first, and `pack` one call at a time."""

    def __init__(self, stores: Stores, org: str, key: Key, sandbox: Sandbox) -> None:
        self._stores, self._org, self._key, self._sandbox = stores, org, key, sandbox
        self._max_megabytes = stores.settings.workspace_mb
        # By layer. The one before the last is kept too, since the last may never be recorded.
        self._manifests: dict[str | None, Manifest] = {None: Manifest()}

    async def restore(self, layers: Sequence[Layer]) -> None:
        if not layers:
            return
        unpacking = started(self._sandbox, packer_command("unpack"), self._opened(layers))
        async with asyncio.timeout(PACKER_SECONDS), unpacking as process:
            async for _ in process.output():
                pass
        if process.status:
            raise Conflict("The workspace could not be unpacked")
        self._manifests = {layers[-1].id: await self._measure()}

    async def pack(self, layers: Sequence[Layer]) -> Layer | None:
        """Stores what has changed since those, if anything. The caller records or discards it."""
        since = layers[-1].id if layers else None
        if (earlier := self._manifests.get(since)) is None:
            raise Conflict("The workspace has been changed on another Edge")
        present = await self._measure()
        if present.size > self._max_megabytes * MEGABYTE:
            raise self._too_large()
        if present.looks == earlier.looks:
            return None

        identity, is_whole = secrets.token_hex(8), _wants_whole(layers, present)
        base = Manifest() if is_whole else earlier
        paths = json.dumps([present.gone_since(base), present.changed_since(base)])
        parts: list[Blob] = []
        try:
            await self._store_archive(paths.encode(), identity, parts)
        except BaseException:
            await self.discard(parts)
            raise
        self._manifests = {since: earlier, identity: present}
        return Layer(identity, tuple(parts), is_whole, present.files, present.size)

    async def discard(self, parts: Sequence[Blob]) -> None:
        for part in parts:
            await self._stores.blobs.delete(self._org, part)

    async def _measure(self) -> Manifest:
        try:
            return await asyncio.to_thread(Manifest.of, self._sandbox.measured, MAX_ENTRIES)
        except TooMany:
            raise self._too_large() from None
        except OSError:
            raise Conflict("The workspace could not be measured, so it was not saved") from None

    def _too_large(self) -> TooLarge:
        return TooLarge(
            f"The workspace is over its limit of {self._max_megabytes:,} MB or {MAX_ENTRIES:,} "
            "files, so it was not saved. Remove files now, or it goes back to its last saved state"
        )

    async def _store_archive(self, paths: bytes, layer: str, parts: list[Blob]) -> None:
        pending, packing = bytearray(), started(self._sandbox, packer_command("pack"), _once(paths))
        async with asyncio.timeout(PACKER_SECONDS), packing as process:
            async for piece in process.output():
                pending += b"" if piece.is_error else piece.content
                if len(pending) >= PART_BYTES:
                    # Files may have grown since they were measured. Names take room too.
                    if len(parts) * PART_BYTES > (self._max_megabytes + 64) * MEGABYTE:
                        raise self._too_large()
                    parts.append(await self._put(bytes(pending), f"{layer} {len(parts)}"))
                    pending.clear()
        if process.status:
            raise Conflict("The workspace could not be packed, so it was not saved")
        if pending:
            parts.append(await self._put(bytes(pending), f"{layer} {len(parts)}"))

    async def _put(self, content: bytes, place: str) -> Blob:
        path = self._stores.repositories.downloads.new_path()
        try:
            await asyncio.to_thread(self._key.seal_to_file, content, place, path)
            return await self._stores.blobs.put_file(self._org, path)
        finally:
            path.unlink(missing_ok=True)

    async def _opened(self, layers: Sequence[Layer]) -> AsyncIterator[bytes]:
        for layer in layers:
            for index, part in enumerate(layer.parts):
                path, place = self._stores.repositories.downloads.new_path(), f"{layer.id} {index}"
                try:
                    await self._stores.blobs.copy_to(self._org, part, path)
                    content = await asyncio.to_thread(self._key.open_file, path, place)
                finally:
                    path.unlink(missing_ok=True)
                yield content
