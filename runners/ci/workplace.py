"""What the steps of one job share: its sandbox, its journal, and what earlier steps set."""

import asyncio
import json
import signal
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from domain.ci.runner_operations import Assignment
from runners.ci.journal import Journal
from runners.ci.lease import Lease
from runners.ci.machine import Machine
from runners.ci.output import OutputReader
from runners.sandbox.layout import HOME, WORKSPACE, python_command
from runners.sandbox.sandbox import ENVIRONMENT, Process, Sandbox, SandboxError

TEMP = f"{HOME}/.temp"
TOOLCHAINS = "/opt/toolchains"
FILE_TOOL = Path(__file__).with_name("file_tool.py")

# As GitHub ends a step: each signal, and how long it is given.
_ESCALATION = ((signal.SIGINT, 7.5), (signal.SIGTERM, 2.5), (signal.SIGKILL, 5))
_CHUNK_BYTES = 256 << 10


class StepFailed(Exception):
    """The message is for the job's log."""


@dataclass
class Workplace:
    machine: Machine
    assignment: Assignment
    lease: Lease
    journal: Journal
    sandbox: Sandbox
    # The workflow's and the job's, and what steps wrote to GITHUB_ENV.
    env: dict[str, str] = field(default_factory=dict)
    # Added to PATH, the newest first.
    path: list[str] = field(default_factory=list)
    # By name. They run in reverse order, if the job has succeeded.
    post_steps: list[tuple[str, Callable[[], Awaitable[None]]]] = field(default_factory=list)
    _printed: int = 0

    @property
    def github(self) -> dict[str, Any]:
        context: dict[str, Any] = self.assignment.contexts["github"]
        return context

    def add_to_path(self, directory: str) -> None:
        self.path = [directory, *(each for each in self.path if each != directory)]

    def with_path(self, environment: Mapping[str, str]) -> dict[str, str]:
        rest = environment.get("PATH", ENVIRONMENT["PATH"])
        return {**environment, "PATH": ":".join([*self.path, rest])}

    async def has_program(self, name: str) -> bool:
        look = ["/bin/sh", "-c", 'command -v "$0"', name]
        return (await self.sandbox.run(look, self.with_path({}))).status == 0

    async def execute(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        directory: str = WORKSPACE,
        reader: OutputReader | None = None,
    ) -> None:
        """Runs a command into the log, and raises `StepFailed` if it fails."""
        reader = reader or OutputReader(self.journal)
        starting = self.sandbox.start(command, self.with_path(environment), directory, None, True)
        with closing(await starting) as process:
            await process.end_input()
            logging = asyncio.create_task(self._log(process, reader))
            try:
                await asyncio.shield(logging)
            except asyncio.CancelledError:
                await _interrupt(process, logging)
                raise
            finally:
                logging.cancel()
                reader.close()
        if reader.fault or process.status:
            raise StepFailed(reader.fault or f"Process completed with exit code {process.status}.")

    async def _log(self, process: Process, reader: OutputReader) -> None:
        async for piece in process.output():
            reader.feed(piece.content)
            self._printed += len(piece.content)
            if self.journal.is_full or self._printed > self.journal.max_bytes:
                self.sandbox.stop(self.journal.limit_reason)
            await self.journal.room()
            # Reading what is already buffered would never give the lease's renewal a turn.
            await asyncio.sleep(0)

    async def file_tool(
        self,
        verb: str,
        *arguments: object,
        source: IO[bytes] | None = None,
        target: IO[bytes] | None = None,
        max_bytes: int = 0,
    ) -> str:
        """Calls a function of `file_tool.py` inside the sandbox, where links can do no harm."""
        command = [*python_command(FILE_TOOL.name), verb, json.dumps(arguments)]
        answer = b""
        with closing(await self.sandbox.start(command)) as process:
            feeding = asyncio.create_task(_feed(process, source))
            try:
                async for content, is_error in process.output():
                    if is_error or not target:
                        answer = (answer + content)[-4096:]
                    elif target.tell() + len(content) > max_bytes:
                        raise StepFailed(f"The files are over the limit of {max_bytes:,} bytes")
                    else:
                        target.write(content)
            finally:
                feeding.cancel()
                if process.status is None:
                    with suppress(SandboxError):
                        await process.signal(signal.SIGKILL)
        last_line = answer.decode(errors="replace").strip().rpartition("\n")[2]
        if process.status:
            raise StepFailed(last_line or "The files could not be handled")
        return last_line


async def _feed(process: Process, source: IO[bytes] | None) -> None:
    while source and (chunk := source.read(_CHUNK_BYTES)):
        await process.write(chunk)
    await process.end_input()


async def _interrupt(process: Process, logging: "asyncio.Task[None]") -> None:
    with suppress(SandboxError):
        for number, seconds in _ESCALATION:
            await process.signal(number)
            if (await asyncio.wait([logging], timeout=seconds))[0]:
                await logging
                # Its shell has gone, and children may have ignored the signal.
                await process.signal(signal.SIGKILL)
                return
