"""Who did what in each full block of the log, so that the audit log need not walk every event.

An index on the log would make every append dearer. This costs one statement for each block.
"""

from collections.abc import Sequence

from domain.events import Record
from projections.projection import Projection
from store.database import Held, Reader
from store.log import COLUMNS
from store.log_search import CONDITIONS, Wanted, search_log

BLOCK_SIZE = 1024

_TABLE = """
    CREATE TABLE log_blocks (
        org text COLLATE "C",
        -- The position before its first event.
        start bigint,
        name text COLLATE "C",
        earliest timestamptz NOT NULL,
        latest timestamptz NOT NULL,
        -- An element for each event of that name: its distance from the start, and hashes.
        steps smallint[] NOT NULL,
        actors integer[] NOT NULL,
        delegators integer[] NOT NULL,
        causes integer[] NOT NULL,
        PRIMARY KEY (org, start, name)
    )
"""
_REACH = f"SELECT coalesce(max(start) + {BLOCK_SIZE}, 0) FROM log_blocks WHERE org = %(org)s"
_SUMMARISE = f"""
    INSERT INTO log_blocks
    SELECT %(org)s, start, name, min(at), max(at),
        array_agg(position - start ORDER BY position),
        array_agg(hashtext(actor) ORDER BY position),
        array_agg(hashtext(delegator) ORDER BY position),
        array_agg(hashtext(cause) ORDER BY position)
    FROM log.events, LATERAL (SELECT (position - 1) / {BLOCK_SIZE} * {BLOCK_SIZE}) AS block (start)
    WHERE org = %(org)s AND position > ({_REACH}) AND position <= %(end)s::bigint
    GROUP BY start, name
"""


async def _apply(database: Held, org: str, records: Sequence[Record]) -> None:
    end = records[-1].position // BLOCK_SIZE * BLOCK_SIZE
    if end >= records[0].position:
        await database.rows(_SUMMARISE, {"org": org, "end": end})


LOG_BLOCKS = Projection("audit", None, {"log_blocks": _TABLE}, _apply)

# Each may admit too much, since the events themselves are checked last.
_CAUSE = "hashtext(%(position)s::bigint::text)"
_OF_ROWS = {
    "actor": "hashtext(%(actor)s) = ANY(actors)",
    "delegator": "hashtext(%(delegator)s) = ANY(delegators)",
    "event": CONDITIONS["event"],
    "since": "latest >= %(since)s",
    "until": "earliest <= %(until)s",
    "position": f"start + {BLOCK_SIZE} >= %(position)s::bigint"
    f" AND (start < %(position)s::bigint OR {_CAUSE} = ANY(causes))",
}
_OF_ELEMENTS = {
    "actor": "actor = hashtext(%(actor)s)",
    "delegator": "delegator = hashtext(%(delegator)s)",
    "position": f"(start + step = %(position)s::bigint OR cause = {_CAUSE})",
}
# The planner knows that a series comes in the order of its ordinality, so the limit stops it early.
_SEARCH = f"""
    SELECT {COLUMNS}
    FROM generate_series(%(newest)s::bigint, 0, -{BLOCK_SIZE})
    WITH ORDINALITY AS block (start, nth), LATERAL (
        SELECT event.* FROM (
            SELECT start + step AS place
            FROM log_blocks,
                unnest(steps, actors, delegators, causes) AS each (step, actor, delegator, cause)
            WHERE org = %(org)s AND start = block.start AND start + step < %(before)s::bigint
                {{rows}} {{elements}}
            ORDER BY place DESC
        ) AS candidate, LATERAL (
            SELECT * FROM log.events WHERE org = %(org)s AND position = place {{events}} LIMIT 1
        ) AS event
        ORDER BY place DESC LIMIT {{limit:d}}
    ) AS found
    ORDER BY nth, position DESC LIMIT {{limit:d}}
"""


async def find_events(
    database: Reader, org: str, wanted: Wanted, before: int, limit: int
) -> list[Record]:
    """Newest first."""
    if wanted.subject or not wanted.clauses(_OF_ROWS):
        return await search_log(database, org, wanted, 0, before, limit)
    ((reach,),) = await database.rows(_REACH, {"org": org})
    tail = await search_log(database, org, wanted, reach, before, limit)
    statement = _SEARCH.format(
        rows=wanted.clauses(_OF_ROWS),
        elements=wanted.clauses(_OF_ELEMENTS),
        events=wanted.clauses(CONDITIONS),
        limit=limit - len(tail),
    )
    before = min(before, reach + 1)
    place = {"org": org, "before": before, "newest": (before - 2) // BLOCK_SIZE * BLOCK_SIZE}
    rows = await database.rows(statement, wanted.given | place)
    return tail + [Record(*row) for row in rows]
