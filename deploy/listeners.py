"""The Edge's sockets."""

import errno
import socket
import sys
import time
from urllib.parse import urlsplit

from store.settings import SetupError

SSH_PORT_OFFSET = 2


def bind_ssh(host: str, port: int | None, beside: socket.socket) -> socket.socket:
    if port is not None:
        return bind(host, port, "--ssh-port")
    usual = beside.getsockname()[1] + SSH_PORT_OFFSET
    try:
        return bind(host, usual, "--ssh-port")
    except SetupError:
        # Nobody asked for that port, so it is no reason not to start.
        listener = bind(host, 0, "--ssh-port")
        chosen = listener.getsockname()[1]
        print(
            f"Port {usual} is taken, so SSH is on {chosen}; fix one with --ssh-port",
            file=sys.stderr,
        )
        return listener


def bind(host: str, port: int, option: str) -> socket.socket:
    """Before any slow work, so that a taken port is reported at once."""
    listener = socket.socket(
        socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP
    )
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    # The Edge of a supervisor that was just killed may need a moment to let go.
    for pause in (0.1, 0.4, 0):
        try:
            listener.bind((host, port))
            return listener
        except (OSError, OverflowError) as error:
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                raise SetupError(f"Cannot listen on {host} port {port}: {error}") from None
        time.sleep(pause)
    raise SetupError(f"Port {port} is already in use; choose another with {option}")


def reachable_at(listener: socket.socket) -> tuple[str, int]:
    host, port = listener.getsockname()[:2]
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port


def ssh_address(url: str, listener: socket.socket) -> str:
    """Where clients are told to connect, unless MYELIN_SSH_ADDRESS says."""
    parts = urlsplit(url)
    return f"{parts.netloc.removesuffix(f':{parts.port}')}:{listener.getsockname()[1]}"


def listen(http: socket.socket, ssh: socket.socket) -> None:
    http.listen(2048)
    ssh.listen(128)
