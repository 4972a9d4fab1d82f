"""Runs the system's `ssh` into a thread's workspace, with a key that is made for the occasion."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

from client.api import Client
from domain.errors import Refusal
from domain.inputs import parse_input
from domain.threads.workspace_operations import ASK_FOR_SHELL, AskForShell

_HOST_ALIAS = "myelin"
# Files are named relative to their directory, since `ssh` reads spaces and % in a path.
_OPTIONS = (
    "IdentityFile=key",
    "IdentitiesOnly=yes",
    "IdentityAgent=none",
    "UserKnownHostsFile=known_hosts",
    "GlobalKnownHostsFile=none",
    f"HostKeyAlias={_HOST_ALIAS}",
    "StrictHostKeyChecking=yes",
    "BatchMode=yes",
    "LogLevel=ERROR",
    "ServerAliveInterval=30",
)


def open_shell(client: Client, thread: str, command: Sequence[str], wants_terminal: bool) -> int:
    """Returns the exit status. None of the user's SSH settings apply, so nothing is forwarded."""
    program = shutil.which("ssh")
    if program is None:
        raise Refusal("This needs OpenSSH's `ssh`, which is not on PATH")
    key = Ed25519PrivateKey.generate()
    public_key = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()
    asked = parse_input(AskForShell, {"thread": thread, "public_key": public_key})
    given = client.call(ASK_FOR_SHELL, asked)
    client.close()

    arguments = [program, "-F", "none", *(f"-o{option}" for option in _OPTIONS)]
    arguments += ["-tt"] if wants_terminal else []
    arguments += ["-p", str(given.port), "-l", given.user, "--", given.host, *command]
    with tempfile.TemporaryDirectory(prefix="myelin-ssh-") as directory:
        private = Path(directory, "key")
        private.touch(0o600)
        private.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()))
        Path(directory, "known_hosts").write_text(f"{_HOST_ALIAS} {given.host_key}\n")
        status = subprocess.run(arguments, cwd=directory).returncode
    return status if status >= 0 else 128 - status
