"""A repository's cache entries, and which of them a run may touch."""

from collections.abc import Sequence

from msgspec import Struct

from domain.blobs import Blob
from domain.ci.events import Origin
from domain.events import Event, Record, StreamKind

MAX_ENTRY_BYTES = 4 << 30
# Past either, the repository's oldest entries go.
MAX_TOTAL_BYTES = 10 << 30
MAX_ENTRIES = 1000


class Entry(Struct, frozen=True):
    scope: str
    version: str
    key: str
    blob: Blob


class CacheSaved(Event, frozen=True, tag="ci.cache.saved"):
    entry: Entry


class CacheDropped(Event, frozen=True, tag="ci.cache.dropped"):
    blobs: tuple[str, ...]


# Oldest first.
Entries = tuple[Entry, ...]


def evolve(entries: Entries, event: CacheSaved | CacheDropped, _: Record) -> Entries:
    if isinstance(event, CacheSaved):
        return (*entries, event.entry)
    dropped = set(event.blobs)
    return tuple(entry for entry in entries if entry.blob.id not in dropped)


CACHE = StreamKind[Entries]("ci-cache", CacheSaved | CacheDropped, (), evolve)


def scopes_of(origin: Origin, is_trusted: bool, default_ref: str | None) -> list[str]:
    """Those that a job reads, in order. It writes the first alone."""
    own = [] if is_trusted else [f"unapproved {origin.ref}"]
    return list(dict.fromkeys([*own, origin.ref, origin.source_ref, default_ref or origin.ref]))


def find_entry(
    entries: Entries, scopes: Sequence[str], version: str, keys: Sequence[str], is_exact: bool
) -> Entry | None:
    for scope in scopes:
        own = [e for e in reversed(entries) if (e.scope, e.version) == (scope, version)]
        for key in keys:
            same = [entry for entry in own if entry.key == key]
            begun = [] if is_exact else [entry for entry in own if entry.key.startswith(key)]
            if found := same or begun:
                return found[0]
    return None


def surplus(entries: Entries) -> Entries:
    total, count = sum(entry.blob.size for entry in entries), 0
    while total > MAX_TOTAL_BYTES or len(entries) - count > MAX_ENTRIES:
        total -= entries[count].blob.size
        count += 1
    return entries[:count]
