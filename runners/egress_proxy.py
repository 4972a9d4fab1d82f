"""The egress guard for other programs: a SOCKS5 (RFC 1928) and HTTP proxy, for one job.

Each connection that the program makes, after a redirect too, is checked on its own.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from runners.egress import EgressFailed, Guard

CHUNK_BYTES = 256 * 1024
MAX_TUNNELS = 256

_SOCKS = b"\x05"
_NO_AUTHENTICATION = b"\x05\x00"
_CONNECT = b"\x05\x01\x00"
_GRANTED = b"\x05\x00\x00\x01" + bytes(6)
_NOT_ALLOWED = b"\x05\x02\x00\x01" + bytes(6)
_ADDRESS_BYTES = {1: 4, 4: 16}
_ESTABLISHED = b"HTTP/1.1 200 Connection established\r\n\r\n"
_FORBIDDEN = b"HTTP/1.1 403 %b\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%b"


class _Request(NamedTuple):
    host: str
    port: int
    # What each side is sent once the connection stands.
    to_near: bytes
    to_far: bytes = b""


class Proxy:
    def __init__(self, guard: Guard, max_bytes: int) -> None:
        self.url = ""
        # Why the last connection was refused or cut, which SOCKS has no words for.
        self.failure: str | None = None
        self._guard = guard
        self._max_bytes = max_bytes
        self._carried = 0
        self._tunnels: set[asyncio.Task[None]] = set()

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._tunnels) >= MAX_TUNNELS:
            writer.close()
            return
        tunnel = asyncio.create_task(self._tunnel(reader, writer))
        self._tunnels.add(tunnel)
        tunnel.add_done_callback(self._tunnels.discard)

    def cut(self) -> None:
        for tunnel in self._tunnels:
            tunnel.cancel()

    async def _tunnel(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        malformed = (EOFError, ValueError, asyncio.LimitOverrunError)
        with closing(writer), suppress(OSError, *malformed):
            first = await reader.readexactly(1)
            is_socks = first == _SOCKS
            request = await (_read_socks(reader, writer) if is_socks else _read_http(first, reader))
            try:
                far_reader, far_writer = await self._guard.connect(request.host, request.port)
            except EgressFailed as failure:
                self.failure = str(failure)
                writer.write(_NOT_ALLOWED if is_socks else _forbidden(self.failure))
                return
            with closing(far_writer):
                writer.write(request.to_near)
                far_writer.write(request.to_far)
                await asyncio.gather(self._copy(reader, far_writer), self._copy(far_reader, writer))

    async def _copy(self, source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
        with closing(target), suppress(OSError):
            while (chunk := await source.read(CHUNK_BYTES)) and not target.is_closing():
                self._carried += len(chunk)
                if self._carried > self._max_bytes:
                    self.failure = f"The transfer is over the limit of {self._max_bytes:,} bytes"
                    return
                target.write(chunk)
                await target.drain()


async def _read_http(first: bytes, reader: asyncio.StreamReader) -> _Request:
    head = first + await reader.readuntil(b"\r\n\r\n")
    line, *headers = head.decode("latin-1").rstrip("\r\n").split("\r\n")
    method, target, version = line.split(" ")
    address = urlsplit(f"//{target}" if method == "CONNECT" else target)
    if not address.hostname or address.scheme not in ("", "http"):
        raise ValueError("not a request for a proxy")
    if method == "CONNECT":
        return _Request(address.hostname, address.port or 443, _ESTABLISHED)
    path = (address.path or "/") + (f"?{address.query}" if address.query else "")
    kept = [each for each in headers if not each.lower().startswith(("proxy-", "connection:"))]
    # One request for each connection, since the program's next may be for another host.
    forwarded = "\r\n".join([f"{method} {path} {version}", *kept, "Connection: close", "", ""])
    return _Request(address.hostname, address.port or 80, b"", forwarded.encode("latin-1"))


def _forbidden(reason: str) -> bytes:
    """The reason is in the status line too, which is all that most programs show."""
    text = reason.encode("ascii", errors="replace")
    return _FORBIDDEN % (text, len(text) + 1, text + b"\n")


async def _read_socks(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> _Request:
    (methods,) = await reader.readexactly(1)
    await reader.readexactly(methods)
    writer.write(_NO_AUTHENTICATION)
    if await reader.readexactly(3) != _CONNECT:
        raise ConnectionError("only CONNECT is served")
    (kind,) = await reader.readexactly(1)
    if kind in _ADDRESS_BYTES:
        host = str(ip_address(await reader.readexactly(_ADDRESS_BYTES[kind])))
    else:
        (length,) = await reader.readexactly(1)
        host = (await reader.readexactly(length)).decode(errors="replace")
    return _Request(host, int.from_bytes(await reader.readexactly(2)), _GRANTED)


@asynccontextmanager
async def guarded_proxy(guard: Guard, max_bytes: int) -> AsyncIterator[Proxy]:
    proxy = Proxy(guard, max_bytes)
    with closing(await asyncio.start_server(proxy.accept, "127.0.0.1", 0)) as server:
        # The "h" has the program send names, so that only the guard resolves them.
        proxy.url = f"socks5h://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield proxy
        finally:
            proxy.cut()
