"""A task's commands. Each gets a fresh sandbox, with the files that the one before left."""

import asyncio
import posixpath
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from commands.session import Session
from commands.tasks.journal import SANDBOXED_TASKS
from commands.wedges.finding import load_definition
from domain.attachments import MAX_ATTACHMENT_BYTES, FileName
from domain.errors import Conflict, NotFound, Unauthenticated
from domain.hosted.model import Hosted
from domain.hosted.transcript import TRANSCRIPT
from domain.inputs import Input, parse_input
from domain.sealed import ERASED_TEXT
from domain.tasks.operations import RECORD_COMMAND, RecordCommand
from domain.tasks.workspace import WORKSPACE
from domain.threads.workspace_operations import MAX_COMMAND_SECONDS
from domain.tools.operations import Called
from domain.wedges.briefing import FILES_DIRECTORY
from runners.hosted.toolbox import ExtraTool
from runners.sandbox import layout
from runners.sandbox.sandbox import Sandbox, SandboxError
from runners.sandbox.sandboxes import Sandboxes
from runners.tasks.artifacts import save_artifact, spec
from runners.workspaces.commands import run_bounded
from runners.workspaces.layers import PACKER, Vault, packer_command, sandbox_limits
from runners.workspaces.opened import NoNetwork
from store.settings import SetupError

MAX_OPEN = 4

_RUN = spec(
    "run_command",
    f"Run a shell command in {layout.WORKSPACE}, with no network, for up to ten minutes. Files "
    "there last for the whole task; processes and other files do not",
    command="For sh -c",
)
_SAVE = spec(
    "save_file",
    "Keep a file of the workspace as an artifact, for whoever asked for the task",
    path="Inside the workspace",
    name="The artifact's name",
)


class _Command(Input, frozen=True):
    command: Annotated[str, Meta(min_length=1, max_length=30_000)]


class _File(Input, frozen=True):
    path: Annotated[str, Meta(min_length=1, max_length=1000)]
    name: FileName


class TaskSandboxes:
    def __init__(self, find_sandboxes: Callable[[], Awaitable[Sandboxes]]) -> None:
        self._find_sandboxes = find_sandboxes
        self._room = asyncio.Semaphore(MAX_OPEN)

    def tools(self) -> list[ExtraTool]:
        kind = SANDBOXED_TASKS.name
        return [ExtraTool(kind, _RUN, self._run), ExtraTool(kind, _SAVE, self._save_file)]

    @asynccontextmanager
    async def _opened(
        self, session: Session, hosted: Hosted
    ) -> AsyncIterator[tuple[Sandbox, Vault]]:
        stores = session.stores
        key = await session.snapshot.key(hosted.begun.key)
        if key is None:
            raise Unauthenticated("The task has been erased")
        limits = sandbox_limits(stores.settings)
        try:
            sandboxes = replace(await self._find_sandboxes(), guard=NoNetwork(""))
            async with self._room, sandboxes.open(limits, programs=[PACKER]) as sandbox:
                vault = Vault(stores, session.org, key, sandbox)
                await vault.restore((await session.snapshot.load(WORKSPACE, hosted.id)).layers)
                yield sandbox, vault
        except (SandboxError, SetupError) as error:
            raise Conflict(f"{error}. The workspace is as it was before this call") from None

    async def _run(
        self, session: Session, hosted: Hosted, arguments: dict[str, Any], _: str
    ) -> Called:
        command = parse_input(_Command, arguments).command
        step = await session.snapshot.load(TRANSCRIPT, hosted.id)
        last = (await session.snapshot.load(WORKSPACE, hosted.id)).last
        if last is None or last.step < step:
            await session.core.execute(
                session, RECORD_COMMAND, await self._try(session, hosted, command, step)
            )
            session = await session.core.refresh(session)
            last = (await session.snapshot.load(WORKSPACE, hosted.id)).last
        assert last is not None
        outcome = await session.snapshot.open(last.outcome, WORKSPACE.stream(hosted.id))
        return Called("done", None if outcome == ERASED_TEXT else msgspec.json.decode(outcome))

    async def _try(
        self, session: Session, hosted: Hosted, command: str, step: int
    ) -> RecordCommand:
        definition = await load_definition(session.snapshot, hosted.begun.context["wedge"])
        async with self._opened(session, hosted) as (sandbox, vault):
            for path, text in definition.files.items():
                await sandbox.write_file(f"{FILES_DIRECTORY}/{path}", text.encode())
            seconds = max(min(MAX_COMMAND_SECONDS, int(hosted.seconds_left(datetime.now(UTC)))), 1)
            outcome = await run_bounded(sandbox, ["/bin/sh", "-c", command], seconds, None, None)
            await sandbox.run(packer_command("end_all_others"), seconds=60)
            layer = await vault.pack((await session.snapshot.load(WORKSPACE, hosted.id)).layers)
        return RecordCommand(step, msgspec.json.encode(outcome._asdict()).decode(), layer)

    async def _save_file(
        self, session: Session, hosted: Hosted, arguments: dict[str, Any], _: str
    ) -> Called:
        asked = parse_input(_File, arguments)
        async with self._opened(session, hosted) as (sandbox, _vault):
            content = await sandbox.read_file(
                posixpath.join(layout.WORKSPACE, asked.path), MAX_ATTACHMENT_BYTES
            )
        if content is None:
            raise NotFound("The workspace has no file at that path")
        return await save_artifact(session, hosted, asked.name, content)
