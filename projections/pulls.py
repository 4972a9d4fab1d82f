"""Pull requests by repository, branch, author and awaited reviewer. Their text stays sealed."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec

from domain.events import Record
from domain.pulls.model import PULL
from domain.pulls.summary import Summary, summarise
from projections.projection import Projection, as_json
from store.database import Held, Reader, as_array

_TABLE = """
    CREATE TABLE pulls (
        org text COLLATE "C",
        stream text COLLATE "C",
        repo text COLLATE "C" NOT NULL,
        state text COLLATE "C" NOT NULL,
        head text COLLATE "C" NOT NULL,
        author text COLLATE "C" NOT NULL,
        awaited text[] NOT NULL,
        opened_position bigint NOT NULL,
        pull json NOT NULL,
        PRIMARY KEY (org, stream)
    );
    CREATE INDEX ON pulls (repo, state, opened_position DESC);
    CREATE INDEX ON pulls (head, repo, state, opened_position DESC);
    CREATE INDEX ON pulls (author, state, opened_position DESC);
    CREATE INDEX ON pulls USING gin (awaited)
"""

_decode = msgspec.json.Decoder(Summary).decode


async def _apply(database: Held, org: str, records: Sequence[Record]) -> None:
    rows = await database.rows(
        "SELECT stream, pull::text FROM pulls WHERE org = %s AND stream = ANY(%s)",
        [org, list({record.stream for record in records})],
    )
    pulls = {stream: _decode(pull) for stream, pull in rows}
    for record in records:
        pulls[record.stream] = summarise(pulls.get(record.stream), PULL.decode(record), record)

    opened = {record.stream: record.position for record in records if record.version == 1}
    changed = as_json(
        {
            "org": org,
            "stream": stream,
            "repo": pull.repo_id,
            "state": pull.state,
            "head": pull.head,
            "author": pull.proposer,
            "awaited": pull.awaited if pull.state == "open" and not pull.draft else [],
            "opened_position": opened.get(stream, 0),
            "pull": pull,
        }
        for stream, pull in pulls.items()
    )
    await database.rows(
        "INSERT INTO pulls SELECT * FROM json_populate_recordset(NULL::pulls, %s::json)"
        " ON CONFLICT (org, stream) DO UPDATE"
        " SET state = excluded.state, awaited = excluded.awaited, pull = excluded.pull",
        [changed],
    )


PULLS = Projection("pulls", PULL, {"pulls": _TABLE}, _apply)


class Wanted(NamedTuple):
    repos: list[str]
    states: list[str]
    author: str | None
    awaited: str | None
    head: str | None
    before: int
    limit: int


_PAGE = """
    opened_position < %(before)s::bigint ORDER BY opened_position DESC LIMIT %(limit)s::integer
"""
# One short index scan for each repository and state, however many pull requests they have.
_OF_EVERYONE = f"""
    SELECT opened_position, pull::text
    FROM unnest(%(repos)s::text[]) AS r, unnest(%(states)s::text[]) AS s,
    LATERAL (SELECT * FROM pulls WHERE repo = r AND state = s AND {_PAGE}) AS newest
    WHERE {_PAGE}
"""
_FILTERS = {
    "author": "author = %(author)s",
    "awaited": "awaited @> ARRAY[%(awaited)s::text]",
    "head": "head = %(head)s",
}
_FILTERED = f"""
    SELECT opened_position, pull::text FROM pulls
    WHERE {{filters}} AND repo = ANY(%(repos)s::text[]) AND state = ANY(%(states)s::text[])
    AND {_PAGE}
"""


async def list_pulls(database: Reader, wanted: Wanted) -> list[tuple[int, Summary]]:
    """Newest first."""
    filters = " AND ".join(clause for name, clause in _FILTERS.items() if getattr(wanted, name))
    statement = _FILTERED.format(filters=filters) if filters else _OF_EVERYONE
    rows = await database.rows(statement, wanted._asdict() | {"repos": as_array(wanted.repos)})
    return [(position, _decode(pull)) for position, pull in rows]


async def read_pulls(database: Reader, org: str, streams: Collection[str]) -> list[Summary]:
    rows = await database.rows(
        "SELECT pull::text FROM pulls WHERE org = %s AND stream = ANY(%s)", [org, list(streams)]
    )
    return [_decode(pull) for (pull,) in rows]
