"""What a read model declares."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import msgspec

from domain.events import Record, StreamKind
from store.database import Held

CORE = "core"
# Above every position, so a list that goes backwards starts here.
NEWEST = 2**63 - 1
# For whoever applies events. A plan cached while a table was small would go on scanning it.
NO_SCANS = "enable_seqscan = off"


@dataclass(frozen=True)
class Projection:
    """Its SQL names tables without a schema, so that it can be built aside and swapped in."""

    name: str
    # None for every stream.
    streams: StreamKind[Any] | None
    # The statements that create each table. Every table has an `org` column.
    tables: Mapping[str, str]
    # Applies one organisation's events in order. It touches nothing but those tables.
    apply: Callable[[Held, str, Sequence[Record]], Awaitable[None]]
    # Raise it when `apply` changes meaning. That, or a changed table, makes the projector rebuild.
    revision: int = 1
    # Statements that only queries gain from. A rebuild runs them last, and a replay never.
    for_queries: str = ""

    @property
    def fingerprint(self) -> str:
        return sha256(
            msgspec.json.encode([self.revision, self.tables, self.for_queries])
        ).hexdigest()


async def make_read_schema(transaction: Held) -> None:
    """Two that find it missing at once would both try to make it, and one would fail."""
    if not await transaction.rows("SELECT 1 FROM pg_namespace WHERE nspname = 'read'"):
        await transaction.rows("SELECT pg_advisory_xact_lock(hashtext('myelin schema'))::text")
        await transaction.rows("CREATE SCHEMA IF NOT EXISTS read")


def as_json(rows: Iterable[object]) -> str:
    """Many rows as one parameter, for `json_populate_recordset`."""
    return msgspec.json.encode(list(rows)).decode()
