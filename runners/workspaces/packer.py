"""Packs and unpacks a workspace, inside the sandbox, on the standard library.

A layer is gzip over marshalled records. Unlike tar's, they can say that a path has gone, and need
no file's size beforehand, so a file may grow while it is read. Layers unpack end to end.
An archive goes through standard input or output.
"""

import gzip
import io
import json
import marshal
import os
import signal
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import Any

# System calls are slow in gVisor, so there are few and large ones.
CHUNK_BYTES = 1 << 20

_USUAL_MODE = 0o755

Record = tuple[Any, ...]


def _allow(path: str, undo: ExitStack) -> None:
    """For what its owner has closed to themselves, or what lies in such a directory."""

    def restore(mode: int) -> None:
        with suppress(OSError):
            os.chmod(path, mode)

    if path != ".":
        _allow(os.path.dirname(path), undo)
    found = os.lstat(path)
    needed = stat.S_IXUSR if stat.S_ISDIR(found.st_mode) else stat.S_IRUSR
    if not found.st_mode & needed:
        os.chmod(path, stat.S_IMODE(found.st_mode) | needed)
        undo.callback(restore, stat.S_IMODE(found.st_mode))


def _records_of(path: str) -> Iterator[Record]:
    with ExitStack() as undo:
        try:
            found = os.lstat(path)
        except PermissionError:
            _allow(os.path.dirname(path), undo)
            found = os.lstat(path)
        mode = stat.S_IMODE(found.st_mode)
        if stat.S_ISDIR(found.st_mode):
            yield ("directory", path, mode)
        elif stat.S_ISLNK(found.st_mode):
            yield ("link", path, os.readlink(path))
        elif stat.S_ISREG(found.st_mode):
            if not mode & stat.S_IRUSR:
                _allow(path, undo)
            with open(path, "rb", buffering=0) as file:
                yield ("file", path, mode, found.st_mtime_ns)
                # What is added meanwhile is left for the next layer.
                left = found.st_size
                while left and (chunk := file.read(min(CHUNK_BYTES, left))):
                    left -= len(chunk)
                    yield (chunk,)
                yield (b"",)


def pack() -> None:
    """Standard input lists the paths that have gone, and those to pack."""
    gone, changed = json.load(sys.stdin)
    with open(1, "wb", CHUNK_BYTES) as output, gzip.open(output, "wb", compresslevel=1) as archive:
        archive.writelines(marshal.dumps(("gone", path)) for path in gone)
        for path in changed:
            # Another process has removed or replaced it, which the next layer will say.
            with suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError):
                archive.writelines(map(marshal.dumps, _records_of(path)))


class _Tree:
    """What has been unpacked. Layers were made from changing files, so any order must work."""

    def __init__(self) -> None:
        # Modes are set at the end, since a directory may be closed to writing.
        self.directories = {".": 0o700}
        self._entries: dict[str, set[str]] = {".": set()}

    def remove(self, path: str) -> None:
        siblings = self._entries.get(os.path.dirname(path), set())
        if path in self.directories:
            for entry in list(self._entries[path]):
                self.remove(entry)
            del self.directories[path], self._entries[path]
            os.rmdir(path)
        elif path in siblings:
            os.unlink(path)
        siblings.discard(path)

    def make_room(self, path: str) -> None:
        self.remove(path)
        self.make_directory(os.path.dirname(path))
        self._entries[os.path.dirname(path)].add(path)

    def make_directory(self, path: str) -> None:
        if path not in self.directories:
            self.make_room(path)
            os.mkdir(path, _USUAL_MODE)
            self.directories[path], self._entries[path] = _USUAL_MODE, set()


def unpack() -> None:
    tree = _Tree()
    os.umask(0)
    with open(0, "rb", CHUNK_BYTES) as given, io.BufferedReader(gzip.open(given)) as archive:
        while archive.peek(1):
            match marshal.load(archive):
                case ("gone", path):
                    tree.remove(path)
                case ("directory", path, mode):
                    tree.make_directory(path)
                    tree.directories[path] = mode
                case ("link", path, target):
                    tree.make_room(path)
                    os.symlink(target, path)
                case ("file", path, mode, modified):
                    tree.make_room(path)
                    file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
                    while chunk := marshal.load(archive)[0]:
                        while chunk:
                            chunk = chunk[os.write(file, chunk) :]
                    os.utime(file, ns=(modified, modified))
                    os.close(file)
    for path, mode in sorted(tree.directories.items(), reverse=True):
        if mode != _USUAL_MODE:
            os.chmod(path, mode)


def end_all_others() -> None:
    """The sandbox has its own process ids, and this spares its first."""
    with suppress(ProcessLookupError):
        os.kill(-1, signal.SIGKILL)


if __name__ == "__main__":
    {verb.__name__: verb for verb in (pack, unpack, end_all_others)}[sys.argv[1]]()
