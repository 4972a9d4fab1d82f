"""Upserting and querying records. They are ciphertext at rest, so a query opens those it passes."""

from typing import NamedTuple

import msgspec

from commands.handlers import answers, decides_after
from commands.session import Session
from commands.transaction import Transaction
from domain.errors import Conflict, NotFound, TooLarge
from domain.operations import Page
from domain.projects.model import Project
from domain.records import operations
from domain.records.conditions import read_condition
from domain.records.model import (
    MAX_RECORD_BYTES,
    RECORD,
    RECORD_REF,
    Content,
    RecordSet,
    RecordState,
)
from domain.records.operations import Collection, DataRecord, NameRecord, QueryRecords, UpsertRecord
from domain.sealed import ERASED_TEXT
from projections.projection import NEWEST
from projections.records import count_collections, scan

ROWS_PER_READ = 250
MAX_SCANNED = 10_000

_MISSING = "No record of this collection has that key"


class _Upsert(NamedTuple):
    id: str
    content: str
    if_version: int | None


async def _identity(session: Session, project: Project, request: NameRecord) -> str:
    collection = f"{project.id}/{request.collection.lower()}"
    fingerprint = session.stores.keyring.installation_key.fingerprint
    hashed = fingerprint(f"record {collection} {request.key.strip()}".encode())
    return f"{collection}/{hashed[:16].hex()}"


async def _show(session: Session, state: RecordState) -> DataRecord:
    text = await session.snapshot.open(state.content, RECORD.stream(state.id))
    content = Content(text, {}) if text == ERASED_TEXT else msgspec.json.decode(text, type=Content)
    return DataRecord(
        id=state.id.rpartition("/")[2],
        ref=session.ref(RECORD_REF, state.id),
        collection=state.id.split("/")[1],
        key=content.key,
        data=content.data,
        version=state.version,
        updated_by=session.access.directory.name_of(state.by),
        updated_at=state.at,
    )


async def _prepare(session: Session, project: Project, request: UpsertRecord) -> _Upsert:
    content = msgspec.json.encode(Content(request.key.strip(), request.data))
    if len(content) > MAX_RECORD_BYTES:
        raise TooLarge(f"A record may have at most {MAX_RECORD_BYTES >> 10} KiB")
    return _Upsert(await _identity(session, project, request), content.decode(), request.if_version)


@decides_after(operations.UPSERT_RECORD, _prepare, _show)
async def upsert(tx: Transaction, _: Project, asked: _Upsert) -> RecordState:
    before = await tx.load(RECORD, asked.id)
    version = before.version if before else 0
    if asked.if_version not in (None, version):
        raise Conflict(f"The record is at version {version}, not {asked.if_version}")
    event = RecordSet(tx.seal(asked.content, RECORD, asked.id))
    state = await tx.append(RECORD, asked.id, tx.ref(RECORD_REF, asked.id), event)
    assert state is not None
    return state


@decides_after(operations.DELETE_RECORD, _identity, _show)
async def delete(tx: Transaction, _: Project, identity: str) -> RecordState:
    state = await tx.load(RECORD, identity)
    if state is None:
        raise NotFound(_MISSING)
    await tx.append(RECORD, identity, tx.ref(RECORD_REF, identity), RecordSet(None))
    return state


@answers(operations.GET_RECORD)
async def get(session: Session, project: Project, request: NameRecord) -> DataRecord:
    state = await session.snapshot.load(RECORD, await _identity(session, project, request))
    if state is None:
        raise NotFound(_MISSING)
    return await _show(session, state)


@answers(operations.QUERY_RECORDS)
async def query(session: Session, project: Project, request: QueryRecords) -> Page[DataRecord]:
    conditions, found = [read_condition(each) for each in request.where], list[DataRecord]()
    before, collection = int(request.cursor or NEWEST), request.collection.lower()
    size = ROWS_PER_READ if conditions else request.limit + 1
    for _ in range(MAX_SCANNED // ROWS_PER_READ):
        rows = await session.snapshot.read(scan, session.org, project.id, collection, before, size)
        for position, state in rows:
            record = await _show(session, state)
            if all(condition.holds(record.data) for condition in conditions):
                if len(found) == request.limit:
                    return Page(found, str(before))
                found.append(record)
            before = position
        if len(rows) < size:
            return Page(found)
    return Page(found, str(before))


@answers(operations.LIST_COLLECTIONS)
async def list_collections(session: Session, project: Project, _: object) -> Page[Collection]:
    counts = await session.snapshot.read(count_collections, session.org, project.id)
    return Page([Collection(*each) for each in counts])
