"""Runs the `git` program: in bounded numbers, and with none of the host's configuration."""

import asyncio
import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, closing, suppress
from pathlib import Path
from typing import IO

from domain.errors import Unavailable
from store.outages import DISK_FULL

CHUNK_BYTES = 256 * 1024
MAX_STREAMS = 32
# How git ends its last words when it cannot write.
_NO_ROOM = (
    "No space left on device",
    "Disk quota exceeded",
    "Out of diskspace",
    "write failure on standard output",
)

_CONFIGURATION = {
    # Larger files are streamed rather than loaded, and are neither diffed nor scanned.
    "core.bigFileThreshold": "16m",
    "core.hooksPath": "/dev/null",
    "core.quotePath": "false",
    "core.useReplaceRefs": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "pack.windowMemory": "128m",
    "pack.writeReverseIndex": "false",
    "safe.directory": "*",
    "uploadpack.allowFilter": "true",
    "uploadpack.allowReachableSHA1InWant": "true",
}

_ENVIRONMENT = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": "/dev/null",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": str(len(_CONFIGURATION)),
    **{f"GIT_CONFIG_KEY_{index}": key for index, key in enumerate(_CONFIGURATION)},
    **{f"GIT_CONFIG_VALUE_{index}": value for index, value in enumerate(_CONFIGURATION.values())},
    "LC_ALL": "C",
    "PATH": os.defpath,
}


class GitFailed(Exception):
    """Its message is what git wrote to standard error."""


class Git:
    """Uses `subprocess`, which starts a child by vfork; the event loop's own way copies us."""

    def __init__(self, executable: str) -> None:
        self._executable = executable
        self._workers = ThreadPoolExecutor(max(8, 2 * (os.cpu_count() or 1)), "git")
        # Streams wait on clients, so they have slots of their own and cannot starve pushes.
        self._stream_slots = asyncio.Semaphore(MAX_STREAMS)

    async def run(
        self,
        repository: Path,
        *arguments: str,
        stdin: bytes | IO[bytes] = b"",
        stdout: IO[bytes] | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> bytes:
        """Returns git's output, unless a file is given for it."""

        def run_to_end() -> bytes:
            source, fed = (subprocess.PIPE, stdin) if isinstance(stdin, bytes) else (stdin, None)
            pipes = (source, stdout or subprocess.PIPE, subprocess.PIPE)
            with self._start(repository, arguments, environment, *pipes) as git:
                output, errors = git.communicate(fed)
            _check(git.returncode, errors)
            return output or b""

        return await asyncio.get_running_loop().run_in_executor(self._workers, run_to_end)

    async def stream(
        self,
        repository: Path,
        *arguments: str,
        stdin: bytes = b"",
        environment: Mapping[str, str] | None = None,
    ) -> AsyncGenerator[bytes]:
        """Git's output, no faster than it is taken. Closing the generator ends git."""
        with tempfile.TemporaryFile() as source:
            source.write(stdin)
            source.seek(0)
            async with aclosing(self._output(repository, arguments, environment, source)) as output:
                async for chunk in output:
                    yield chunk

    async def converse(
        self,
        repository: Path,
        *arguments: str,
        said: AsyncIterator[bytes],
        environment: Mapping[str, str] | None = None,
    ) -> AsyncGenerator[bytes]:
        """As `stream`, for a git that answers while it is still being spoken to."""
        ours, theirs = socket.socketpair()
        _, writer = await asyncio.open_connection(sock=ours)

        async def speak() -> None:
            with closing(writer), suppress(ConnectionError):
                async for chunk in said:
                    writer.write(chunk)
                    await writer.drain()

        speaking = asyncio.create_task(speak())
        try:
            async with aclosing(
                self._output(repository, arguments, environment, theirs.fileno())
            ) as output:
                async for chunk in output:
                    yield chunk
        finally:
            speaking.cancel()
            writer.close()
            theirs.close()

    async def _output(
        self,
        repository: Path,
        arguments: Sequence[str],
        environment: Mapping[str, str] | None,
        stdin: int | IO[bytes],
    ) -> AsyncGenerator[bytes]:
        async with self._stream_slots:
            # Not a pipe: uvloop closes one twice, and so may close what a thread has just opened.
            ours, theirs = socket.socketpair()
            with ours, theirs, tempfile.TemporaryFile() as errors:
                git = self._start(
                    repository, arguments, environment, stdin, theirs.fileno(), errors
                )
                theirs.close()
                try:
                    ours.setblocking(False)
                    while chunk := await asyncio.get_running_loop().sock_recv(ours, CHUNK_BYTES):
                        yield chunk
                    status = await asyncio.to_thread(git.wait)
                    errors.seek(0)
                    _check(status, errors.read(4096))
                finally:
                    if git.returncode is None:
                        with suppress(ProcessLookupError):
                            os.killpg(git.pid, signal.SIGKILL)
                        git.wait()

    def _start(
        self,
        repository: Path,
        arguments: Sequence[str],
        environment: Mapping[str, str] | None,
        stdin: int | IO[bytes],
        stdout: int | IO[bytes],
        stderr: int | IO[bytes],
    ) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            [self._executable, *arguments],
            cwd=repository,
            env={**_ENVIRONMENT, "GIT_DIR": ".", **(environment or {})},
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            process_group=0,
        )


def _check(status: int, errors: bytes) -> None:
    """Callers take `GitFailed` for git's verdict on their input, so nothing else may raise it."""
    message = errors.decode(errors="replace").strip()
    if status == -signal.SIGKILL:
        raise Unavailable("The server's git was killed, perhaps for want of memory; try again")
    if status and message.endswith(_NO_ROOM):
        raise Unavailable(DISK_FULL)
    if status:
        raise GitFailed(message)
