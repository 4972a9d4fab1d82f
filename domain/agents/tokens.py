"""A run's bearer token. It is signed and stored nowhere, so a renewal changes nothing."""

import hmac
import re
from collections.abc import Callable
from datetime import datetime

LIFETIME_SECONDS = 60

Sign = Callable[[bytes], bytes]

_SPELLING = re.compile(
    r"myr_(?P<org>[0-9a-f]{16})(?P<run>[0-9a-f-]{36})(?P<expires>[0-9]{10})[0-9a-f]{40}"
)


def spell_run_token(sign: Sign, org: str, run: str, now: datetime) -> str:
    return _signed(sign, org, run, int(now.timestamp()) + LIFETIME_SECONDS)


def read_run_token(sign: Sign, token: str, now: datetime) -> tuple[str, str] | None:
    """The ids of its organisation and its run, unless it is forged or has expired."""
    parts = _SPELLING.fullmatch(token)
    if parts is None or int(parts["expires"]) <= now.timestamp():
        return None
    genuine = _signed(sign, parts["org"], parts["run"], int(parts["expires"]))
    return (parts["org"], parts["run"]) if hmac.compare_digest(token, genuine) else None


def _signed(sign: Sign, org: str, run: str, expires: int) -> str:
    claim = f"myr_{org}{run}{expires:010d}"
    return claim + sign(f"run token {claim}".encode())[:20].hex()
