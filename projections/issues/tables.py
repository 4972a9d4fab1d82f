"""The issues' read model: each one's fields, text still sealed, and the lanes that it is in."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from domain.events import Record
from domain.issues.model import IssueState, evolve_issue
from domain.issues.thread import ISSUE
from projections.issues.lanes import (
    EVERY_ISSUE,
    audiences_of,
    created_rank,
    facets_of,
    lane,
    mark,
    ranks_of,
)
from projections.projection import Projection, as_json
from store.database import Held, as_array

# `position` is that of the issue's first event, which is unique within its organisation.
_TABLES = {
    "issues": """
        CREATE TABLE issues (
            org text COLLATE "C",
            stream text COLLATE "C",
            position bigint NOT NULL,
            issue json NOT NULL,
            -- Whoever may read one of these may see it.
            main_lanes uuid[] NOT NULL,
            PRIMARY KEY (stream, org)
        );
        CREATE UNIQUE INDEX ON issues (position, org)
    """,
    "issue_lanes": """
        CREATE TABLE issue_lanes (
            lane uuid NOT NULL,
            position bigint NOT NULL,
            created bigint NOT NULL,
            updated bigint,
            priority bigint,
            due bigint,
            marks bigint[] NOT NULL,
            org text COLLATE "C" NOT NULL
        );
        CREATE INDEX ON issue_lanes (lane, created, position)
    """,
    "issue_counts": """
        CREATE TABLE issue_counts (
            lane uuid PRIMARY KEY,
            org text COLLATE "C" NOT NULL,
            issues integer NOT NULL
        ) WITH (fillfactor = 50)
    """,
}

_FOR_QUERIES = """
    CREATE INDEX ON issue_lanes (lane, updated, position) WHERE updated IS NOT NULL;
    CREATE INDEX ON issue_lanes (lane, priority, position) WHERE priority IS NOT NULL;
    CREATE INDEX ON issue_lanes (lane, due, position) WHERE due IS NOT NULL;
    -- Plan for the longest lane. For an average one, reading and sorting it all looks cheap.
    ALTER TABLE issue_lanes ALTER lane SET (n_distinct = 1)
"""

_WRITE = """
    WITH changed AS (
        SELECT * FROM json_to_recordset(%(issues)s::json) AS c(
            stream text, position bigint, issue json, main_lanes uuid[], lanes uuid[],
            marks bigint[], created bigint, updated bigint, priority bigint, due bigint
        )
    ), stored AS (
        INSERT INTO issues SELECT %(org)s, stream, position, issue, main_lanes FROM changed
        ON CONFLICT (stream, org) DO UPDATE
        SET issue = excluded.issue, main_lanes = excluded.main_lanes
    ), filed AS (
        INSERT INTO issue_lanes
        SELECT unnest(lanes), position, created, updated, priority, due, marks, %(org)s FROM changed
    )
    INSERT INTO issue_counts
    SELECT key::uuid, %(org)s, value::integer FROM json_each_text(%(growth)s::json)
    ON CONFLICT (lane) DO UPDATE SET issues = issue_counts.issues + excluded.issues
"""

_UNFILE = """
    DELETE FROM issue_lanes WHERE ctid = ANY(ARRAY(
        SELECT filed.ctid
        FROM json_to_recordset(%(issues)s::json)
            AS i(lanes uuid[], created bigint, position bigint),
        LATERAL (
            SELECT ctid FROM issue_lanes
            WHERE lane = ANY(i.lanes) AND created = i.created AND position = i.position
            AND org = %(org)s OFFSET 0
        ) AS filed
    ))
"""

decode_issue = msgspec.json.Decoder(IssueState).decode


def _lanes_of(issue: IssueState, facets: list[str]) -> list[str]:
    project, state = issue.project_id, issue.state
    return [lane(project, who, state, each) for who in audiences_of(issue) for each in facets]


async def _read_stored(database: Held, org: str, streams: set[str]) -> list[tuple[str, int, str]]:
    """Each one's stream, position and fields."""
    return await database.rows(
        "SELECT stream, position, issue::text FROM issues"
        " WHERE org = %s AND stream = ANY(%s::text[])",
        [org, as_array(list(streams))],
    )


async def _apply(database: Held, org: str, records: Sequence[Record]) -> None:
    positions = {record.stream: record.position for record in records if record.version == 1}
    issues: dict[str, IssueState] = {}
    growth: Counter[str] = Counter()
    if earlier := {record.stream for record in records} - positions.keys():
        filed = []
        for stream, position, stored in await _read_stored(database, org, earlier):
            issue = decode_issue(stored)
            positions[stream], issues[stream] = position, issue
            lanes = _lanes_of(issue, facets_of(issue))
            growth.subtract(lanes)
            filed.append({"lanes": lanes, "created": created_rank(issue), "position": position})
        await database.rows(_UNFILE, {"org": org, "issues": as_json(filed)})
    for record in records:
        event = ISSUE.decode(record)
        issues[record.stream] = evolve_issue(issues.get(record.stream), event, record)

    changed = []
    for stream, issue in issues.items():
        facets = facets_of(issue)
        lanes = _lanes_of(issue, facets)
        growth.update(lanes)
        changed.append(
            {
                "stream": stream,
                "position": positions[stream],
                "issue": issue,
                "main_lanes": _lanes_of(issue, [EVERY_ISSUE]),
                "lanes": lanes,
                "marks": list(map(mark, facets)),
                **ranks_of(issue),
            }
        )
    grown = msgspec.json.encode({each: count for each, count in growth.items() if count}).decode()
    await database.rows(_WRITE, {"org": org, "issues": as_json(changed), "growth": grown})
    # Or whether an empty lane had a row would depend on where the batches fell.
    if shrunk := [each for each, count in growth.items() if count < 0]:
        await database.rows(
            "DELETE FROM issue_counts WHERE lane = ANY(%s::uuid[]) AND issues = 0", [shrunk]
        )


ISSUES = Projection("issues", ISSUE, _TABLES, _apply, revision=2, for_queries=_FOR_QUERIES)
