"""Checks a log, live or exported, against its own hashes and against signed checkpoints."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

import msgspec
from msgspec.structs import replace

from domain.events import GENESIS_HASH, Record, chain_hash
from domain.signatures import Signature

CHECKPOINT_PURPOSE = "checkpoint"


class Checkpoint(msgspec.Struct, frozen=True):
    """At this time the log reached this event, whose hash covers all before it."""

    organisation: str
    position: int
    hash: str
    at: datetime


class SignedCheckpoint(msgspec.Struct, frozen=True):
    checkpoint: Checkpoint
    signature: Signature

    @property
    def is_genuine(self) -> bool:
        return self.signature.covers(CHECKPOINT_PURPOSE, self.checkpoint)


class Fault(msgspec.Struct, frozen=True):
    kind: Literal["changed", "removed", "reordered", "repeated", "rewritten", "cut", "unsigned"]
    # The first event that is not as it should be. For `rewritten`, the last that it can be.
    position: int
    message: str


class Verdict(msgspec.Struct, frozen=True):
    # How many events from the start chain onto each other, and the last one's hash.
    events: int
    hash: str
    # The newest checkpoint that they were compared with.
    checkpoint: Checkpoint | None
    key_fingerprint: str | None
    fault: Fault | None


class ChainCheck:
    """Give it the records in the order found. It names the first fault."""

    def __init__(self, checkpoints: Iterable[SignedCheckpoint]) -> None:
        self._signed = sorted(checkpoints, key=lambda signed: signed.checkpoint.position)
        self._vouched = {signed.checkpoint.position for signed in self._signed}
        self._hashes_there: dict[int, str] = {}
        self._position, self._hash = 0, GENESIS_HASH
        self._fault: Fault | None = None

    def take(self, records: Iterable[Record]) -> None:
        for record in records:
            if self._fault:
                self._look_for_the_missing(record)
            elif record.position == self._position + 1 and self._continues(record):
                self._position, self._hash = record.position, record.hash
                if record.position in self._vouched:
                    self._hashes_there[record.position] = record.hash.hex()
            else:
                self._fault = self._fault_at(record)

    def take_unreadable(self) -> None:
        due = self._position + 1
        self._fault = self._fault or Fault("changed", due, f"Event {due} cannot be read")

    def verdict(self) -> Verdict:
        newest = self._signed[-1] if self._signed else None
        faults = (self._fault, *map(self._fault_against, self._signed))
        return Verdict(
            events=self._position,
            hash=self._hash.hex(),
            checkpoint=newest.checkpoint if newest else None,
            key_fingerprint=newest.signature.key_fingerprint if newest else None,
            fault=next(filter(None, faults), None),
        )

    def _continues(self, record: Record) -> bool:
        return chain_hash(self._hash, record) == record.hash

    def _fault_at(self, record: Record) -> Fault:
        due = self._position + 1
        if record.position > due and not self._continues(replace(record, position=due)):
            return Fault("removed", due, f"Event {due} was removed")
        if record.position < due:
            return Fault("repeated", record.position, f"Event {record.position} appears twice")
        return Fault("changed", due, f"Event {due} ({record.name}) was changed")

    def _look_for_the_missing(self, record: Record) -> None:
        due = self._position + 1
        assert self._fault
        if self._fault.position == due and self._continues(replace(record, position=due)):
            self._fault = Fault("reordered", due, f"Event {due} ({record.name}) is out of order")

    def _fault_against(self, signed: SignedCheckpoint) -> Fault | None:
        checkpoint, due = signed.checkpoint, self._position + 1
        when = checkpoint.at.strftime("%Y-%m-%d %H:%M UTC")
        if not signed.is_genuine:
            return Fault("unsigned", checkpoint.position, "A checkpoint's signature is not valid")
        if checkpoint.position >= due:
            reached = f"the log reached {checkpoint.position} on {when}"
            return Fault("cut", due, f"Events from {due} on were removed: {reached}")
        if self._hashes_there.get(checkpoint.position) != checkpoint.hash:
            differs = f"the log up to event {checkpoint.position} is not the one signed on {when}"
            return Fault("rewritten", checkpoint.position, f"The hashes were made anew: {differs}")
        return None
