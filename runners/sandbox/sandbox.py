"""A running sandbox, as its owner uses it. Whatever comes from inside is untrusted."""

import asyncio
import json
import signal
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from runners.sandbox import guest
from runners.sandbox.layout import HOME, WORKSPACE
from runners.sandbox.limits import MEGABYTE, Limits, spelled

_PROXY = f"http://127.0.0.1:{guest.PROXY_PORT}"
_PROXY_VARIABLES = {
    "http_proxy": _PROXY,
    "https_proxy": _PROXY,
    "no_proxy": "localhost,127.0.0.1,::1",
}
# What every command starts with. Nothing comes from the owner's own environment.
ENVIRONMENT = {
    "PATH": f"{HOME}/.local/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": HOME,
    "USER": "runner",
    "LANG": "C.UTF-8",
    "NODE_USE_ENV_PROXY": "1",
    **_PROXY_VARIABLES,
    **{name.upper(): value for name, value in _PROXY_VARIABLES.items()},
}

_LAST_WORD_SECONDS = 2
# A name has 255 bytes at most, and JSON may spell each with six.
_ENTRY_BYTES = 2000
_NONSENSE = "The sandbox gave an answer that makes no sense"


class SandboxError(Exception):
    """A command could not start or a file could not be moved. The message is for the user."""


class SandboxEnded(SandboxError):
    """The sandbox and all in it is gone, at a limit for instance. The message says why."""


class Terminal(NamedTuple):
    rows: int
    columns: int


class Output(NamedTuple):
    content: bytes
    is_error: bool


class Finished(NamedTuple):
    status: int
    output: bytes
    errors: bytes


class Entry(NamedTuple):
    name: str
    kind: str
    size: int


