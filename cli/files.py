"""Files that are named on the command line."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from domain.errors import Invalid


@contextmanager
def open_named(name: str) -> Iterator[BinaryIO]:
    """The file, or standard input for `-`."""
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
            yield file
    except OSError as error:
        raise Invalid(f"Cannot read {name}: {error.strerror}") from None


def read_named(name: str, at_most: int = -1) -> bytes:
    with open_named(name) as file:
        return file.read(at_most)


def read_text(name: str) -> str:
    try:
        return read_named(name).decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        source = "Standard input" if name == "-" else name
        raise Invalid(f"{source} must be text in UTF-8; save it in that encoding") from None
