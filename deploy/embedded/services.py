"""The embedded NATS and Valkey servers: on loopback, with a new password at each start."""

import secrets
import socket
from pathlib import Path

import msgspec

from deploy.supervisor import Child, Supervisor

LOOPBACK = "127.0.0.1"


def start_nats(supervisor: Supervisor, program: Path, data: Path) -> str:
    port, password = free_port(), secrets.token_hex()
    configuration = data / "run" / "nats.conf"
    settings = {
        "listen": f"{LOOPBACK}:{port}",
        "authorization": {"user": "myelin", "password": password},
    }
    configuration.write_bytes(msgspec.json.format(msgspec.json.encode(settings)))
    command = [program, "--config", configuration, "--jetstream", "--store_dir", data / "nats"]
    supervisor.start(Child("nats", [str(part) for part in command]))
    return f"nats://myelin:{password}@{LOOPBACK}:{port}"


def start_valkey(supervisor: Supervisor, programs: Path, data: Path) -> str:
    port, password = free_port(), secrets.token_hex()
    configuration = data / "run" / "valkey.conf"
    lines = [
        f"bind {LOOPBACK}",
        f"port {port}",
        f"requirepass {password}",
        # It holds only what may be lost.
        'save ""',
        "dbfilename myelin-unused.rdb",
        "maxmemory 64mb",
        "maxmemory-policy allkeys-lru",
        # Its housekeeping otherwise wakes it ten times a second.
        "hz 1",
    ]
    configuration.write_text("\n".join(lines) + "\n")
    supervisor.start(Child("valkey", [programs / "valkey-server", configuration]))
    return f"redis://:{password}@{LOOPBACK}:{port}"


def free_port() -> int:
    """Below the range that Linux gives to outgoing connections, one of which could take it."""
    while True:
        port = 20_000 + secrets.randbelow(12_000)
        with socket.socket() as probe:
            try:
                probe.bind((LOOPBACK, port))
            except OSError:
                continue
        return port
