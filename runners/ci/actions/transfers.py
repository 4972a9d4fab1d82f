"""Archives between a sandbox and the Edge. On the way they are nameless files, and never opened."""

import tempfile
from collections.abc import Sequence
from typing import BinaryIO

import msgspec

from client.api import Client
from domain.ci.runner_operations import StoredFile
from domain.operations import API_ROOT
from runners.ci.workplace import Workplace


async def send(
    place: Workplace, target: str, max_bytes: int, verb: str, arguments: Sequence[object]
) -> StoredFile | None:
    """Packs with a verb of the file tool. None if there were no files."""
    with await _spool(place) as archive:
        if await place.file_tool(verb, *arguments, target=archive, max_bytes=max_bytes) == "0":
            return None
        answer = await place.lease.edge.persist(lambda c: c.upload(API_ROOT + target, archive))
    return msgspec.json.decode(answer, type=StoredFile)


async def receive(place: Workplace, target: str, verb: str, *arguments: object) -> str:
    with await _spool(place) as archive:

        def download(client: Client) -> None:
            archive.seek(0)
            archive.truncate()
            client.download(API_ROOT + target, archive)

        await place.lease.edge.persist(download)
        archive.seek(0)
        return await place.file_tool(verb, *arguments, source=archive)


async def _spool(place: Workplace) -> BinaryIO:
    return tempfile.TemporaryFile(dir=(await place.machine.sandboxes()).directory)
