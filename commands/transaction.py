"""What a command decides against: the log's state, plus the batch's events so far."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import uuid4

import msgspec

from domain.access import CI, Access
from domain.errors import Conflict, TooLarge
from domain.events import Cause, Event, Record, State, StreamKind, chain_hash, numbered
from domain.privacy.holders import HOLDERS
from domain.sealed import BENEATH, KEYS, KeyCreated, Sealed
from store import log
from store.database import Reader
from store.folds import Fold, Folds
from store.keyring import Key, Keyring, text_of
from store.log import Head

MAX_EVENT_BYTES = 4 << 20


@dataclass
class Committed:
    """The writer's memory of its organisation's log, exact as of `head`."""

    org: str
    folds: Folds
    head: Head | None = None
    # The head when the writer last found that another process had appended.
    foreign_position: int = 0
    numbers: dict[str, int] = field(default_factory=dict)

    def move_to(self, head: Head) -> None:
        if head != self.head:
            self.head, self.foreign_position = head, head.position
            self.numbers.clear()

    async def read_ahead(
        self, database: Reader, streams: list[tuple[StreamKind[Any], str]]
    ) -> None:
        kinds = {kind.stream(identity): kind for kind, identity in streams}
        await self.folds.read_ahead(database, self.org, kinds, self.foreign_position)


@dataclass
class Draft:
    """Events that are not yet appended, and the head, states and numbers that they lead to."""

    head: Head
    records: list[Record] = field(default_factory=list)
    folds: dict[str, Fold] = field(default_factory=dict)
    numbers: dict[str, int] = field(default_factory=dict)

    def absorb(self, later: "Draft") -> None:
        self.head = later.head
        self.records += later.records
        self.folds |= later.folds
        self.numbers |= later.numbers


class Tentative:
    """Reads through one command's draft, then the batch's, then the log."""

    def __init__(
        self, database: Reader, committed: Committed, batch: Draft, cause: Cause | None = None
    ) -> None:
        self.cause = cause
        self._database = database
        self._committed = committed
        self._batch = batch
        self.draft = Draft(batch.head)

    async def load(self, kind: StreamKind[State], identity: str = "") -> State:
        state: State = (await self.fold(kind, kind.stream(identity))).state
        return state

    async def fold(self, kind: StreamKind[Any], stream: str) -> Fold:
        if drafted := self.draft.folds.get(stream) or self._batch.folds.get(stream):
            return drafted
        committed = self._committed
        needed = committed.foreign_position
        if kind.guards_access:
            needed = min(needed, self._batch.head.access_position)
        return await committed.folds.load(self._database, committed.org, kind, stream, needed)

    async def last_number(self, series: str) -> int:
        known = self._committed.numbers
        highest = self.draft.numbers.get(series) or self._batch.numbers.get(series)
        if highest is None and series not in known:
            known[series] = await log.highest_number(self._database, self._committed.org, series)
        return highest or known[series]

    async def next_number(self, series: str) -> int:
        self.draft.numbers[series] = await self.last_number(series) + 1
        return self.draft.numbers[series]

    async def reach_number(self, series: str, number: int) -> None:
        self.draft.numbers[series] = max(await self.last_number(series), number)


class Transaction:
    """What a command's handler works with. If the handler raises, none of it happened."""

    def __init__(
        self,
        streams: Tentative,
        keyring: Keyring,
        access: Access,
        now: datetime,
        secret: bytes,
        key: Key | None = None,
    ) -> None:
        self.access = access
        self.now = now
        # The same for every replay of the command, and stored nowhere.
        self.secret = secret
        self._streams = streams
        self._keyring = keyring
        self._access_position = streams.draft.head.access_position
        self._key = key

    async def load(self, kind: StreamKind[State], identity: str = "") -> State:
        return await self._streams.load(kind, identity)

    async def next_number(self, kind: StreamKind[Any], series: str) -> int:
        """Takes the next N for a new stream whose id is `numbered(series, N)`."""
        return await self._streams.next_number(kind.stream(series))

    async def last_number(self, kind: StreamKind[Any], series: str) -> int:
        """The highest N that has been taken, or 0."""
        return await self._streams.last_number(kind.stream(series))

    async def claim_number(self, kind: StreamKind[Any], series: str, number: int) -> bool:
        """Takes a chosen N, which may leave a gap or fill one. False if its stream exists."""
        await self._streams.reach_number(kind.stream(series), number)
        return (await self._streams.fold(kind, kind.stream(numbered(series, number)))).version == 0

    def acting_as(self, access: Access) -> "Transaction":
        """The same transaction, in the name and with the rights of someone who asked earlier."""
        return Transaction(self._streams, self._keyring, access, self.now, self.secret)

    def new_id(self) -> str:
        return str(uuid4())

    def ref(self, kind: str, name: str) -> str:
        return self.access.organisation.ref(kind, name)

    def start(self, kind: StreamKind[State], identity: str, subject: str, event: Event) -> State:
        """Appends the first event of a stream that cannot exist yet, without looking for it."""
        return self._record(kind, kind.stream(identity), Fold(kind.initial, 0, 0), subject, event)

    def presume_empty(self, kind: StreamKind[Any], identity: str) -> None:
        """Saves looking for a stream whose id this very command has made."""
        self._streams.draft.folds.setdefault(kind.stream(identity), Fold(kind.initial, 0, 0))

    async def append(
        self, kind: StreamKind[State], identity: str, subject: str, *events: Event
    ) -> State:
        """Returns the stream's state after the events."""
        stream = kind.stream(identity)
        for event in events:
            self._record(kind, stream, await self._streams.fold(kind, stream), subject, event)
        return await self.load(kind, identity)

    def seal(self, text: str, kind: StreamKind[Any], identity: str) -> Sealed:
        assert self._key is not None, "the command must declare the scope that it seals"
        return self._key.seal(text, kind.stream(identity))

    async def open(self, sealed: Sealed, kind: StreamKind[Any], identity: str) -> str:
        if self._key and self._key.id == sealed.key:
            return self._key.open(sealed, kind.stream(identity))
        key = await self._keyring.get(
            self.access.organisation.id, sealed.key, self._access_position
        )
        return text_of(sealed, kind.stream(identity), key)

    async def use_key(self, scope: str) -> Key:
        """Finds or makes the caller's key for a scope, which `seal` then uses."""
        org, person = self.access.organisation.id, self.access.person
        assert scope in HOLDERS or person is CI, "text that no holder declares could not be erased"
        held = (await self.load(KEYS, person.id)).get(scope)
        self._key = await self._keyring.get(org, held[-1], self._access_position) if held else None
        if self._key is None:
            self._key = await self._keyring.create(org, person.id, scope)
            subject = self.ref("identity/user", person.name)
            await self.append(KEYS, person.id, subject, KeyCreated(scope, self._key.id))
        return self._key

    def narrowest(self, key: Key) -> Key:
        """The key of one thing, whoever's it is, if the command has used one; else this key."""
        return self._key if self._key and BENEATH in self._key.id else key

    async def use_key_beneath(self, scope: str) -> Key:
        """Makes a key for one thing that can be erased alone, which `seal` then uses."""
        parent = await self.use_key(scope)
        self._key = await self._keyring.create_beneath(self.access.organisation.id, parent)
        return self._key

    async def use_key_again(self, identity: str) -> Key:
        """One from `use_key_beneath`. Its feature must refuse as soon as it asks to shred it."""
        org = self.access.organisation.id
        self._key = await self._keyring.get(org, identity, self._access_position)
        if self._key is None:
            raise Conflict("What this belongs to has been erased")
        return self._key

    def _record(
        self, kind: StreamKind[State], stream: str, fold: Fold, subject: str, event: Event
    ) -> State:
        data = msgspec.json.encode(event)
        if len(data) > MAX_EVENT_BYTES:
            raise TooLarge("The change is too large to record")
        draft, cause = self._streams.draft, self._streams.cause
        record = Record(
            position=draft.head.position + 1,
            stream=stream,
            version=fold.version + 1,
            name=str(event.__struct_config__.tag),
            subject=subject,
            actor=self.access.actor,
            delegator=self.access.person.id if self.access.actor != self.access.person.id else None,
            cause=str(cause.position) if cause else None,
            depth=cause.depth if cause else 0,
            at=self.now,
            data=data.decode(),
        )
        record = msgspec.structs.replace(record, hash=chain_hash(draft.head.hash, record))
        state = kind.evolve(fold.state, event, record)
        access_position = record.position if kind.guards_access else draft.head.access_position
        draft.head = Head(record.position, record.hash, access_position)
        draft.records.append(record)
        draft.folds[stream] = Fold(state, record.version, record.position)
        return state
