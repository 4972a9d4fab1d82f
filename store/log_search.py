"""Finds events by who, what and when. Only subjects have an index, since each slows every write."""

from collections.abc import Mapping
from datetime import datetime

import msgspec

from domain.events import Record
from store.database import Reader
from store.log import COLUMNS

CONDITIONS = {
    "actor": "actor = %(actor)s",
    "delegator": "delegator = %(delegator)s",
    "event": "starts_with(name || '.', %(event)s || '.')",
    # Parts, such as comments and branches, are named by their whole and a colon.
    "subject": "hashtext(split_part(subject, ':', 2)) = hashtext(split_part(%(subject)s, ':', 2))"
    " AND (subject = %(subject)s OR starts_with(subject, %(subject)s || ':'))",
    "unlisted": "NOT starts_with(subject, %(unlisted)s)",
    "since": "at >= %(since)s",
    "until": "at <= %(until)s",
    "position": "position >= %(position)s::bigint"
    " AND (position = %(position)s::bigint OR cause = %(position)s::bigint::text)",
}


class Wanted(msgspec.Struct, omit_defaults=True):
    actor: str | None = None
    delegator: str | None = None
    event: str | None = None
    subject: str | None = None
    # The start of the subjects to leave out.
    unlisted: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    position: int | None = None

    @property
    def given(self) -> dict[str, object]:
        fields = msgspec.structs.asdict(self)
        return {name: value for name, value in fields.items() if value is not None}

    def clauses(self, conditions: Mapping[str, str]) -> str:
        return "".join(f" AND {conditions[name]}" for name in self.given if name in conditions)


async def search_log(
    database: Reader, org: str, wanted: Wanted, after: int, before: int, limit: int
) -> list[Record]:
    """Newest first."""
    rows = await database.rows(
        f"SELECT {COLUMNS} FROM log.events WHERE org = %(org)s"
        " AND position > %(after)s::bigint AND position < %(before)s::bigint"
        f"{wanted.clauses(CONDITIONS)} ORDER BY position DESC LIMIT {limit:d}",
        {**wanted.given, "org": org, "after": after, "before": before},
    )
    return [Record(*row) for row in rows]


async def read_whatever_follows(database: Reader, org: str, after: int, limit: int) -> list[Record]:
    """For a log that may have gaps, or run past its head."""
    rows = await database.rows(
        f"SELECT {COLUMNS} FROM log.events WHERE org = %s AND position > %s::bigint"
        f" ORDER BY position LIMIT {limit:d}",
        [org, after],
    )
    return [Record(*row) for row in rows]
