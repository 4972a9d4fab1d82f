"""The one projector that opens text. Its checkpoint is its own, so no other read waits for it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import psycopg
from msgspec.structs import replace

from domain.discovery import declared_in, modules_in
from domain.events import Record
from domain.privacy.erasures import ERASURE, KeysDestroyed
from domain.references.model import Target
from domain.sealed import Sealed
from domain.search.words import runs_of, terms_to_index
from projections.projection import NO_SCANS, as_json
from projections.search import tables
from projections.search.erasing import forget_keys
from projections.search.sources import Removed, TextSource, Written
from projections.search.tables import SEARCH, WANTED_CHANNEL, hasher_of
from store import duties, log
from store.bell import HEARTBEAT_SECONDS, next_notices
from store.database import Database, Held, Reader
from store.folds import Folds
from store.keyring import Keyring

# Events are indexed in rounds, which costs far less than one by one. A search cuts the wait short.
ROUND_SECONDS = 1
# Small enough that the other read models, which share the process, are not held up.
BATCH_EVENTS = 500

_SOURCES = {
    str(event.__struct_config__.tag): source
    for source in declared_in(modules_in("projections.search"), TextSource)
    for event in source.events
}
_ERASED = str(KeysDestroyed.__struct_config__.tag)
FINGERPRINT = tables.fingerprint(_SOURCES)

_WRITE = """
    INSERT INTO search_texts AS old
    SELECT * FROM json_populate_recordset(NULL::search_texts, %s::json)
    ON CONFLICT (id, part, kind) DO UPDATE SET
        position = excluded.position,
        title = coalesce(excluded.title, old.title),
        body = coalesce(excluded.body, old.body),
        title_clues = coalesce(excluded.title_clues, old.title_clues),
        body_clues = coalesce(excluded.body_clues, old.body_clues),
        title_keys = coalesce(excluded.title_keys, old.title_keys),
        body_keys = coalesce(excluded.body_keys, old.body_keys)
"""
_REMOVE = """
    DELETE FROM search_texts WHERE ctid = ANY(ARRAY(
        SELECT old.ctid FROM json_array_elements(%s::json) AS gone, LATERAL (
            SELECT ctid FROM search_texts
            WHERE id = gone->>1 AND part = gone->>2 AND kind = gone->>0 OFFSET 0
        ) AS old
    ))
"""


class Backlog(NamedTuple):
    org: str
    indexed: int
    head: int
    access_position: int


async def read_backlogs(database: Reader) -> list[Backlog]:
    rows = await database.rows(
        "SELECT org, coalesce(p.position, 0), h.position, h.access_position"
        " FROM log.heads h LEFT JOIN search_progress p USING (org)"
    )
    return [Backlog(*row) for row in rows]


async def run_indexer(database: Database, keyring: Keyring) -> None:
    async with duties.elected(database, SEARCH) as held:
        await held.connection.execute(f"LISTEN {WANTED_CHANNEL}; SET {NO_SCANS}")
        if not await tables.is_built(held, FINGERPRINT):
            await tables.make_anew(held, FINGERPRINT)
        folds = Folds()
        while True:
            # One batch for each organisation in turn, so that none holds up the others.
            behind = [one for one in await read_backlogs(held) if one.indexed < one.head]
            for backlog in behind:
                await _index_batch(held, keyring, folds, backlog)
            if all(one.head - one.indexed <= BATCH_EVENTS for one in behind):
                await next_notices(held, ROUND_SECONDS if behind else HEARTBEAT_SECONDS)


async def _index_batch(held: Held, keyring: Keyring, folds: Folds, backlog: Backlog) -> None:
    org, until = backlog.org, min(backlog.head, backlog.indexed + BATCH_EVENTS)
    records = await log.read_named(held, org, [*_SOURCES, _ERASED], backlog.indexed, until)
    batch = _Batch(keyring, backlog)
    await batch.take(records, held, folds)
    async with held.connection.transaction():
        # If the index was emptied meanwhile, this batch is not the next one.
        moved = await held.rows(
            "INSERT INTO search_progress AS old VALUES (%(org)s, %(until)s::bigint)"
            " ON CONFLICT (org) DO UPDATE SET position = excluded.position"
            " RETURNING xmax = 0",
            {"org": org, "until": until},
        )
        if moved != [(backlog.indexed == 0,)]:
            raise psycopg.Rollback
        await batch.store(held)
        for record in records:
            if record.name == _ERASED:
                shared = await forget_keys(held, org, ERASURE.decode(record).keys)
                await batch.take_again(shared, record, held, folds)
                await batch.store(held)


class _Batch:
    def __init__(self, keyring: Keyring, backlog: Backlog) -> None:
        self._keyring = keyring
        self._backlog = backlog
        self._hasher = hasher_of(keyring, backlog.org)
        self.rows: dict[Target, dict[str, Any]] = {}
        self.removed: list[Target] = []

    async def take(self, records: Sequence[Record], held: Held, folds: Folds) -> None:
        last = {record.stream: record for record in records if record.name in _SOURCES}
        for record in records:
            if (source := _SOURCES.get(record.name)) is None:
                continue
            if not source.is_folded:
                given = source.streams.decode(record)
            elif record is last[record.stream]:
                org, kind = self._backlog.org, source.streams
                given = (await folds.load(held, org, kind, record.stream, record.position)).state
            else:
                continue
            for change in source.changes(given, record.stream_id):
                if isinstance(change, Removed):
                    self.rows.pop(change.target, None)
                    self.removed.append(change.target)
                else:
                    await self._write(source, change, record)

    async def take_again(
        self, documents: Sequence[tuple[str, str]], cause: Record, held: Held, folds: Folds
    ) -> None:
        """Only a folded source has fields of several writers, whose other words must stay."""
        sources = {source.name: source for source in _SOURCES.values() if source.is_folded}
        for name, identity in documents:
            if (source := sources.get(name)) is None:
                continue
            record = replace(cause, stream=source.streams.stream(identity))
            org, kind = self._backlog.org, source.streams
            fold = await folds.load(held, org, kind, record.stream, cause.position)
            for change in source.changes(fold.state, identity):
                if isinstance(change, Written):
                    await self._write(source, change, record)

    async def store(self, held: Held) -> None:
        if self.removed:
            await held.rows(_REMOVE, [as_json(self.removed)])
        if self.rows:
            await held.rows(_WRITE, [as_json(self.rows.values())])
        self.removed, self.rows = [], {}

    async def _write(self, source: TextSource, written: Written, record: Record) -> None:
        author = record.actor if written.author is None else written.author
        container = written.target.id.partition("/")[0]
        row = self.rows.get(written.target) or {
            **written.target._asdict(),
            "org": self._backlog.org,
            "type": source.name,
            "author": author,
            "facets": self._hasher.facets(type=source.name, author=author, container=container),
        }
        row["position"] = record.position
        for field, sealed in (("title", written.title), ("body", written.body)):
            if sealed is not None:
                pieces = sealed if isinstance(sealed, list) else [sealed]
                runs = runs_of("\n".join([await self._open(piece, record) for piece in pieces]))
                row[field] = self._hasher.terms(terms_to_index(runs, field == "title"))
                row[f"{field}_clues"] = rf"\x{self._hasher.clues(runs, field == 'title').hex()}"
                row[f"{field}_keys"] = sorted(
                    {key for one in pieces for key in (one.key, one.root_key)}
                )
        self.rows[written.target] = row

    async def _open(self, sealed: Sealed, record: Record) -> str:
        org, _, _, access_position = self._backlog
        key = await self._keyring.get(org, sealed.key, access_position)
        return key.open(sealed, record.stream) if key else ""
