"""A directory of backups. docs/backup.md describes its layout."""

import fcntl
import gzip
import hashlib
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

import msgspec

from store.key_mirrors import lock_directory, owner_file, owner_of
from store.settings import SetupError
from store.shelves import DRAFT_PREFIX, DirectoryShelf, replacing, sync_directory

FORMAT = 1
MANIFEST = "manifest.json"
BLOB_LIST = "blobs.txt.gz"

# Told what is being done, and how many of how many steps are complete.
Progress = Callable[[str, int, int], None]


class _Versioned(msgspec.Struct):
    format: int


class Manifest(msgspec.Struct):
    format: int
    installation: str
    master_key_check: bytes
    created_at: datetime
    migrations: list[str]
    # Each organisation's last position, by its name.
    heads: dict[str, int]
    tables: list[str]
    # The SHA-256 of each of the snapshot's other files.
    files: dict[str, str]


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def table_file(table: str) -> str:
    return f"{table}.tsv.gz"


class Destination:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.snapshots = root / "snapshots"
        self.blob_directory = root / "blobs"
        self.blobs = DirectoryShelf(self.blob_directory)

    def claim(self, installation: str) -> None:
        owner = owner_of(self.root)
        if owner is None:
            strangers = [path.name for path in self.root.iterdir() if path.name != "lost+found"]
            if not all(name.startswith(DRAFT_PREFIX) for name in strangers):
                raise SetupError(f"{self.root} is neither empty nor a Myelin backup")
            with replacing(owner_file(self.root)) as file:
                file.write(f"{installation}\n".encode())
        elif owner != installation:
            raise SetupError(f"{self.root} holds the backups of another installation")

    @contextmanager
    def locked(self, *, to_write: bool) -> Iterator[None]:
        with ExitStack() as stack:
            mode = fcntl.LOCK_EX if to_write else fcntl.LOCK_SH
            try:
                stack.enter_context(lock_directory(self.root, mode | fcntl.LOCK_NB))
            except BlockingIOError:
                raise SetupError(f"Another backup or restore is using {self.root}") from None
            yield

    def names(self) -> list[str]:
        """Of the complete snapshots, oldest first."""
        found = (path.parent.name for path in self.snapshots.glob(f"*/{MANIFEST}"))
        return sorted(name for name in found if not name.startswith(DRAFT_PREFIX))

    def read_manifest(self, name: str) -> Manifest:
        content = (self.snapshots / name / MANIFEST).read_bytes()
        try:
            if msgspec.json.decode(content, type=_Versioned).format > FORMAT:
                raise SetupError(f"A newer Myelin wrote the snapshot {name}; upgrade first")
            return msgspec.json.decode(content, type=Manifest)
        except msgspec.DecodeError:
            raise SetupError(f"The snapshot {name} is damaged: {MANIFEST} is not valid") from None

    def blobs_of(self, name: str) -> list[str]:
        with gzip.open(self.snapshots / name / BLOB_LIST, "rt") as listing:
            return listing.read().splitlines()

    def sweep_drafts(self) -> None:
        self.blobs.sweep_drafts()
        for draft in self.snapshots.glob(f"{DRAFT_PREFIX}*"):
            shutil.rmtree(draft)

    def prune(self, keep: int) -> list[str]:
        """Removes all but the newest snapshots, and the blobs that only the others needed."""
        names = self.names()
        needed = {blob for name in names[-keep:] for blob in self.blobs_of(name)}
        for name in names[:-keep]:
            # No half of a snapshot may be left looking whole.
            (self.snapshots / name).rename(self.snapshots / f"{DRAFT_PREFIX}{name}")
        sync_directory(self.snapshots)
        self.sweep_drafts()
        for blob in self.blobs.sizes().keys() - needed:
            (self.blob_directory / blob).unlink()
        return names[:-keep]
