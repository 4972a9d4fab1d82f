"""Which module declares each verb, remembered on disk, so that a command imports only its own.

Importing them all takes longer than most commands do. The index is made again whenever one of
those modules has changed, and on every run if it cannot be stored.
"""

import json
import os
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

_ROOT = Path(__file__).parents[1]


class Index(NamedTuple):
    stamp: int
    # By path: a group's help, and a verb's help and module.
    groups: dict[str, str]
    verbs: dict[str, tuple[str, str]]
    # By the full name of a type: the module that says how it is printed.
    layouts: dict[str, str]


@cache
def load_index() -> Index:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    path, stamp = Path(caches, "myelin", f"verbs-{zlib.crc32(bytes(_ROOT)):08x}.json"), _stamp()
    with suppress(OSError, ValueError, TypeError):
        if (stored := Index(*json.loads(path.read_bytes()))).stamp == stamp:
            return stored

    from cli.survey import survey
    from client.files import write_privately

    index = Index(stamp, *survey())
    with suppress(OSError):
        write_privately(path, json.dumps(index).encode())
    return index


def _stamp() -> int:
    sources = [*_ROOT.glob("cli/features/*.py"), *_ROOT.glob("domain/*/*operations.py")]
    states = sorted((path.name, *_state_of(path)) for path in sources)
    return zlib.crc32(repr(states).encode())


def _state_of(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size
