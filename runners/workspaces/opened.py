"""One thread's workspace, from taking its lock to removing its plain files."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

import structlog

from commands.core import Core
from commands.session import Session
from commands.threads.finding import ENDED, require_open
from commands.threads.hosting import Outcome
from domain.errors import Conflict, NotFound, Refusal, TooLarge, Unavailable
from domain.threads.model import THREAD, ThreadState
from domain.threads.workspace_operations import SAVE_WORKSPACE, SaveWorkspace, WorkspaceEntry
from runners.egress import Connection, EgressFailed, Guard
from runners.sandbox.limits import MEGABYTE
from runners.sandbox.sandbox import Sandbox, SandboxEnded, SandboxError
from runners.sandbox.sandboxes import Sandboxes
from runners.workspaces.commands import run_bounded
from runners.workspaces.layers import PACKER, Vault, packer_command, sandbox_limits
from store import duties
from store.background import in_background
from store.duties import Offices
from store.keyring import Key
from store.settings import SetupError

LOOK_SECONDS = 0.5
# For what shells and background processes write. A tool's call saves before it answers.
SAVE_SECONDS = 15
CLAIM_SECONDS = 10
LONGEST_OPEN_SECONDS = 24 * 3600
# How long it must have been unused before it is handed to another process.
HAND_OVER_SECONDS = 1
MAX_READ_MEGABYTES = 4
FILE_SECONDS = 60

logger = structlog.get_logger()


class NoNetwork(Guard):
    async def connect(self, host: str, port: int) -> Connection:
        """It refuses before any look-up, since a name is a message too."""
        raise EgressFailed(
            "This workspace has no network: it is a task's, or its thread was started without "
            "--network"
        )


class OpenWorkspace:
    def __init__(
        self,
        core: Core,
        org: str,
        thread: ThreadState,
        sandboxes: Callable[[], Awaitable[Sandboxes]],
    ) -> None:
        self.person = thread.person
        self.visitors = 0
        self.last_used = time.monotonic()
        # What its visitors are told, once it is closing.
        self.ending: Refusal | None = None
        self._core, self._org, self._id, self._sandboxes = core, org, thread.id, sandboxes
        self._office = f"workspace {thread.id}"
        self._wanted = f"{self._office} wanted"
        self._lock: Offices | None = None
        self._sandbox: Sandbox | None = None
        self._has_begun, self._is_closing = asyncio.Event(), asyncio.Event()
        self._saving = asyncio.Lock()
        self._vault: Vault | None = None
        self.life = in_background(self._live())

    @property
    def is_ready(self) -> bool:
        return self._has_begun.is_set() and self.ending is None

    @property
    def sandbox(self) -> Sandbox:
        if self.ending:
            raise self.ending
        assert self._sandbox
        return self._sandbox

    async def opening(self) -> None:
        await self._has_begun.wait()
        if self.ending:
            raise self.ending

    def close(self, why: Refusal | None = None) -> None:
        """Ends its processes, saves it, and removes its files."""
        self.ending = self.ending or why or Unavailable("The workspace was closed; try again")
        self._is_closing.set()

    async def run(
        self,
        command: Sequence[str],
        seconds: float,
        environment: Mapping[str, str] | None = None,
        given: AsyncIterator[bytes] | None = None,
    ) -> Outcome:
        return await run_bounded(self.sandbox, command, seconds, environment, given)

    async def read_file(self, path: str) -> bytes:
        try:
            content = await self.sandbox.read_file(path, MAX_READ_MEGABYTES * MEGABYTE)
        except SandboxEnded:
            raise
        except SandboxError as error:
            if cause := _system_words(error):
                raise Conflict(f"That file cannot be read: {cause}") from None
            raise TooLarge(
                f"That file is over {MAX_READ_MEGABYTES} MB; look at it with a command"
            ) from None
        if content is None:
            raise NotFound("The workspace has no file at that path")
        return content

    async def write_file(self, path: str, content: bytes) -> None:
        try:
            await self.sandbox.write_file(path, content)
        except SandboxEnded:
            raise
        except SandboxError as error:
            raise Conflict(f"That file cannot be written: {_system_words(error)}") from None

    async def list_files(self, path: str, after: str, limit: int) -> list[WorkspaceEntry]:
        try:
            async with asyncio.timeout(FILE_SECONDS):
                entries = await self.sandbox.list_directory(path, after, limit)
        except SandboxEnded:
            raise
        except (SandboxError, TimeoutError):
            raise NotFound("The workspace has no readable directory at that path") from None
        return [WorkspaceEntry(*entry) for entry in entries]

    async def save(self) -> None:
        if self.ending:
            raise self.ending
        await self._save()

    async def _save(self) -> None:
        assert self._vault
        async with self._saving:
            operator, thread = await self._look_up()
            if layer := await self._vault.pack(thread.layers):
                saved = SaveWorkspace(thread.id, thread.top_layer, layer)
                try:
                    await self._core.execute(operator, SAVE_WORKSPACE, saved)
                except (NotFound, Conflict):
                    await self._vault.discard(layer.parts)
                    raise

    async def _look_up(self) -> tuple[Session, ThreadState]:
        operator = await self._core.operate(self._org)
        return operator, require_open(await operator.snapshot.load(THREAD, self._id))

    async def _key(self, operator: Session, thread: ThreadState) -> Key:
        key = await operator.snapshot.key(thread.key)
        if key is None:
            raise NotFound(ENDED)
        return key

    async def _live(self) -> None:
        serving = asyncio.create_task(self._serve())
        try:
            await self._watch(serving)
        except (SandboxError, SetupError) as error:
            self.close(Conflict(f"{error}. The workspace is as it was last saved"))
        except Refusal as refusal:
            self.close(refusal)
        except Exception:
            logger.exception("a workspace failed", thread=self._id)
        finally:
            self.close()
            if self._sandbox:
                self._sandbox.stop(str(self.ending))
            self._has_begun.set()
            serving.cancel()
            await asyncio.gather(serving, return_exceptions=True)

    async def _watch(self, serving: asyncio.Task[None]) -> None:
        """What this raises, such as that the thread has ended, stops the sandbox with no save."""
        idle_limit = self._core.stores.settings.workspace_idle_seconds
        mandate = _mandate(*await self._look_up())
        while not (await asyncio.wait([serving], timeout=LOOK_SECONDS))[0]:
            idle = 0 if self.visitors else time.monotonic() - self.last_used
            if _mandate(*await self._look_up()) != mandate:
                self.close(Conflict("The workspace was closed, as its agent or person was stopped"))
            if (lock := self._lock) is None:
                if idle and not self._has_begun.is_set():
                    return
            # Asking on the lock's own connection also proves that the lock is still held.
            elif await duties.is_filled(lock, self._wanted) and idle > HAND_OVER_SECONDS:
                self.close()
            if idle > idle_limit:
                self.close()
            if self._sandbox and self._sandbox.ended.done() and not self.ending:
                raise SandboxEnded(self._sandbox.ended.result())
        serving.result()

    async def _serve(self) -> None:
        async with AsyncExitStack() as stack:
            sandboxes = await self._sandboxes()
            await self._claim(stack)
            operator, thread = await self._look_up()
            key = await self._key(operator, thread)
            if not thread.has_network:
                sandboxes = replace(sandboxes, guard=NoNetwork(""))
            limits = replace(sandbox_limits(operator.stores.settings), seconds=LONGEST_OPEN_SECONDS)
            opening = sandboxes.open(limits, programs=[PACKER])
            sandbox = self._sandbox = await stack.enter_async_context(opening)
            self._vault = Vault(operator.stores, self._org, key, sandbox)
            await self._vault.restore(thread.layers)
            self._has_begun.set()

            while not await self._closes_within(SAVE_SECONDS):
                # Whoever saves next is told why it fails, and can still mend that.
                with suppress(Refusal):
                    await self._save()
            await sandbox.run(packer_command("end_all_others"), seconds=FILE_SECONDS)
            await self._save()

    async def _claim(self, stack: AsyncExitStack) -> None:
        """Holding the second office asks whoever holds the first to give it up."""
        offices = await stack.enter_async_context(duties.holding(self._core.stores.database))
        try:
            async with asyncio.timeout(CLAIM_SECONDS):
                await offices.wait_for(self._wanted)
                await offices.wait_for(self._office)
        except TimeoutError:
            raise Unavailable("The workspace is in use on another Edge; try again") from None
        await offices.release(self._wanted)
        self._lock = offices
        stack.callback(setattr, self, "_lock", None)

    async def _closes_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._is_closing.wait(), seconds)
        return self._is_closing.is_set()


def _mandate(operator: Session, thread: ThreadState) -> object:
    """It changes when the agent is suspended, or the person's access is ended."""
    directory = operator.access.directory
    person = directory.people[thread.person]
    return directory.agents[thread.agent].runs_since, person.active, person.credentials_since


def _system_words(error: SandboxError) -> str:
    """Without the path, since a refusal may be recorded unsealed."""
    found = re.match(r"\[Errno \d+\] ([\w /]+)", str(error))
    return found[1].lower() if found else ""
