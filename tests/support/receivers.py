"""An HTTP server on loopback, which stands for a service outside."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes


class Receiver:
    """It echoes each request, its headers included, unless `script` has an answer for its path."""

    def __init__(self):
        self.requests = []
        # By path: functions from a request to a status, headers and body. Each is used once.
        self.script = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler_for(self))
        self.address = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.address}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def at(self, start):
        return [request for request in self.requests if request.path.startswith(start)]

    def answer(self, request):
        self.requests.append(request)
        if waiting := self.script.get(request.path):
            return waiting.pop(0)(request)
        return 200, {}, json.dumps({"path": request.path, "headers": request.headers}).encode()


def _handler_for(receiver):
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            sent = {name.lower(): value for name, value in self.headers.items()}
            answer = receiver.answer(Request(self.command, self.path, sent, body))
            if answer is None:
                return  # Hangs up without a word.
            with suppress(OSError):
                self.send_response(answer[0])
                for name, value in answer[1].items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(answer[2])

        do_GET = do_POST = answer  # noqa: N815

        def log_message(self, *_):
            pass

    return Handler
