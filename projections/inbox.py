"""Everyone's items. A row names its subject and holds none of its text."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import msgspec

from domain.events import Record
from domain.inbox.events import INBOX, Notified
from domain.inbox.model import ItemState, changed, items_touched, notified
from projections.projection import Projection, as_json
from projections.sight import Sights
from store.database import Held, Reader

# An item's id is a hash of its person's, which is unique across organisations.
_TABLE = """
    CREATE TABLE inbox (
        org text COLLATE "C" NOT NULL,
        id text COLLATE "C" NOT NULL,
        person text COLLATE "C" NOT NULL,
        kind text COLLATE "C" NOT NULL,
        subject text COLLATE "C" NOT NULL,
        status text COLLATE "C" NOT NULL,
        reasons text[] NOT NULL,
        rank bigint NOT NULL,
        position bigint NOT NULL,
        at timestamptz NOT NULL,
        item json NOT NULL,
        PRIMARY KEY (id, org)
    );
    CREATE INDEX ON inbox (person, status, rank);
    CREATE INDEX ON inbox (person, position) WHERE status = 'unread'
"""

_decode = msgspec.json.Decoder(ItemState).decode


def rank_of(item: ItemState) -> int:
    """By need, then by time. It is unique among one person's items."""
    return item.need << 48 | item.position


async def _apply(database: Held, org: str, records: Sequence[Record]) -> None:
    events = [INBOX.decode(record) for record in records]
    touched = list(map(items_touched, events))
    rows = await database.rows(
        "DELETE FROM inbox WHERE id = ANY(%s) AND org = %s RETURNING id, item::text",
        [list({identity for ids in touched for identity in ids}), org],
    )
    items: dict[str, ItemState | None] = {identity: _decode(item) for identity, item in rows}
    for record, event, people in zip(records, events, touched, strict=True):
        for identity, person in people.items():
            if isinstance(event, Notified):
                items[identity] = notified(items.get(identity), person, event, record)
            elif item := items.get(identity):
                items[identity] = changed(item, event, record)
    await database.rows(
        "INSERT INTO inbox SELECT * FROM json_populate_recordset(NULL::inbox, %s::json)",
        [as_json(_row(org, identity, item) for identity, item in items.items() if item)],
    )


def _row(org: str, identity: str, item: ItemState) -> dict[str, object]:
    return {
        "org": org,
        "id": identity,
        "person": item.person,
        "kind": item.about.kind,
        "subject": item.about.id,
        "status": item.status,
        "reasons": [notice.reason for notice in item.notices],
        "rank": rank_of(item),
        "position": item.position,
        "at": item.at,
        "item": item,
    }


ITEMS = Projection("inbox", INBOX, {"inbox": _TABLE}, _apply)


@dataclass(frozen=True)
class Inbox:
    """One person's items, as far as they may see the subjects now. Every read goes through it."""

    org: str
    person: str
    sights: Sights
    # None for any.
    reasons: list[str] | None = None

    async def _select(
        self, database: Reader, column: str, rest: str, **values: object
    ) -> list[str]:
        in_view = "true" if self.reasons is None else "reasons && %(reasons)s::text[]"
        own = {"org": self.org, "person": self.person, "reasons": self.reasons}
        rows = await database.rows(
            f"SELECT {column} FROM inbox WHERE person = %(person)s AND org = %(org)s"
            f" AND {in_view} AND {self.sights.allow('inbox.kind', 'inbox.subject')} AND {rest}",
            own | self.sights.parameters | values,
        )
        return [value for (value,) in rows]

    async def find(self, database: Reader, identity: str) -> ItemState | None:
        found = await self._select(database, "item::text", "id = %(id)s", id=identity)
        return _decode(found[0]) if found else None

    async def page(
        self, database: Reader, statuses: Sequence[str], before: int, limit: int
    ) -> list[ItemState]:
        """One short index scan for each status."""
        rest = f"status = %(status)s AND rank < %(rank)s::bigint ORDER BY rank DESC LIMIT {limit:d}"
        items = [
            _decode(item)
            for status in statuses
            for item in await self._select(database, "item::text", rest, status=status, rank=before)
        ]
        return sorted(items, key=rank_of, reverse=True)[:limit]

    async def count_unread(self, database: Reader, at_most: int) -> int:
        return len(await self._select(database, "id", f"status = 'unread' LIMIT {at_most:d}"))

    async def unread_ids(self, database: Reader, before: datetime) -> list[str]:
        return await self._select(database, "id", "status = 'unread' AND at <= %(at)s", at=before)

    async def next_unread(self, database: Reader, after: int, since: datetime) -> ItemState | None:
        """The first with news after a position, unless that is older than a time."""
        rest = "status = 'unread' AND position > %(after)s::bigint AND at > %(since)s"
        found = await self._select(
            database, "item::text", f"{rest} ORDER BY position LIMIT 1", after=after, since=since
        )
        return _decode(found[0]) if found else None
