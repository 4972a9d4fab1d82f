"""A signed pass to one thread's shell, for one key. It is the SSH user name, and no secret."""

import hmac
import re
import time
from base64 import b64decode
from typing import NamedTuple

from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from commands.handlers import answers
from commands.session import Session
from commands.threads.finding import find_thread
from domain.errors import Conflict, Invalid
from domain.threads.operations import ThreadKey
from domain.threads.workspace_operations import ASK_FOR_SHELL, AskForShell, ShellPass
from store.keyring import Keyring
from store.signing import ssh_host_key

LIFETIME_SECONDS = 60
PASS_PREFIX = "thread."

_SPELLING = re.compile(r"thread\.([0-9a-f]+)\.([0-9a-f]+)\.([0-9a-f-]+)\.([0-9]{10})\.[0-9a-f]+")


class Pass(NamedTuple):
    org: str
    # The id of the token that asked for it. The shell lasts no longer than that.
    credential: str
    thread: str
    expires: int


def spell_pass(keyring: Keyring, given: Pass, public_key: bytes) -> str:
    claim = PASS_PREFIX + ".".join(map(str, given))
    signature = keyring.installation_key.fingerprint(f"shell {claim} ".encode() + public_key)
    return f"{claim}.{signature[:16].hex()}"


def read_pass(keyring: Keyring, user: str, public_key: bytes) -> Pass | None:
    """None if it is forged, has expired or is for another key."""
    parts = _SPELLING.fullmatch(user)
    if parts is None or int(parts[4]) <= time.time():
        return None
    claimed = Pass(parts[1], parts[2], parts[3], int(parts[4]))
    return claimed if hmac.compare_digest(user, spell_pass(keyring, claimed, public_key)) else None


@answers(ASK_FOR_SHELL)
async def ask_for_shell(session: Session, key: ThreadKey, request: AskForShell) -> ShellPass:
    thread, stores = await find_thread(session.snapshot, session.access, key), session.stores
    host, _, port = (stores.settings.ssh_address or "").rpartition(":")
    if not port.isdecimal():
        raise Conflict("This installation does not know its SSH address: see MYELIN_SSH_ADDRESS")
    try:
        public_key = b64decode(request.public_key.split()[1], validate=True)
    except ValueError:
        raise Invalid("public_key must be an Ed25519 key in OpenSSH's form") from None
    given = Pass(session.org, session.credential, thread.id, int(time.time()) + LIFETIME_SECONDS)
    host_key = ssh_host_key(stores.keyring).public_key()
    return ShellPass(
        host=host.strip("[]"),
        port=int(port),
        user=spell_pass(stores.keyring, given, public_key),
        host_key=host_key.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode(),
        expires_in=LIFETIME_SECONDS,
    )
