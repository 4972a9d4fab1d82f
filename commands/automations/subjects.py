"""The events that can fire an automation: those whose subject's visibility can be checked."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, get_args

import msgspec
from msgspec import inspect

from commands.session import Session
from domain.automations.where import Scalar
from domain.events import Event, Record, StreamKind
from domain.fields import unwrapped

_SCALARS = (
    *(inspect.StrType, inspect.IntType, inspect.BoolType),
    *(inspect.LiteralType, inspect.DateType, inspect.DateTimeType),
)


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What an event does not say of itself. They are found with the operator's rights."""

    # Whoever may see the object with this ref may know of the event.
    seen_through: str
    # What the event is about, if that is not the same.
    subject: str | None = None
    payload: dict[str, Scalar | None] = field(default_factory=dict)
    repo: str | None = None
    # A full ref.
    branch: str | None = None
    # Where Myelin acts because someone else did: who that was, and how deep in a chain.
    instigator: str | None = None
    depth: int = 0


@dataclass(frozen=True, kw_only=True)
class Subject:
    type: str
    streams: StreamKind[Any]
    # Its events are those of these streams whose names start so.
    prefixes: tuple[str, ...]
    # None for an event that must start nothing, or whose subject has gone.
    look: Callable[[Session, Record, Any], Awaitable[Facts | None]]
    # The fields that `look` adds to a payload, and the event's own that are kept out of it.
    adds: tuple[str, ...] = ()
    hides: tuple[str, ...] = ()
    has_repo: bool = False
    has_branch: bool = False


@dataclass(frozen=True)
class Admitted:
    name: str
    kind: type[Event]
    subject: Subject

    @cached_property
    def own_fields(self) -> list[str]:
        shape = inspect.type_info(self.kind)
        assert isinstance(shape, inspect.StructType)
        scalars = (each for each in shape.fields if isinstance(unwrapped(each.type)[0], _SCALARS))
        return [each.name for each in scalars if each.name not in self.subject.hides]

    def payload(self, event: Event, facts: Facts) -> dict[str, Scalar]:
        own = {name: msgspec.to_builtins(getattr(event, name)) for name in self.own_fields}
        return {name: value for name, value in (own | facts.payload).items() if value is not None}


def admit(subjects: Iterable[Subject]) -> dict[str, Admitted]:
    return {
        name: Admitted(name, kind, subject)
        for subject in subjects
        for kind in get_args(subject.streams.events)
        if (name := str(kind.__struct_config__.tag)).startswith(subject.prefixes)
    }
