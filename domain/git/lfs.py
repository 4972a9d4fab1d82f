"""A repository's Git LFS objects, by their SHA-256."""

import re
from dataclasses import dataclass

import msgspec
from rpds import HashTrieMap

from domain.blobs import Blob
from domain.errors import TooLarge
from domain.events import Event, Record, StreamKind

MAX_LARGE_FILE_BYTES = 16 << 30
MAX_POINTER_BYTES = 1024
MAX_LARGE_FILES = 1_000_000

_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\r?\n(?:ext-.*\n)*"
    rb"oid sha256:([0-9a-f]{64})\r?\nsize (\d{1,18})\s*"
)


class Pointer(msgspec.Struct, frozen=True, order=True):
    """What a commit holds in place of a large file."""

    oid: str
    size: int


def parse_pointer(content: bytes) -> Pointer | None:
    found = _POINTER.fullmatch(content)
    return Pointer(found[1].decode(), int(found[2])) if found else None


class LargeFileAdded(Event, frozen=True, tag="git.lfs_object.added"):
    blob: Blob


@dataclass(frozen=True)
class LargeFiles:
    by_sha256: "HashTrieMap[str, Blob]"


def require_room_for(files: LargeFiles, sha256: str) -> None:
    if len(files.by_sha256) >= MAX_LARGE_FILES and sha256 not in files.by_sha256:
        raise TooLarge(f"A repository may have at most {MAX_LARGE_FILES:,} Git LFS objects")


def evolve(files: LargeFiles, event: LargeFileAdded, _: Record) -> LargeFiles:
    return LargeFiles(files.by_sha256.insert(event.blob.sha256, event.blob))


LFS = StreamKind("lfs", LargeFileAdded, LargeFiles(HashTrieMap()), evolve)
