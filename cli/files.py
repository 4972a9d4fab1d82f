"""Files that are named on the command line."""

import sys
from pathlib import Path

from domain.errors import Invalid


def read_named(name: str) -> bytes:
    """All of the file, or of standard input for `-`."""
    try:
        return sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    except OSError as error:
        raise Invalid(f"Cannot read {name}: {error.strerror}") from None