class Channel:
    def __init__(
        self, sandbox: "Sandbox", reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._sandbox, self._reader, self._writer = sandbox, reader, writer

    async def send(self, kind: int, content: bytes = b"") -> None:
        # If the other end has gone, what it last said tells why.
        with suppress(OSError):
            if not self._writer.is_closing():
                self._writer.write(guest.frame(kind, content))
                await self._writer.drain()

    async def receive(self) -> tuple[int, bytes]:
        try:
            kind, size = guest.HEADER.unpack(await self._reader.readexactly(guest.HEADER.size))
            if size > guest.CHUNK_BYTES:
                raise EOFError
            content = await self._reader.readexactly(size)
        except (OSError, EOFError):
            raise SandboxEnded(await self._sandbox.explain_silence()) from None
        if kind == guest.FAILED:
            raise SandboxError(content.decode(errors="replace"))
        return kind, content

    def close(self) -> None:
        self._writer.transport.abort()


class Process:
    """A command. Read its output to the end, and `status` is set; then close it."""

    def __init__(self, sandbox: "Sandbox", channel: Channel, group: int) -> None:
        self._sandbox, self._channel, self._group = sandbox, channel, group
        # 128 plus the number, if a signal ended it.
        self.status: int | None = None

    async def output(self) -> AsyncIterator[Output]:
        """Ends when the command does, though it may have left processes in the background."""
        while self.status is None:
            kind, content = await self._channel.receive()
            if kind == guest.DONE:
                self.status = _number(content)
            else:
                yield Output(content, kind == guest.ERRORS)

    async def write(self, content: bytes) -> None:
        await self._channel.send(guest.INPUT, content)

    async def end_input(self) -> None:
        await self._channel.send(guest.END_INPUT)

    async def resize(self, terminal: Terminal) -> None:
        await self._channel.send(guest.RESIZE, guest.WINDOW.pack(*terminal, 0, 0))

    async def signal(self, number: int) -> None:
        """To its whole process group."""
        request = self._sandbox.request("signal", group=self._group, number=number)
        with closing(await request) as channel:
            await channel.receive()

    def close(self) -> None:
        """Stops listening. It does not end the command."""
        self._channel.close()


class Sandbox:
    def __init__(self, back_end: str, limits: Limits, measured: Path) -> None:
        self.back_end = back_end
        # Its /workspace on the host. Only ever measure that, and follow no link in it.
        self.measured = measured
        self.limits = limits
        # Resolves to the reason, once the sandbox is ending.
        self.ended: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._idle: asyncio.Queue[Channel] = asyncio.Queue(8)

    def stop(self, reason: str) -> None:
        """Ends everything in it. Whoever is using it gets `SandboxEnded` with the first reason."""
        if not self.ended.done():
            self.ended.set_result(reason)

    async def start(
        self,
        command: Sequence[str],
        environment: Mapping[str, str] | None = None,
        directory: str = WORKSPACE,
        terminal: Terminal | None = None,
        merge_errors: bool = False,
    ) -> Process:
        channel = await self.request(
            "start",
            command=command,
            environment={**ENVIRONMENT, **(environment or {})},
            directory=directory,
            terminal=terminal,
            merge_errors=merge_errors,
        )
        try:
            return Process(self, channel, _number((await channel.receive())[1]))
        except BaseException:
            channel.close()
            raise

    async def run(
        self,
        command: Sequence[str],
        environment: Mapping[str, str] | None = None,
        directory: str = WORKSPACE,
        seconds: float | None = None,
        max_bytes: int = MEGABYTE,
    ) -> Finished:
        """Runs a command with no input. Past either limit, it is killed and this raises."""
        output, errors = bytearray(), bytearray()
        with closing(await self.start(command, environment, directory)) as process:
            await process.end_input()
            try:
                async with asyncio.timeout(seconds):
                    async for piece in process.output():
                        (errors if piece.is_error else output).extend(piece.content)
                        if len(output) + len(errors) > max_bytes:
                            break
                reason = f"Stopped at the output limit of {max_bytes:,} bytes"
            except TimeoutError:
                reason = f"Stopped at the time limit of {spelled(seconds or 0)}"
            if process.status is None:
                await process.signal(signal.SIGKILL)
                raise SandboxError(reason)
            return Finished(process.status, bytes(output), bytes(errors))

    async def read_file(self, path: str, max_bytes: int = MEGABYTE) -> bytes | None:
        """None if it is no regular file. The guest opens it, so no link leads to the host."""
        return await self._fetch("read", path, max_bytes, max_bytes=max_bytes)

    async def list_directory(self, path: str, after: str, limit: int) -> list[Entry]:
        """By name. The guest lists it, which spares starting a process."""
        answer = await self._fetch("list", path, limit * _ENTRY_BYTES, after=after, limit=limit)
        try:
            return msgspec.json.decode(answer or b"", type=list[Entry])
        except ValueError:
            raise SandboxError(_NONSENSE) from None

    async def _fetch(self, action: str, path: str, most: int, **arguments: object) -> bytes | None:
        content = bytearray()
        with closing(await self.request(action, path=path, **arguments)) as channel:
            while (received := await channel.receive())[0] != guest.DONE:
                content += received[1]
                if len(content) > most:
                    raise SandboxError(f"{path} is over the limit of {most:,} bytes")
        return None if received[1] else bytes(content)

    async def write_file(self, path: str, content: bytes) -> None:
        """Makes the directories above it too."""
        with closing(await self.request("write", path=path)) as channel:
            await channel.send(guest.INPUT, content)
            await channel.send(guest.END_INPUT)
            await channel.receive()

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """The guest offers a connection for the next request."""
        if self._idle.full() or self.ended.done():
            writer.close()
        else:
            self._idle.put_nowait(Channel(self, reader, writer))

    async def ready(self) -> None:
        self._idle.put_nowait(await self._next_channel())

    async def request(self, action: str, **arguments: object) -> Channel:
        channel = await self._next_channel()
        await channel.send(guest.REQUEST, json.dumps({"action": action, **arguments}).encode())
        return channel

    async def explain_silence(self) -> str:
        await asyncio.wait([self.ended], timeout=_LAST_WORD_SECONDS)
        self.stop("The sandbox stopped answering")
        return self.ended.result()

    def hang_up(self) -> None:
        while not self._idle.empty():
            self._idle.get_nowait().close()

    async def _next_channel(self) -> Channel:
        offered = asyncio.ensure_future(self._idle.get())
        either: list[asyncio.Future[Any]] = [offered, self.ended]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            # The guest offers no other until this one is used.
            if offered.done():
                self._idle.put_nowait(offered.result())
            raise
        finally:
            offered.cancel()
        if self.ended.done():
            if offered.done():
                offered.result().close()
            raise SandboxEnded(self.ended.result())
        return offered.result()


def _number(content: bytes) -> int:
    if not content.isdigit() or len(content) > 10:
        raise SandboxError(_NONSENSE)
    return int(content)
