"""Git over SSH, for the holder of a person's key."""

import asyncio
import shlex
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import NamedTuple

import asyncssh
import msgspec

from commands.core import Core
from commands.session import Session
from domain.errors import NotFound, Refusal, Unauthenticated
from domain.git.operations import PUSH, READ_REFS, Push, ReadRefs
from domain.operations import authorize
from edge.git import grants, receive_pack, upload_pack
from edge.git.wire import CHUNK_BYTES, WireReader
from store import log
from store.git.program import GitFailed

Process = asyncssh.SSHServerProcess[bytes]


class KeyHolder(NamedTuple):
    credential: str
    name: str


async def serve_git(core: Core, base_url: str, holder: KeyHolder, process: Process) -> int:
    try:
        await _run(core, base_url, holder, process)
    except GitFailed as failure:
        process.stderr.write(f"{failure}\n".encode())
        return 1
    return 0


async def _run(core: Core, base_url: str, holder: KeyHolder, process: Process) -> None:
    try:
        words = shlex.split(process.command or "")
    except ValueError:
        words = []
    match words:
        case ["git-upload-pack", path]:
            await _fetch(core, process, *await _open(core, base_url, holder, path))
        case ["git-receive-pack", path]:
            await _push(core, process, *await _open(core, base_url, holder, path))
        case ["git-lfs-authenticate", path, "download" | "upload", *_]:
            session, name = await _open(core, base_url, holder, path)
            repo = authorize(session.access, READ_REFS, ReadRefs(name))
            process.stdout.write(msgspec.json.encode(grants.lfs_action(core, session, repo.id)))
        case _:
            raise Refusal(f"You are signed in as {holder.name}, but only git is served here")


async def _open(core: Core, base_url: str, holder: KeyHolder, path: str) -> tuple[Session, str]:
    org, _, name = path.strip("/").removesuffix(".git").partition("/")
    if organisation := await log.find_organisation(core.stores.database, org):
        with suppress(Unauthenticated):
            return await core.session(organisation.id, holder.credential, base_url), name
    raise NotFound(f"Repository {name} was not found")


async def _fetch(core: Core, process: Process, session: Session, name: str) -> None:
    repo = authorize(session.access, READ_REFS, ReadRefs(name))
    version = upload_pack.protocol_version(process.env.get("GIT_PROTOCOL"))

    async def while_allowed() -> AsyncIterator[bytes]:
        # A client may keep the connection and ask again, after its access has ended.
        with suppress(Refusal, asyncssh.Error):
            async for chunk in _input(process, idle_seconds=None):
                authorize((await core.refresh(session)).access, READ_REFS, ReadRefs(repo.id))
                yield chunk

    output = await upload_pack.converse(core, session, repo.id, version, while_allowed())
    async with aclosing(output):
        async for chunk in output:
            process.stdout.write(chunk)
            await process.stdout.drain()


async def _push(core: Core, process: Process, session: Session, name: str) -> None:
    repo = authorize(session.access, PUSH, Push(name, []))
    process.stdout.write(await receive_pack.advertise(core, session, repo.id))
    wire = WireReader(_input(process, upload_pack.IDLE_SECONDS))
    process.stdout.write(await receive_pack.receive(core, session, repo.id, wire))


async def _input(process: Process, idle_seconds: float | None) -> AsyncIterator[bytes]:
    with suppress(TimeoutError):
        while chunk := await asyncio.wait_for(process.stdin.read(CHUNK_BYTES), idle_seconds):
            yield chunk
