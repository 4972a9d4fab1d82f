"""How many events hold text under each key."""

from collections import Counter
from collections.abc import Sequence

from domain.events import Record
from domain.sealed import BENEATH, SEALED_JSON, Keys
from projections.projection import Projection, as_json
from store.database import Held, Reader

_TABLE = """
    CREATE TABLE sealed_counts (
        org text COLLATE "C",
        key text COLLATE "C",
        name text COLLATE "C",
        events bigint NOT NULL,
        PRIMARY KEY (key, name, org)
    ) WITH (fillfactor = 50)
"""


def _keys_in(record: Record) -> set[str]:
    """With the keys above them, since text ends with those too."""
    keys = set(SEALED_JSON.findall(record.data))
    return keys | {key.partition(BENEATH)[0] for key in keys}


async def _apply(database: Held, org: str, records: Sequence[Record]) -> None:
    counts = Counter((key, record.name) for record in records for key in _keys_in(record))
    if counts:
        await database.rows(
            "INSERT INTO sealed_counts AS old SELECT %s, c->>0, c->>1, (c->>2)::bigint"
            " FROM json_array_elements(%s::json) AS c"
            " ON CONFLICT (key, name, org) DO UPDATE SET events = old.events + excluded.events",
            [org, as_json((*counted, events) for counted, events in counts.items())],
        )


SEALED_COUNTS = Projection("privacy", None, {"sealed_counts": _TABLE}, _apply)


async def count_sealed(database: Reader, org: str, keys: Keys) -> dict[str, Counter[str]]:
    """By scope, and then by the events' name."""
    scope_of = {key: scope for scope, held in keys.items() for key in held}
    rows = await database.rows(
        "SELECT key, name, events FROM sealed_counts WHERE key = ANY(%s) AND org = %s"
        " ORDER BY name",
        [list(scope_of), org],
    )
    counts = {scope: Counter[str]() for scope in keys}
    for key, name, events in rows:
        counts[scope_of[key]][name] += events
    return counts
