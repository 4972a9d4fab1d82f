"""An Edge's address, in one spelling, so that two can be compared."""

from urllib.parse import urlsplit

from domain.errors import Invalid

DEFAULT_PORTS = {"http": 80, "https": 443}


def edge_address(given: str) -> str:
    malformed = Invalid("The Edge's address must look like https://HOST[:PORT]")
    try:
        parts = urlsplit(given.strip())
        host, port = parts.hostname or "", parts.port
    except ValueError:
        raise malformed from None
    is_plain = host.isprintable() and " " not in host and "@" not in parts.netloc
    if parts.scheme not in DEFAULT_PORTS or not host or not is_plain:
        raise malformed
    address = f"{parts.scheme}://" + (f"[{host}]" if ":" in host else host)
    return address if port in (None, DEFAULT_PORTS[parts.scheme]) else f"{address}:{port}"
