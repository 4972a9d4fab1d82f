"""The pending timers, by due time. It only finds them: a timer's stream says whether it fires."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from domain.events import Record
from domain.timers.model import TIMER, TimerFailed, TimerSet
from domain.timers.operations import DueTimer
from projections.projection import CORE, Projection, as_json
from store.database import Held, Reader

_TABLE = """
    CREATE TABLE timers (
        org text COLLATE "C",
        timer text COLLATE "C",
        due timestamptz NOT NULL,
        position bigint NOT NULL,
        PRIMARY KEY (timer, org)
    );
    CREATE INDEX ON timers (org, due)
"""


async def _apply(database: Held, org: str, records: Sequence[Record]) -> None:
    latest = {record.stream.removeprefix(TIMER.stream()): record for record in records}
    pending = []
    for timer, record in latest.items():
        match TIMER.decode(record):
            case TimerSet(due) | TimerFailed(due):
                row = {"org": org, "timer": timer, "due": due, "position": record.position}
                pending.append(row)
    # `|| ''` keeps a plan that was made for a small table from walking the index by due time.
    await database.rows(
        "DELETE FROM timers WHERE timer = ANY(%s) AND org || '' = %s", [list(latest), org]
    )
    await database.rows(
        "INSERT INTO timers SELECT * FROM json_populate_recordset(NULL::timers, %s::json)",
        [as_json(pending)],
    )


TIMERS = Projection("timers", TIMER, {"timers": _TABLE}, _apply)


class Outlook(NamedTuple):
    org: str
    soonest: datetime | None
    # While the projector is behind, a sooner timer may be on its way.
    is_settled: bool


async def read_outlook(database: Reader) -> list[Outlook]:
    rows = await database.rows(
        "SELECT h.org, (SELECT min(due) FROM timers WHERE org = h.org),"
        " h.position = coalesce(c.position, 0)"
        " FROM log.heads h LEFT JOIN feed.checkpoints c ON c.org = h.org AND c.consumer = %s",
        [CORE],
    )
    return [Outlook(*row) for row in rows]


async def read_due(database: Reader, org: str, now: datetime, limit: int) -> list[DueTimer]:
    rows = await database.rows(
        "SELECT timer, position FROM timers WHERE org = %s AND due <= %s"
        f" ORDER BY due LIMIT {limit:d}",
        [org, now],
    )
    return [DueTimer(*row) for row in rows]
