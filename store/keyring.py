"""The keys of sealed text. They live outside PostgreSQL, so that no WAL or dump keeps them."""

import asyncio
import hmac
import os
import secrets
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from domain.sealed import Sealed
from store.key_mirrors import KEY, marker_of
from store.shelves import Shelf, get_bytes, put_bytes

NONCE_BYTES = 12


class MissingKey(Exception):
    """A key is gone and no marker says that it was erased. That is damage, never erasure."""


def _derive(secret: bytes, purpose: str) -> bytes:
    return hmac.digest(secret, purpose.encode(), "sha256")


def _encrypt(cipher: AESGCM, plain: bytes, bound_to: str) -> bytes:
    nonce = os.urandom(NONCE_BYTES)
    return nonce + cipher.encrypt(nonce, plain, bound_to.encode())


def _decrypt(cipher: AESGCM, box: bytes, bound_to: str) -> bytes:
    return cipher.decrypt(box[:NONCE_BYTES], box[NONCE_BYTES:], bound_to.encode())


def seal_file(secret: bytes, content: bytes, path: Path) -> None:
    """Under a secret of the file's own, which is then sealed like text."""
    path.write_bytes(_encrypt(AESGCM(secret), content, "file"))


def open_file(secret: bytes, path: Path) -> bytes:
    return _decrypt(AESGCM(secret), path.read_bytes(), "file")


class Key:
    def __init__(self, identity: str, secret: bytes) -> None:
        self.id = identity
        self._cipher = AESGCM(_derive(secret, "seal"))
        self._fingerprint_key = _derive(secret, "fingerprint")

    def seal(self, text: str, stream: str) -> Sealed:
        return Sealed(self.id, _encrypt(self._cipher, text.encode(), stream))

    def open(self, sealed: Sealed, stream: str) -> str:
        return _decrypt(self._cipher, sealed.box, stream).decode()

    def fingerprint(self, content: bytes) -> bytes:
        """Says whether two inputs are equal, and once the key is gone says nothing."""
        return hmac.digest(self._fingerprint_key, content, "sha256")


class Keyring:
    def __init__(self, shelf: Shelf, master_key: bytes) -> None:
        self._shelf = shelf
        self._wrapper = AESGCM(_derive(master_key, "wrap"))
        # For fingerprints of what is not personal, and so is never erased.
        self.installation_key = Key("installation", _derive(master_key, "installation"))
        self._cached: dict[str, tuple[int, dict[str, Key | None]]] = {}

    async def create(self, org: str) -> Key:
        """Returns once the key is durable, and so may be used by an event."""
        identity, secret = secrets.token_hex(8), secrets.token_bytes(32)
        name = f"{org}/{identity}{KEY}"
        wrapped = _encrypt(self._wrapper, secret, name)
        await asyncio.to_thread(put_bytes, self._shelf, name, wrapped)
        return Key(identity, secret)

    async def get(self, org: str, identity: str, access_position: int) -> Key | None:
        """None if the key was erased. What was read at an earlier access position is forgotten."""
        valid_at, keys = self._cached.get(org, (-1, {}))
        if valid_at < access_position:
            keys = {}
            self._cached[org] = (access_position, keys)
        if identity not in keys:
            keys[identity] = await asyncio.to_thread(self._read, org, identity)
        return keys[identity]

    def _read(self, org: str, identity: str) -> Key | None:
        # The marker is written before the key is deleted, so it is read after.
        name = f"{org}/{identity}{KEY}"
        wrapped = get_bytes(self._shelf, name)
        if get_bytes(self._shelf, marker_of(name)) is not None:
            return None
        if wrapped is None:
            raise MissingKey(name)
        return Key(identity, _decrypt(self._wrapper, wrapped, name))
