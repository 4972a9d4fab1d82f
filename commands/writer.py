"""One organisation's writer loop: decides queued commands in order and appends them together."""

import asyncio
import time
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

import msgspec
import psycopg

from commands.access import AccessMemory
from commands.gates.lifecycle import close_gate
from commands.handlers import COMMAND_HANDLERS
from commands.transaction import Committed, Draft, Tentative, Transaction
from domain.errors import KeyReused
from domain.events import Cause, StreamKind
from domain.inputs import Input
from domain.operations import Command, authorize
from domain.refs import Organisation
from store import log
from store.batcher import Batcher
from store.database import Held
from store.folds import Folds
from store.keyring import Key
from store.log import Head, Receipt
from store.outages import as_outage
from store.stores import Stores
from store.tallies import APPENDS

RETRY_FOR_SECONDS = 5
GATHER_SECONDS = 0.008

_fields_of = cache(msgspec.structs.fields)


class Job(msgspec.Struct, frozen=True):
    credential: str
    command: Command[Any, Any, Any]
    request: Input
    # What the handler is given: the request itself, unless it has a `prepare` step.
    prepared: object
    receipt_id: str
    secret: bytes
    cause: Cause | None
    # Only a guess at what the handler will read, made before the command's turn.
    own_stream: tuple[StreamKind[Any], str] | None

    def fingerprint(self, key: Key) -> str:
        # Sorted, and without defaults, so that a field added later changes no old fingerprint.
        given = {
            field.name: value
            for field in _fields_of(type(self.request))
            if (value := getattr(self.request, field.name)) != field.default
        }
        content = msgspec.json.encode([self.command.name, given], order="sorted")
        return key.fingerprint(content)[:16].hex()


class Done(NamedTuple):
    outcome: Any
    # The head after this command, which is where its response is built.
    head: Head
    is_replay: bool = False


class _Decided(NamedTuple):
    batch: Draft
    results: list[Done | Exception]
    accesses: AccessMemory


class Writer:
    def __init__(self, stores: Stores, folds: Folds, organisation: Organisation) -> None:
        self._stores = stores
        self._organisation = organisation
        self._committed = Committed(organisation.id, folds)
        self._accesses = AccessMemory()
        self.submit = Batcher(self._write, GATHER_SECONDS).submit

    async def _write(self, jobs: list[Job]) -> list[Done | Exception]:
        deadline = time.monotonic() + RETRY_FOR_SECONDS
        while True:
            try:
                return await self._attempt(jobs)
            except psycopg.Error as error:
                # The append may or may not have committed. The receipts will tell.
                self._committed.head = None
                if not as_outage(error):
                    return await self._write_singly(jobs, error)
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.1)

    async def _write_singly(self, jobs: list[Job], error: Exception) -> list[Done | Exception]:
        """The database refused something, and only its own command should fail."""
        if len(jobs) == 1:
            return [error]
        return [result for job in jobs for result in await self._write([job])]

    async def _attempt(self, jobs: list[Job]) -> list[Done | Exception]:
        committed = self._committed
        async with self._stores.database.held() as held:
            # Usually nobody else has appended and no command is a replay: one round trip.
            if committed.head and (done := await self._append(held, committed.head, jobs, {})):
                return self._remember(done)
            async with held.connection.transaction():
                head = await log.lock_head(held, committed.org)
                if committed.head and committed.head != head:
                    APPENDS.conflicts += 1
                committed.move_to(head)
                receipts = await log.read_receipts(held, [job.receipt_id for job in jobs])
                done = await self._append(held, head, jobs, receipts)
            assert done is not None, "nothing can conflict while the head is locked"
            return self._remember(done)

    async def _append(
        self, held: Held, head: Head, jobs: list[Job], stored: dict[str, Receipt]
    ) -> _Decided | None:
        """None if it was decided on outdated state. Refusals count only if that check passes."""
        batch, receipts = Draft(head), dict(stored)
        # A batch may be thrown away, and its positions used again, so only a commit hands it back.
        accesses, self._accesses = self._accesses, AccessMemory()
        await self._committed.read_ahead(held, [job.own_stream for job in jobs if job.own_stream])
        results: list[Done | Exception] = []
        for job in jobs:
            try:
                results.append(await self._decide(held, batch, receipts, accesses, job))
            except psycopg.Error:
                raise
            except Exception as refusal:
                results.append(refusal)
        appended = await log.append(
            held,
            self._committed.org,
            expected_position=head.position,
            access_position=batch.head.access_position,
            presumed_new=[job.receipt_id for job in jobs if job.receipt_id not in stored],
            records=batch.records,
            receipts=[receipt for receipt in receipts.values() if receipt.id not in stored],
        )
        return _Decided(batch, results, accesses) if appended else None

    async def _decide(
        self,
        held: Held,
        batch: Draft,
        receipts: dict[str, Receipt],
        accesses: AccessMemory,
        job: Job,
    ) -> Done:
        now, keyring = datetime.now(UTC), self._stores.keyring
        streams = Tentative(held, self._committed, batch, job.cause)
        position = batch.head.access_position
        access = await accesses.load(streams, position, self._organisation, job.credential, now)
        resource = authorize(access, job.command, job.request)
        handler = COMMAND_HANDLERS[job.command]
        if receipt := receipts.get(job.receipt_id):
            await self._check_same_input(job, receipt, batch.head)
            return Done(handler.outcome_decoder.decode(receipt.outcome), batch.head, is_replay=True)

        transaction = Transaction(streams, keyring, access, now, job.secret)
        key = await transaction.use_key(job.command.seals) if job.command.seals else None
        outcome = await handler.decide(transaction, resource, job.prepared)
        if access.authority and access.authority.gate:
            # An approval is spent in the very append that holds its effect.
            await close_gate(transaction, access.authority.gate, "done")
        key = key and transaction.narrowest(key)
        receipts[job.receipt_id] = Receipt(
            id=job.receipt_id,
            fingerprint=job.fingerprint(key or keyring.installation_key),
            fingerprint_key=key.id if key else None,
            outcome=handler.encode_outcome(outcome),
        )
        batch.absorb(streams.draft)
        return Done(outcome, batch.head)

    async def _check_same_input(self, job: Job, receipt: Receipt, head: Head) -> None:
        keyring = self._stores.keyring
        key: Key | None = keyring.installation_key
        if receipt.fingerprint_key:
            org = self._committed.org
            key = await keyring.get(org, receipt.fingerprint_key, head.access_position)
        # Once the key is erased, nothing can tell what the first input was.
        if key and job.fingerprint(key) != receipt.fingerprint:
            raise KeyReused("This idempotency key was already used with other input")

    def _remember(self, decided: _Decided) -> list[Done | Exception]:
        committed, batch = self._committed, decided.batch
        self._accesses = decided.accesses
        APPENDS.events += len(batch.records)
        committed.head = batch.head
        committed.numbers |= batch.numbers
        for stream, fold in batch.folds.items():
            committed.folds.keep(committed.org, stream, fold)
        return decided.results
