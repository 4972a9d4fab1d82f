"""What a feature declares in order to be followed live."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from commands.session import Session
from domain.access import Access, Directory
from domain.errors import Invalid, NotFound
from domain.events import Record, StreamKind
from domain.roles import Capability


class Shown(NamedTuple):
    ref: str
    data: object


@dataclass(frozen=True, kw_only=True)
class Topic:
    """An event reaches the streams that share a key with it. Keys only route; `show` guards."""

    name: str
    # A token without it cannot follow the topic.
    capability: Capability
    streams: tuple[StreamKind[Any], ...]
    keys_of: Callable[[Directory, Record], Iterable[str]]
    # The keys of `NAME` or `NAME:ARGUMENT`. It raises NotFound for what the caller may not see,
    # and is asked again whenever access changes.
    follow: Callable[[Session, str], Awaitable[Iterable[str]]]
    # The event's object as it is now, or None if the caller may not see it now.
    show: Callable[[Session, Record], Awaitable[Shown | None]]


TOPICS: dict[str, Topic] = {}
# One topic for each kind of stream, so that an event is one update and its position is its id.
_BY_STREAM_KIND: dict[str, Topic] = {}


def declare(topic: Topic) -> None:
    TOPICS[topic.name] = topic
    for kind in topic.streams:
        assert kind.name not in _BY_STREAM_KIND, f"{kind.name} already has a topic"
        _BY_STREAM_KIND[kind.name] = topic


def topic_of(record: Record) -> Topic | None:
    return _BY_STREAM_KIND.get(record.stream_kind)


def routed(topic: Topic, keys: Iterable[str]) -> frozenset[str]:
    return frozenset(f"{topic.name}:{key}" for key in keys)


async def keys_for(session: Session, asked: str) -> frozenset[str]:
    name, _, argument = asked.partition(":")
    if name not in TOPICS:
        raise Invalid(f"topic must be one of {', '.join(sorted(TOPICS))}, and perhaps :NAME")
    topic = TOPICS[name]
    session.access.require(topic.capability, session.access.organisation)
    return routed(topic, await topic.follow(session, argument))


def own_projects(access: Access) -> list[str]:
    return [project.id for project in access.visible_projects()]


def declare_unrouted(
    name: str,
    capability: Capability,
    streams: tuple[StreamKind[Any], ...],
    show: Callable[[Session, Record], Awaitable[Shown | None]],
) -> None:
    """For events that do not say whom they concern, so that every follower looks at each."""

    async def follow(_: Session, argument: str) -> list[str]:
        if argument:
            raise NotFound(f"The topic {name} takes no name")
        return [""]

    declare(
        Topic(
            name=name,
            capability=capability,
            streams=streams,
            keys_of=lambda *_: [""],
            follow=follow,
            show=show,
        )
    )
