"""The keys of sealed text. They live outside PostgreSQL, so that no WAL or dump keeps them."""

import asyncio
import hmac
import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.hmac import HMAC

from domain.sealed import BENEATH, ERASED_TEXT, Sealed
from store.key_mirrors import KEY, destroy_everywhere, marker_of
from store.shelves import Shelf, get_bytes, put_bytes

NONCE_BYTES = 12
KEY_BYTES = 32
_NOTE = "request-"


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
        self.wrapper = AESGCM(_derive(secret, "wrap"))
        self._keyed_hash = HMAC(_derive(secret, "fingerprint"), SHA256())

    def seal(self, text: str, stream: str) -> Sealed:
        return Sealed(self.id, _encrypt(self._cipher, text.encode(), stream))

    def open(self, sealed: Sealed, stream: str) -> str:
        return _decrypt(self._cipher, sealed.box, stream).decode()

    def seal_to_file(self, content: bytes, place: str, path: Path) -> None:
        path.write_bytes(_encrypt(self._cipher, content, f"file {place}"))

    def open_file(self, path: Path, place: str) -> bytes:
        return _decrypt(self._cipher, path.read_bytes(), f"file {place}")

    def fingerprint(self, content: bytes) -> bytes:
        """Says whether two inputs are equal, and once the key is gone says nothing."""
        keyed_hash = self._keyed_hash.copy()
        keyed_hash.update(content)
        return keyed_hash.finalize()


def text_of(sealed: Sealed, stream: str, key: Key | None) -> str:
    """The key is what `Keyring.get` gave."""
    return key.open(sealed, stream) if key else ERASED_TEXT


class Keyring:
    def __init__(self, shelf: Shelf, master_key: bytes) -> None:
        self._shelf = shelf
        self._wrapper = AESGCM(_derive(master_key, "wrap"))
        # For fingerprints of what is not personal, and so is never erased.
        self.installation_key = Key("installation", _derive(master_key, "installation"))
        self._cached: dict[str, tuple[int, dict[str, Key | None]]] = {}

    async def create(self, org: str, person: str, scope: str) -> Key:
        """Returns once the key is durable, and so may be used by an event."""
        return await self._create(org, secrets.token_hex(8), self._wrapper, f"{person} {scope}")

    async def create_beneath(self, org: str, parent: Key) -> Key:
        """For what is erased alone. It is wrapped by its parent, and so ends with that too."""
        identity = f"{parent.id}{BENEATH}{secrets.token_hex(8)}"
        return await self._create(org, identity, parent.wrapper)

    async def get(self, org: str, identity: str, access_position: int) -> Key | None:
        """None if the key was erased. What was read at an earlier access position is forgotten."""
        valid_at, keys = self._cached.get(org, (-1, {}))
        if valid_at < access_position:
            keys = {}
            self._cached[org] = (access_position, keys)
        if identity not in keys:
            wrapper, (above, is_beneath, _) = self._wrapper, identity.partition(BENEATH)
            if is_beneath:
                if (parent := await self.get(org, above, access_position)) is None:
                    return None
                wrapper = parent.wrapper
            content = await asyncio.to_thread(self._read, _name(org, identity), wrapper)
            keys[identity] = Key(identity, content[:KEY_BYTES]) if content else None
        return keys[identity]

    async def destroy(self, org: str, keys: Iterable[str], request: str, note: bytes) -> list[str]:
        """Here and in every known backup. Gives those that it did not reach."""
        # The note comes first, as a marker of no key, so that a restore finishes what this began.
        markers = {_name(org, _NOTE + request): note} | {_name(org, key): b"" for key in keys}
        return await asyncio.to_thread(destroy_everywhere, self._shelf, markers)

    async def survey(self, org: str) -> tuple[list[tuple[str, str, str]], list[bytes]]:
        """The person, scope and id of each key beneath no other, and the erasures' notes."""
        return await asyncio.to_thread(self._survey, org)

    async def _create(self, org: str, identity: str, wrapper: AESGCM, label: str = "") -> Key:
        name, secret = _name(org, identity), secrets.token_bytes(KEY_BYTES)
        wrapped = _encrypt(wrapper, secret + label.encode(), name)
        await asyncio.to_thread(put_bytes, self._shelf, name, wrapped)
        return Key(identity, secret)

    def _read(self, name: str, wrapper: AESGCM) -> bytes | None:
        # The marker is written before the key is deleted, so it is read after.
        wrapped = get_bytes(self._shelf, name)
        if get_bytes(self._shelf, marker_of(name)) is not None:
            return None
        if wrapped is None:
            raise MissingKey(name)
        return _decrypt(wrapper, wrapped, name)

    def _survey(self, org: str) -> tuple[list[tuple[str, str, str]], list[bytes]]:
        keys, notes = [], []
        for name in sorted(self._shelf.sizes(f"{org}/")):
            identity = name.removeprefix(f"{org}/").removesuffix(KEY)
            if identity.startswith(_NOTE):
                notes.append(get_bytes(self._shelf, name) or b"")
            is_root = name.endswith(KEY) and BENEATH not in identity
            if is_root and (content := self._read(name, self._wrapper)):
                person, scope = content[KEY_BYTES:].decode().split()
                keys.append((person, scope, identity))
        return keys, notes


def _name(org: str, identity: str) -> str:
    return f"{org}/{identity}{KEY}"
