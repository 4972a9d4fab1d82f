"""Copies of the keyring in backups, and how an erasure reaches them. Every call blocks.

A backup is made known before it reads any key, and an erasure looks for backups after it has
destroyed the key at home. Both hold the mirror's lock, so no copy of the key outlives the two.
"""

import fcntl
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from store.master_key import MASTER_KEY_FILE
from store.shelves import DirectoryShelf, Shelf, get_bytes, make_directory, put_bytes

KEY, MARKER = ".key", ".erased"
_KNOWN = "backups/"


class Mirror(msgspec.Struct, frozen=True):
    """The keyring of the backups in one directory."""

    destination: str
    installation: str

    @property
    def shelf(self) -> DirectoryShelf:
        return DirectoryShelf(Path(self.destination) / "keyring")

    def is_reachable(self) -> bool:
        """Not while its disk is unmounted, or on another machine."""
        return owner_of(Path(self.destination)) == self.installation

    @contextmanager
    def locked(self) -> Iterator[Shelf]:
        directory = Path(self.destination) / "keyring"
        make_directory(directory)
        with lock_directory(directory, fcntl.LOCK_EX):
            # A draft may hold a key.
            self.shelf.sweep_drafts()
            yield self.shelf


def owner_file(destination: Path) -> Path:
    return destination / "installation"


def owner_of(destination: Path) -> str | None:
    with suppress(OSError):
        return owner_file(destination).read_text(errors="replace").strip()
    return None


@contextmanager
def lock_directory(directory: Path, operation: int) -> Iterator[None]:
    descriptor = os.open(directory, os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, operation)
        yield
    finally:
        os.close(descriptor)


def marker_of(key_name: str) -> str:
    return key_name.removesuffix(KEY) + MARKER


def remember(keyring: Shelf, mirror: Mirror) -> None:
    put_bytes(keyring, _entry(mirror.destination), msgspec.json.encode(mirror))


def forget(keyring: Shelf, destination: str) -> None:
    keyring.delete(_entry(destination))


def known_mirrors(keyring: Shelf) -> list[Mirror]:
    entries = (get_bytes(keyring, name) for name in keyring.sizes(_KNOWN))
    return [msgspec.json.decode(entry, type=Mirror) for entry in entries if entry]


def destroy_everywhere(keyring: Shelf, markers: Mapping[str, bytes]) -> list[str]:
    """Takes each key's name and its marker's content. Gives the backups that it did not reach."""
    _destroy(keyring, markers)
    unreached = []
    for mirror in known_mirrors(keyring):
        try:
            if not mirror.is_reachable():
                raise FileNotFoundError(mirror.destination)
            with mirror.locked() as shelf:
                _destroy(shelf, markers)
        except OSError:
            unreached.append(mirror.destination)
    return sorted(unreached)


def merge_markers(source: Shelf, target: Shelf) -> set[str]:
    """Destroys in the target what the source says was erased. Gives all the target's markers."""
    held = target.sizes()
    markers = {name for name in held if name.endswith(MARKER)}
    added = _ending(source, MARKER) - markers
    _copy(source, target, added)
    markers |= added
    for name in held:
        if name.endswith(KEY) and marker_of(name) in markers:
            target.delete(name)
    return markers


def merge_keys(source: Shelf, target: Shelf) -> set[str]:
    """The target loses a key only under a marker. Gives the keys that its markers kept out."""
    markers = merge_markers(source, target)
    lacking = _ending(source, KEY) - _ending(target, KEY) - {MASTER_KEY_FILE}
    barred = {name for name in lacking if marker_of(name) in markers}
    _copy(source, target, lacking - barred)
    # A key that was erased since it was listed has left its marker.
    merge_markers(source, target)
    known = source.sizes(_KNOWN)
    _copy(source, target, known)
    for name in target.sizes(_KNOWN).keys() - known.keys():
        target.delete(name)
    return {name for name in barred if get_bytes(source, marker_of(name)) is None}


def _destroy(shelf: Shelf, markers: Mapping[str, bytes]) -> None:
    for key_name, content in markers.items():
        if get_bytes(shelf, marker_of(key_name)) is None:
            put_bytes(shelf, marker_of(key_name), content)
        shelf.delete(key_name)


def _ending(shelf: Shelf, suffix: str) -> set[str]:
    return {name for name in shelf.sizes() if name.endswith(suffix)}


def _copy(source: Shelf, target: Shelf, names: Collection[str]) -> None:
    for name in names:
        if (content := get_bytes(source, name)) is not None:
            put_bytes(target, name, content)


def _entry(destination: str) -> str:
    return f"{_KNOWN}{sha256(os.fsencode(destination)).hexdigest()[:32]}"
