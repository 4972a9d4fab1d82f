"""Ed25519 signatures of an installation, which anyone can check without it."""

from hashlib import sha256

import msgspec


class Signature(msgspec.Struct, frozen=True):
    public_key: bytes
    value: bytes

    @property
    def key_fingerprint(self) -> str:
        return sha256(self.public_key).hexdigest()[:32]

    def covers(self, purpose: str, statement: object) -> bool:
        # Late, since every verb of the command line imports the domain.
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

        try:
            key = Ed25519PublicKey.from_public_bytes(self.public_key)
            key.verify(self.value, signed_bytes(purpose, statement))
        except (InvalidSignature, ValueError):
            return False
        return True


def signed_bytes(purpose: str, statement: object) -> bytes:
    """The purpose keeps a signature of one kind of statement from passing for another's."""
    return f"myelin {purpose}\n".encode() + msgspec.json.encode(statement, order="sorted")
