"""Each sandbox's own directory on the host, which is locked for as long as it is in use."""

import asyncio
import fcntl
import os
import subprocess
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path


@asynccontextmanager
async def scratch_directory(parent: Path) -> AsyncIterator[Path]:
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A sweep must not come between making it and locking it.
    with _locked(parent, fcntl.LOCK_SH):
        path = Path(tempfile.mkdtemp(dir=parent))
        lock = os.open(path, os.O_RDONLY)
        fcntl.flock(lock, fcntl.LOCK_EX)
    try:
        yield path
    finally:
        try:
            await asyncio.to_thread(remove_tree, path)
        finally:
            os.close(lock)


def sweep(parent: Path) -> None:
    """Removes what the sandboxes of a killed owner left."""
    with suppress(FileNotFoundError):
        with _locked(parent, fcntl.LOCK_EX):
            found = list(parent.iterdir())
        for path in found:
            with suppress(OSError), _locked(path, fcntl.LOCK_EX | fcntl.LOCK_NB):
                remove_tree(path)


def remove_tree(path: Path) -> None:
    """For a tree that a sandbox wrote and no longer uses: of any depth, and with any modes."""
    remove = ["rm", "-rf", "--", str(path)]
    if subprocess.run(remove, capture_output=True).returncode:
        subprocess.run(["chmod", "-R", "u+rwX", "--", path], capture_output=True)
        subprocess.run(remove, capture_output=True)


@contextmanager
def _locked(path: Path, how: int) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)
