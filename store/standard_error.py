"""Where a process's log lines go."""

import asyncio
import atexit
import os
from contextlib import suppress

# So long may a request's line wait for others to share its system call.
GATHER_SECONDS = 0.02

_gathered: list[bytes] = []


def write_line(line: bytes) -> None:
    # A full disk costs the line, and not the request or the duty that logs it.
    with suppress(OSError):
        os.write(2, line + b"\n")


def write_line_soon(line: bytes) -> None:
    """Only from the event loop."""
    if not _gathered:
        asyncio.get_running_loop().call_later(GATHER_SECONDS, _write_gathered)
    _gathered.append(line)


@atexit.register
def _write_gathered() -> None:
    if _gathered:
        write_line(b"\n".join(_gathered))
        _gathered.clear()
