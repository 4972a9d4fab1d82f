"""HTTP connections that bound a request's head, and send a response's together with its body."""

import asyncio
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 128 << 10
# More goes straight to the transport, which can pause whoever writes.
_MAX_HELD_BYTES = 16 << 10

_HEAD_TOO_LARGE = (
    b"HTTP/1.1 431 Request Header Fields Too Large\r\n"
    b"content-type: text/plain\r\nconnection: close\r\n\r\n"
    b"The request's address and headers are over %d KiB\n" % (MAX_HEAD_BYTES >> 10)
)


class _JoiningTransport:
    """Holds small writes until the loop has run all else that is ready.

    uvicorn writes head and body apart, which costs a system call and wakes the client twice. And
    the answers to a batch are made faster when no system call comes between them.
    """

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport = transport
        self._loop = loop
        self._held = b""
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if len(self._held) + len(data) > _MAX_HELD_BYTES:
            held, self._held = self._held, b""
            self._transport.writelines((held, data))
            return
        if not self._held:
            self._loop.call_soon(self._flush)
        self._held += data

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        held, self._held = self._held, b""
        if held and not self._transport.is_closing():
            self._transport.write(held)


class HttpConnection(HttpToolsProtocol):
    # Since the last whole head or piece of a body. The parser would keep any number of them.
    _held_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, _JoiningTransport(transport, self.loop)))
        self._close_if_silent()

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        while data and not self.transport.is_closing():
            room = MAX_HEAD_BYTES - self._held_bytes
            if not room:
                self.transport.write(_HEAD_TOO_LARGE)
                self.transport.close()
                return
            piece, data = data[:room], data[room:]
            self._held_bytes += len(piece)
            try:
                self.parser.feed_data(piece)
            except httptools.HttpParserError:
                self.send_400_response("That is no valid HTTP request.")
            except httptools.HttpParserUpgrade as offer:
                data = self._decline_upgrade() + piece[offer.args[0] :] + data
        if self.cycle is None or self.cycle.response_complete:
            self._close_if_silent()

    def _should_upgrade(self) -> bool:
        """So uvicorn leaves every such request alone. It would serve it without its body."""
        return True

    def _decline_upgrade(self) -> bytes:
        """The head without its offer, to be read again. Java's client offers HTTP/2 by default."""
        method, version = self.parser.get_method(), self.parser.get_http_version().encode()
        if method == b"CONNECT":
            self.send_400_response("This is no proxy.")
        # The old parser has skipped the body, and may take the connection for ended.
        self.parser = httptools.HttpRequestParser(self)
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)
        headers = b"".join(b"%s:%s\r\n" % each for each in self.headers if each[0] != b"upgrade")
        return b"%s %s HTTP/%s\r\n%s\r\n" % (method, self.url, version, headers)

    def _close_if_silent(self) -> None:
        """uvicorn times the silence after a response, but not before or within a head."""
        self._unset_keepalive_if_required()
        self.timeout_keep_alive_task = self.loop.call_later(
            self.timeout_keep_alive, self.timeout_keep_alive_handler
        )

    def on_headers_complete(self) -> None:
        self._held_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held_bytes = 0
        super().on_body(body)
