"""A card for each page, with its title still sealed, and the audience that may see it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec

from domain.events import Record
from domain.knowledge.model import PAGE, Card, evolve_card
from domain.knowledge.rights import audience_of
from projections.projection import Projection, as_json
from projections.sight import Sight
from store.database import Held, Reader

# Ids, and so audiences, are unique across organisations, so the indexes need no `org`.
_TABLE = """
    CREATE TABLE pages (
        org text COLLATE "C" NOT NULL,
        id text COLLATE "C" PRIMARY KEY,
        audience text COLLATE "C" NOT NULL,
        parent text COLLATE "C" NOT NULL,
        position bigint NOT NULL,
        card json NOT NULL
    );
    CREATE INDEX ON pages (audience, position);
    CREATE INDEX ON pages (parent, audience)
"""
# A parked page may have been hidden or deleted since its row was written.
_SEEN = """pages.org = %(org)s AND pages.audience = ANY({values}) AND 'page/' || pages.id NOT IN (
    SELECT stream FROM feed.parked WHERE org = %(org)s AND projection = 'pages'
)"""
_SHOWN = _SEEN.format(values="%(audiences)s::text[]")

_decode = msgspec.json.Decoder(Card).decode


async def _apply(database: Held, org: str, records: Sequence[Record]) -> None:
    cards: dict[str, Card | None] = {}
    if changed := {record.stream_id for record in records if record.version > 1}:
        rows = await database.rows(
            "DELETE FROM pages WHERE id = ANY(%s) RETURNING id, card::text", [list(changed)]
        )
        cards = {PAGE.stream(identity): _decode(card) for identity, card in rows}
    for record in records:
        cards[record.stream] = evolve_card(cards.get(record.stream), PAGE.decode(record), record)
    await database.rows(
        "INSERT INTO pages SELECT * FROM json_populate_recordset(NULL::pages, %s::json)",
        [as_json(_row(org, card) for card in cards.values() if card)],
    )


def _row(org: str, card: Card) -> dict[str, object]:
    return {
        "org": org,
        "id": card.id,
        "audience": audience_of(card),
        "parent": card.parent or "",
        "position": card.position,
        "card": card,
    }


PAGES = Projection("pages", PAGE, {"pages": _TABLE}, _apply)


class Shelf(NamedTuple):
    """The pages that one reader may see, perhaps of one project alone."""

    org: str
    audiences: list[str]

    @property
    def sight(self) -> Sight:
        condition = f"EXISTS (SELECT FROM pages WHERE pages.id = {{id}} AND {_SEEN} OFFSET 0)"
        return Sight(condition, self.audiences)

    async def latest(
        self, database: Reader, parent: str | None, before: int, limit: int
    ) -> list[Card]:
        beneath = "parent = %(parent)s AND " if parent else ""
        newest = f"position < %(before)s::bigint ORDER BY position DESC LIMIT {limit:d}"
        return await self._cards(database, beneath + newest, parent=parent, before=before)

    async def beneath(self, database: Reader, parents: list[str] | None) -> list[Card]:
        """The top's id is the empty text. With no list, all of them."""
        condition = "true" if parents is None else "parent = ANY(%(parents)s)"
        return await self._cards(database, condition, parents=parents)

    async def named(self, database: Reader, ids: Collection[str]) -> list[Card]:
        return await self._cards(database, "id = ANY(%(ids)s)", ids=list(ids))

    async def ids(self, database: Reader) -> list[str]:
        rows = await database.rows(f"SELECT id FROM pages WHERE {_SHOWN}", self._asdict())
        return [identity for (identity,) in rows]

    async def count_children(self, database: Reader, parents: list[str]) -> dict[str, int]:
        rows = await database.rows(
            f"SELECT parent, count(*) FROM pages WHERE {_SHOWN} AND parent = ANY(%(parents)s)"
            " GROUP BY parent",
            self._asdict() | {"parents": parents},
        )
        return dict(rows)

    async def _cards(self, database: Reader, condition: str, **values: object) -> list[Card]:
        rows = await database.rows(
            f"SELECT card::text FROM pages WHERE {_SHOWN} AND {condition}", self._asdict() | values
        )
        return [_decode(card) for (card,) in rows]
