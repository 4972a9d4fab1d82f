"""Private threads: one person, one agent, a conversation and a workspace, under one key."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from domain.blobs import Blob
from domain.events import Event, Record, StreamKind
from domain.sealed import Sealed

THREAD_REF = "agent/thread"
MAX_OPEN_THREADS = 100


class Layer(Struct, frozen=True):
    """An archive of the workspace, or of what changed since the layer before, as ciphertext."""

    id: str
    parts: tuple[Blob, ...]
    is_whole: bool
    # Of the workspace, with this layer on it.
    files: int
    size: int

    @property
    def stored_bytes(self) -> int:
        return sum(part.size for part in self.parts)


def with_layer(layers: tuple[Layer, ...], layer: Layer) -> tuple[Layer, ...]:
    return (layer,) if layer.is_whole else (*layers, layer)


def parts_of(layers: Iterable[Layer]) -> list[Blob]:
    return [part for layer in layers for part in layer.parts]


class ThreadState(Struct, frozen=True):
    id: str
    person: str
    agent: str
    name: Sealed
    has_network: bool
    position: int
    started_at: datetime
    expires_at: datetime
    layers: tuple[Layer, ...] = ()
    # The ids of the repositories that were brought into the workspace.
    repos: frozenset[str] = frozenset()
    ended_at: datetime | None = None

    @property
    def key(self) -> str:
        return self.name.key

    @property
    def top_layer(self) -> str | None:
        return self.layers[-1].id if self.layers else None

    def is_open(self, now: datetime) -> bool:
        """Retention holds even while no runner fires its timer."""
        return self.ended_at is None and now < self.expires_at


class ThreadStarted(Event, frozen=True, tag="agent.thread.started"):
    id: str
    agent: str
    name: Sealed
    has_network: bool
    expires_at: datetime


class WorkspaceSaved(Event, frozen=True, tag="agent.thread.workspace_saved"):
    layer: Layer


class RepoBroughtIn(Event, frozen=True, tag="agent.thread.repo_brought_in"):
    repo: str


class ThreadEnded(Event, frozen=True, tag="agent.thread.ended"):
    pass


ThreadEvent = ThreadStarted | WorkspaceSaved | RepoBroughtIn | ThreadEnded


def evolve(thread: ThreadState | None, event: ThreadEvent, record: Record) -> ThreadState:
    if isinstance(event, ThreadStarted):
        return ThreadState(
            id=event.id,
            person=record.actor,
            agent=event.agent,
            name=event.name,
            has_network=event.has_network,
            position=record.position,
            started_at=record.at,
            expires_at=event.expires_at,
        )
    assert thread is not None
    match event:
        case WorkspaceSaved(layer):
            return replace(thread, layers=with_layer(thread.layers, layer))
        case RepoBroughtIn(repo):
            return replace(thread, repos=thread.repos | {repo})
        case ThreadEnded():
            return replace(thread, layers=(), ended_at=record.at)


THREAD = StreamKind[ThreadState | None]("thread", ThreadEvent, None, evolve)


class MessagePosted(Event, frozen=True, tag="agent.thread.message_posted"):
    body: Sealed


class Said(Struct, frozen=True):
    # Its version in the stream.
    number: int
    author: str
    body: Sealed
    at: datetime


def _last_said(_: Said | None, event: MessagePosted, record: Record) -> Said:
    return Said(record.version, record.actor, event.body, record.at)


# Beside each thread's own stream, so that no state grows with a conversation.
MESSAGES = StreamKind[Said | None](
    "thread-messages", MessagePosted, None, _last_said, last_wins=True
)


class ThreadListed(Event, frozen=True, tag="agent.thread_index.set"):
    thread: str
    is_open: bool


def _list(ids: tuple[str, ...], event: ThreadListed, _: Record) -> tuple[str, ...]:
    if event.is_open:
        return (event.thread, *ids)
    return tuple(each for each in ids if each != event.thread)


# One stream for each person: the ids of their threads that have not ended, newest first.
OPEN_THREADS = StreamKind[tuple[str, ...]]("open-threads", ThreadListed, (), _list)
