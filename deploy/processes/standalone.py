"""`myelin serve`: one process with no supervisor, on external services."""

import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import structlog
from msgspec.structs import replace

from deploy import external, listeners
from deploy.logs import configure_logging
from deploy.processes.running import run_until_stopped
from runners.egress import Guard
from store.settings import Settings, SetupError


def serve_edge(data: Path, host: str, port: int, ssh_port: int | None) -> None:
    with _starting(data, "edge") as settings:
        http = listeners.bind(host, port, "--port")
        # Unlike `myelin up`, it takes no other if that one is in use: a balancer expects it there.
        usual = http.getsockname()[1] + listeners.SSH_PORT_OFFSET
        ssh = listeners.bind(host, usual if ssh_port is None else ssh_port, "--ssh-port")
        from deploy.processes.edge import serve

        address = settings.ssh_address or listeners.ssh_address(settings.public_url or "", ssh)
        descriptors = map(socket.socket.detach, (http, ssh))
        run_until_stopped(serve(replace(settings, ssh_address=address), *descriptors))


def serve_projector(data: Path) -> None:
    with _starting(data, "projector") as settings:
        from deploy.processes.projector import serve

        run_until_stopped(serve(settings))


def serve_runner(data: Path) -> None:
    with _starting(data, "runner") as settings:
        from deploy.processes.runner import serve

        run_until_stopped(serve(settings))


@contextmanager
def _starting(data: Path, process: str) -> Iterator[Settings]:
    configure_logging()
    environment = external.read_environment(data)
    Guard(environment.get("MYELIN_EGRESS_ALLOW", ""))
    # No CI runner reads this machine's disk, so none is to be handed tokens there.
    os.environ["MYELIN_RUNNER_JOBS"] = "0"
    os.umask(0o077)
    (data / "run").mkdir(parents=True, exist_ok=True)
    # The lock that a child of `myelin up` holds. Two of a kind would clear each other's caches.
    with (data / "run" / f"{process}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SetupError(f"Another {process} uses {data}; give each its own --data") from None
        settings = external.checked_settings(environment)
        structlog.get_logger().info("starting", process=process, data=str(data))
        yield settings
