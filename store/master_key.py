"""Finds the master key, and refuses any but the one that this installation began with."""

import base64
import binascii
import hmac
import secrets
from pathlib import Path

from store.database import Database
from store.settings import Settings, SetupError
from store.shelves import replacing

KEY_BYTES = 32
MASTER_KEY_FILE = "master.key"


def generated_key_path(settings: Settings) -> Path:
    return settings.data_dir / "keyring" / MASTER_KEY_FILE


def check_value(encoded_key: str) -> bytes:
    """Tells one master key from another, and reveals neither."""
    return hmac.digest(_decode(encoded_key), b"check", "sha256")


async def load_master_key(settings: Settings, database: Database) -> bytes:
    path = generated_key_path(settings)
    read_check = "SELECT master_key_check FROM log.installation"
    if not settings.master_key and not path.exists():
        if await database.rows(read_check):
            raise SetupError(f"The master key is missing: restore {path} or set MYELIN_MASTER_KEY")
        with replacing(path) as file:
            file.write(base64.b64encode(secrets.token_bytes(KEY_BYTES)) + b"\n")

    encoded = settings.master_key or path.read_text()
    check = check_value(encoded)
    await database.rows(
        "INSERT INTO log.installation (master_key_check) VALUES (%s) ON CONFLICT DO NOTHING",
        [check],
    )
    if await database.rows(read_check) != [(check,)]:
        raise SetupError("The master key is not the one that this database was written with")
    return _decode(encoded)


def _decode(text: str) -> bytes:
    try:
        key = base64.b64decode(text.strip(), validate=True)
    except binascii.Error:
        key = b""
    if len(key) != KEY_BYTES:
        raise SetupError("The master key must be 32 bytes in base64: openssl rand -base64 32")
    return key
