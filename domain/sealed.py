"""Personal text, and the stream that records which keys seal each scope of a person's."""

import re
from collections.abc import Mapping

import msgspec

from domain.events import Event, Record, StreamKind

ERASED_TEXT = "[erased]"
# Stands for a text that is not opened for this reader.
SEALED_TEXT = "[sealed]"
# A key for one thing alone is named by the key that wraps it, this, and a name of its own.
BENEATH = "-"
# How a `Sealed` is spelled in an event's JSON. Inside a string, its quotes would be escaped.
SEALED_JSON = re.compile(r'\["([0-9a-f]{16}(?:-[0-9a-f]{16})?)","[A-Za-z0-9+/]{38,}={0,2}"\]')


class Sealed(msgspec.Struct, frozen=True, array_like=True):
    """Ciphertext, readable only in its own stream and only while its key exists."""

    key: str
    box: bytes

    @property
    def root_key(self) -> str:
        return self.key.partition(BENEATH)[0]


class KeyCreated(Event, frozen=True, tag="privacy.key.created"):
    scope: str
    key: str


class KeysRetired(Event, frozen=True, tag="privacy.key.retired"):
    """Whatever is written from now on is sealed under new keys."""

    scopes: tuple[str, ...]


Keys = Mapping[str, tuple[str, ...]]


def evolve(keys: Keys, event: KeyCreated | KeysRetired, _: Record) -> Keys:
    if isinstance(event, KeysRetired):
        return {scope: held for scope, held in keys.items() if scope not in event.scopes}
    return {**keys, event.scope: (*keys.get(event.scope, ()), event.key)}


# One stream per person: the ids of their keys, by scope. The last is the one in use.
KEYS = StreamKind[Keys]("keys", KeyCreated | KeysRetired, {}, evolve)
