"""An HTTP connection that costs little, since the client shares its cores with the server.

aiohttp would take a sixth of the processor time that goes into creating an issue.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, closing
from urllib.parse import urlsplit

import msgspec
from httptools import HttpResponseParser


class Connection(asyncio.Protocol):
    """One request at a time. Any answer but a success fails."""

    def __init__(self, headers: Mapping[str, str]) -> None:
        self._headers = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self._parser = HttpResponseParser(self)
        self._pieces: list[bytes] = []
        self._answer: asyncio.Future[int] = asyncio.Future()

    async def get(self, path: str) -> bytes:
        return await self._ask(f"GET {path}", "", b"")

    async def post(self, path: str, fields: object) -> bytes:
        body = msgspec.json.encode(fields)
        headers = f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        return await self._ask(f"POST {path}", headers, body)

    async def _ask(self, target: str, headers: str, body: bytes) -> bytes:
        assert not self._transport.is_closing(), "the server hung up"
        self._pieces, self._answer = [], asyncio.Future()
        self._transport.write(f"{target} HTTP/1.1\r\n{self._headers}{headers}\r\n".encode() + body)
        status = await self._answer
        assert status in (200, 201), f"{target} answered {status}"
        return b"".join(self._pieces)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport: asyncio.Transport = transport  # type: ignore[assignment]

    def connection_lost(self, exc: Exception | None) -> None:
        if not self._answer.done():
            self._answer.set_result(0)

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_body(self, piece: bytes) -> None:
        self._pieces.append(piece)

    def on_message_complete(self) -> None:
        self._answer.set_result(self._parser.get_status_code())


@asynccontextmanager
async def connect(url: str, headers: Mapping[str, str]) -> AsyncIterator[Connection]:
    address = urlsplit(url)
    assert address.hostname
    assert address.port
    transport, connection = await asyncio.get_running_loop().create_connection(
        lambda: Connection({"Host": address.netloc, **headers}), address.hostname, address.port
    )
    with closing(transport):
        yield connection
