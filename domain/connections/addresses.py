"""Checks the addresses that Myelin is told to send to."""

import re
from urllib.parse import SplitResult, urlsplit

from domain.errors import Invalid

WEB = ("https", "http")
MAIL = ("smtps", "smtp")

_PRINTABLE = re.compile(r"[!-\[\]-~]+")
# Without `%` and `!`, by which a mail server can be asked to pass mail on to another domain.
_MAILBOX = re.compile(
    r"[A-Za-z0-9#$&'*+/=?^_`{|}~.-]{1,64}@[A-Za-z0-9](?:[A-Za-z0-9.-]{0,251}[A-Za-z0-9])?"
)


def read_address(url: str, schemes: tuple[str, ...]) -> SplitResult:
    starts = " or ".join(f"{scheme}://" for scheme in schemes)
    try:
        parts = urlsplit(url)
        is_whole = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        is_whole = False
    if not is_whole or not _PRINTABLE.fullmatch(url) or parts.fragment:
        raise Invalid(f"url must start with {starts} and a host, and be ASCII without spaces")
    if parts.password or (parts.username and parts.scheme in WEB):
        raise Invalid("url must hold no password; a secret is given apart from it")
    return parts


def read_mailbox(field: str, text: str) -> str:
    if not _MAILBOX.fullmatch(text.strip()) or "=?" in text:
        raise Invalid(f"{field} must hold plain addresses, such as name@example.com")
    return text.strip()
