"""Measures a workspace from outside, since a look at one file takes half a millisecond in gVisor.

It goes by descriptors, follows no link and reads no file. The names that it finds are only ever
opened inside the sandbox.
"""

import os
import stat
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from runners.sandbox.usage import MAX_DEPTH

# Longer than a tick of the clock that files are stamped with.
SETTLING_SECONDS = 0.02
# Of all paths together, which are kept in memory.
MAX_NAME_BYTES = 32 << 20

_OPEN_TO_OWNER = stat.S_IRUSR | stat.S_IXUSR


class TooMany(Exception):
    pass


class Manifest:
    """Sockets and pipes are left out, as is whatever vanishes meanwhile."""

    def __init__(self) -> None:
        # Parents first. Each number changes when its path does.
        self.looks: dict[str, int] = {}
        self.files = 0
        self.size = 0
        self._name_bytes = 0

    @classmethod
    def of(cls, directory: Path, max_entries: int) -> "Manifest":
        manifest = cls()
        manifest._add_directory(None, str(directory), ".", max_entries)
        # So whatever changes after this returns also changes its looks.
        time.sleep(SETTLING_SECONDS)
        return manifest

    def changed_since(self, earlier: "Manifest") -> list[str]:
        return [path for path, looks in self.looks.items() if earlier.looks.get(path) != looks]

    def gone_since(self, earlier: "Manifest") -> list[str]:
        """Without what lay in a directory that has gone too."""
        gone = earlier.looks.keys() - self.looks.keys()
        return [path for path in gone if path.rpartition("/")[0] not in gone]

    def _add_directory(self, parent: int | None, name: str, path: str, max_entries: int) -> None:
        if path.count("/") > MAX_DEPTH:
            raise TooMany
        with ExitStack() as stack:
            directory = _open_directory(parent, name, stack)
            for entry in (each.name for each in stack.enter_context(os.scandir(directory))):
                self._name_bytes += len(path) + len(entry)
                with suppress(FileNotFoundError, NotADirectoryError):
                    found, below = os.lstat(entry, dir_fd=directory), f"{path}/{entry}"
                    if stat.S_ISDIR(found.st_mode):
                        self.looks[below] = found.st_mode
                        self._add_directory(directory, entry, below, max_entries)
                    elif stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode):
                        self._add_file(below, found)
                if len(self.looks) > max_entries or self._name_bytes > MAX_NAME_BYTES:
                    raise TooMany

    def _add_file(self, path: str, found: os.stat_result) -> None:
        times = (found.st_mtime_ns, found.st_ctime_ns)
        self.looks[path] = hash((found.st_mode, found.st_size, found.st_ino, *times))
        self.files += 1
        self.size += found.st_size


def _open_directory(parent: int | None, name: str, stack: ExitStack) -> int:
    """One that its owner has closed to themselves is opened for as long as the stack."""
    pinned = os.open(name, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    stack.callback(os.close, pinned)
    itself, mode = f"/proc/self/fd/{pinned}", stat.S_IMODE(os.fstat(pinned).st_mode)
    if mode & _OPEN_TO_OWNER != _OPEN_TO_OWNER:
        os.chmod(itself, mode | _OPEN_TO_OWNER)
        stack.callback(os.chmod, itself, mode)
    directory = os.open(itself, os.O_RDONLY)
    stack.callback(os.close, directory)
    return directory
