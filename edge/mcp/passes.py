"""What OAuth hands to a client. Each is sealed under the installation's key and stored nowhere."""

import base64
from hashlib import sha256
from ipaddress import ip_address
from typing import TypeVar
from urllib.parse import urlsplit

import msgspec
from cryptography.exceptions import InvalidTag

from commands.core import Core
from domain.sealed import Sealed

CODE_SECONDS = 120

# A browser would run or show these, where a desktop program's own scheme hands them to it.
_UNSAFE_SCHEMES = (
    "",
    "about",
    "blob",
    "data",
    "file",
    "ftp",
    "javascript",
    "vbscript",
    "ws",
    "wss",
)


class ClientId(msgspec.Struct, array_like=True):
    name: str
    redirect_uris: list[str]

    def leads_to(self, address: str) -> bool:
        return is_safe(address) and _portless(address) in map(_portless, self.redirect_uris)


class RefreshToken(msgspec.Struct, array_like=True):
    org: str
    run: str
    rotations: int
    client: str


class Code(msgspec.Struct, array_like=True):
    """It is spent like a run's first refresh token."""

    grant: RefreshToken
    challenge: str
    redirect_uri: str
    expires: float


Pass = TypeVar("Pass", ClientId, RefreshToken, Code)


def write_pass(core: Core, content: Pass) -> str:
    key = core.stores.keyring.installation_key
    sealed = key.seal(msgspec.json.encode(content).decode(), type(content).__name__)
    return base64.urlsafe_b64encode(sealed.box).decode().rstrip("=")


def read_pass(core: Core, kind: type[Pass], text: str) -> Pass | None:
    key = core.stores.keyring.installation_key
    try:
        sealed = Sealed(key.id, base64.urlsafe_b64decode(text + "=="))
        return msgspec.json.decode(key.open(sealed, kind.__name__), type=kind)
    except (ValueError, InvalidTag):
        return None


def digest(text: str) -> str:
    """As PKCE's S256."""
    return base64.urlsafe_b64encode(sha256(text.encode()).digest()).decode().rstrip("=")


def is_safe(address: str) -> bool:
    try:
        parts = urlsplit(address)
    except ValueError:
        return False
    if (
        parts.fragment
        or "@" in parts.netloc
        or not all("!" <= c <= "~" and c != "\\" for c in address)
    ):
        return False
    return is_loopback(address) if parts.scheme == "http" else parts.scheme not in _UNSAFE_SCHEMES


def is_loopback(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _portless(address: str) -> str:
    """A program on the person's machine listens on whichever port is free (RFC 8252)."""
    parts = urlsplit(address)
    return parts._replace(netloc=parts.hostname or "").geturl() if is_loopback(address) else address
