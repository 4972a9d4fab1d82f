"""The SSH server. A person's key leads to git, and a thread's pass to its shell. No forwarding."""

import socket
from contextlib import suppress
from functools import partial

import asyncssh
import structlog
from cryptography.hazmat.primitives import serialization

from commands.core import Core
from commands.threads.passes import PASS_PREFIX, Pass, read_pass
from domain.errors import Unauthenticated
from domain.tokens.model import ssh_key_id
from edge.failures import as_refusal
from edge.git.ssh import KeyHolder, serve_git
from runners.workspaces.host import Workspaces
from store import log
from store.signing import ssh_host_key

logger = structlog.get_logger()


async def serve_ssh(
    core: Core, workspaces: Workspaces, listener: socket.socket, base_url: str
) -> None:
    host_key = ssh_host_key(core.stores.keyring).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.OpenSSH,
        serialization.NoEncryption(),
    )
    await asyncssh.listen(
        sock=listener,
        server_factory=partial(_Server, core),
        process_factory=partial(_handle, core, workspaces, base_url),
        server_host_keys=[asyncssh.import_private_key(host_key)],
        encoding=None,
        allow_pty=True,
        line_editor=False,
        agent_forwarding=False,
        gss_host=None,
        login_timeout=30,
        keepalive_interval=60,
        # Those that OpenSSL does in one call. Clients would choose ChaCha20, at half the speed.
        encryption_algs=["aes128-gcm@openssh.com", "aes256-gcm@openssh.com", "aes256-ctr"],
        compression_algs=["none"],
    )


class _Server(asyncssh.SSHServer):
    def __init__(self, core: Core) -> None:
        self._core = core

    def connection_made(self, connection: asyncssh.SSHServerConnection) -> None:
        self._connection = connection

    def public_key_auth_supported(self) -> bool:
        return True

    async def validate_public_key(self, username: str, key: asyncssh.SSHKey) -> bool:
        caller: Pass | KeyHolder | None
        if username.startswith(PASS_PREFIX):
            caller = read_pass(self._core.stores.keyring, username, key.public_data)
        else:
            caller = await self._holder_of(ssh_key_id(key.public_data))
        # A client may ask about several keys. The one that it proves is asked about last.
        self._connection.set_extra_info(caller=caller)
        return caller is not None

    async def _holder_of(self, credential: str) -> KeyHolder | None:
        # Only the command will name the organisation, and it comes after this.
        for organisation in await log.list_organisations(self._core.stores.database):
            with suppress(Unauthenticated):
                session = await self._core.session(organisation.id, credential, "")
                return KeyHolder(credential, session.access.person.name)
        return None


async def _handle(
    core: Core, workspaces: Workspaces, base_url: str, process: "asyncssh.SSHServerProcess[bytes]"
) -> None:
    status, caller = 1, process.get_extra_info("caller")
    try:
        if isinstance(caller, Pass):
            # It loads the sandbox, which most Edges never need.
            from edge.ssh.shell import serve_shell

            status = await serve_shell(core, workspaces, caller, process)
        else:
            status = await serve_git(core, base_url, caller, process)
    except (asyncssh.Error, ConnectionError):
        return
    except Exception as error:
        process.stderr.write(f"Myelin: {as_refusal(error)}\r\n".encode())
    finally:
        logger.info("ssh", status=status)
        process.exit(status)
