"""The network between the clients and the Edge: a TCP relay whose connections can be cut."""

import select
import socket
import socketserver
import threading
from contextlib import suppress


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        wire = self.server
        with suppress(OSError), socket.create_connection(wire.target) as edge:
            cuts, other_end = wire.cuts, {self.request: edge, edge: self.request}
            for end in other_end:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while wire.cuts == cuts:
                for end in select.select(list(other_end), [], [], 0.05)[0]:
                    chunk = end.recv(1 << 16)
                    if not chunk or (end is edge and wire.loses_answers):
                        return
                    other_end[end].sendall(chunk)


class Wire(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.target = ("127.0.0.1", port)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.cuts = 0
        # While set, requests arrive and take effect, but each connection ends before its answer.
        self.loses_answers = False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def cut(self):
        self.cuts += 1
