"""A repository's ties to other servers: the import that filled it, and its push mirrors."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Literal

import msgspec
from msgspec.structs import replace

from domain.errors import Conflict, Invalid, NotFound
from domain.events import Event, Record, StreamKind
from domain.sealed import Sealed

ImportStatus = Literal["running", "succeeded", "failed"]
MirrorStatus = Literal["pending", "synced", "failed", "paused"]

MAX_MIRRORS = 10
FIRST_PAUSE = timedelta(seconds=5)
LONGEST_PAUSE = timedelta(hours=1)


class Remote(msgspec.Struct, frozen=True):
    url: str
    credentials: Sealed | None


class ImportState(msgspec.Struct, frozen=True):
    id: str
    remote: Remote
    started_at: datetime
    status: ImportStatus = "running"
    message: str = ""


class Attempt(msgspec.Struct, frozen=True):
    """One push to a mirror: what it set out to cover, and why it failed if it did."""

    git_version: int
    requests: int
    error: str | None = None
    # Nothing more is pushed until someone asks for it.
    pauses: bool = False


class MirrorState(msgspec.Struct, frozen=True):
    id: str
    remote: Remote
    added_by: str
    # How many times someone has asked for a push.
    requests: int = 0
    last: Attempt | None = None
    attempted_at: datetime | None = None
    synced_at: datetime | None = None
    failures: int = 0

    def status(self, git_version: int) -> MirrorStatus:
        last = self.last
        if last and last.pauses and last.requests == self.requests:
            return "paused"
        if last is None or last.git_version < git_version or last.requests < self.requests:
            return "pending"
        return "failed" if last.error else "synced"

    @property
    def retry_at(self) -> datetime | None:
        if not self.failures or self.attempted_at is None:
            return None
        return self.attempted_at + min(
            FIRST_PAUSE * (1 << min(self.failures - 1, 20)), LONGEST_PAUSE
        )

    def is_due(self, git_version: int, now: datetime) -> bool:
        is_rested = self.retry_at is not None and self.retry_at <= now
        return is_rested or self.status(git_version) == "pending"


class Remotes(msgspec.Struct, frozen=True):
    imported: ImportState | None
    mirrors: Mapping[str, MirrorState]

    def find_mirror(self, id_or_url: str) -> MirrorState:
        for mirror in self.mirrors.values():
            if id_or_url.rstrip("/") in (mirror.id, mirror.remote.url):
                return mirror
        raise NotFound("That mirror was not found")


class ImportStarted(Event, frozen=True, tag="git.import.started"):
    id: str
    remote: Remote


class ImportFinished(Event, frozen=True, tag="git.import.finished"):
    status: ImportStatus
    message: str


class MirrorAdded(Event, frozen=True, tag="git.mirror.added"):
    id: str
    remote: Remote


class MirrorRemoved(Event, frozen=True, tag="git.mirror.removed"):
    id: str


class MirrorRequested(Event, frozen=True, tag="git.mirror.requested"):
    id: str


class MirrorAttempted(Event, frozen=True, tag="git.mirror.attempted"):
    id: str
    attempt: Attempt


MirrorEvent = MirrorAdded | MirrorRemoved | MirrorRequested | MirrorAttempted
RemotesEvent = ImportStarted | ImportFinished | MirrorEvent


def evolve(state: Remotes, event: RemotesEvent, record: Record) -> Remotes:
    match event:
        case ImportStarted(identity, remote):
            return replace(state, imported=ImportState(identity, remote, record.at))
        case ImportFinished(status, message):
            assert state.imported is not None
            return replace(state, imported=replace(state.imported, status=status, message=message))
        case _:
            return replace(state, mirrors=_evolve_mirrors(dict(state.mirrors), event, record))


def _evolve_mirrors(
    mirrors: dict[str, MirrorState], event: MirrorEvent, record: Record
) -> dict[str, MirrorState]:
    match event:
        case MirrorAdded(identity, remote):
            mirrors[identity] = MirrorState(identity, remote, record.actor)
        case MirrorRemoved(identity):
            del mirrors[identity]
        case MirrorRequested(identity):
            mirrors[identity] = replace(mirrors[identity], requests=mirrors[identity].requests + 1)
        case MirrorAttempted(identity, attempt):
            mirror = mirrors[identity]
            mirrors[identity] = replace(
                mirror,
                last=attempt,
                attempted_at=record.at,
                synced_at=mirror.synced_at if attempt.error else record.at,
                failures=mirror.failures + 1 if attempt.error and not attempt.pauses else 0,
            )
    return mirrors


# One stream for each repository, by its id.
REMOTES = StreamKind("remotes", RemotesEvent, Remotes(None, {}), evolve)


def add_mirror(state: Remotes, identity: str, remote: Remote) -> MirrorAdded:
    if any(mirror.remote.url == remote.url for mirror in state.mirrors.values()):
        raise Conflict(f"{remote.url} is a mirror already; remove it first to change it")
    if len(state.mirrors) >= MAX_MIRRORS:
        raise Invalid(f"A repository may have at most {MAX_MIRRORS} mirrors")
    return MirrorAdded(identity, remote)
