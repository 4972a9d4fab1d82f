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


def read_text(name: str) -> str:
    try:
        return read_named(name).decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        source = "Standard input" if name == "-" else name
        raise Invalid(f"{source} must be text in UTF-8; save it in that encoding") from None
