"""Signs with a key that derives from the master key, and so outlives any restore."""

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from domain.signatures import Signature, signed_bytes
from store.keyring import Keyring


def sign(keyring: Keyring, purpose: str, statement: object) -> Signature:
    key = Ed25519PrivateKey.from_private_bytes(keyring.installation_key.fingerprint(b"signing"))
    value = key.sign(signed_bytes(purpose, statement))
    return Signature(key.public_key().public_bytes_raw(), value)


def ssh_host_key(keyring: Keyring) -> Ed25519PrivateKey:
    """Every Edge of an installation has the same one."""
    seed = keyring.installation_key.fingerprint(b"ssh host key")
    return Ed25519PrivateKey.from_private_bytes(seed)
