"""Reads the lanes. The caller's own lanes hold nothing that is hidden from the caller."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec

from domain.issues.model import IssueState
from domain.issues.operations import Sort
from projections.issues.tables import decode_issue
from projections.projection import as_json
from store.database import Reader


class Place(NamedTuple):
    """Where an issue stands in an order."""

    rank: int
    position: int


class Source(NamedTuple):
    """The issues that are in all these lanes, which is to say that have all these marks."""

    lanes: Sequence[str]
    marks: Sequence[int]


# An issue whose stream is parked may have become confidential since, so it is left out.
NOT_PARKED = (
    "stream NOT IN (SELECT stream FROM feed.parked WHERE org = %(org)s AND projection = 'issues')"
)


def _walk(column: str, direction: str, condition: str = "true") -> str:
    """The next issues of the source `s`, from one index."""
    beyond = "<" if direction == "DESC" else ">"
    # CASE hides conditions from the planner, which would guess that next to no row meets them.
    return f"""
        SELECT {column} AS rank, position FROM issue_lanes
        WHERE lane = s.lane AND CASE WHEN marks @> s.marks THEN true END AND {condition}
        AND ({column}, position) {beyond} (%(rank)s::bigint, %(position)s::bigint)
        ORDER BY rank {direction}, position {direction} LIMIT {{limit}}
    """


def _walk_lifted(column: str) -> str:
    """Those with a rank in the column, and those without one whose creation ranks as high.

    So the second walk passes over no lifted issue but those of this page and the earlier ones.
    """
    lowest = "(SELECT CASE WHEN count(*) = {limit} THEN min(rank) ELSE 0 END FROM lifted)"
    is_plain = f"CASE WHEN {column} IS NULL THEN true END AND created >= {lowest}"
    return f"""
        WITH lifted AS ({_walk(column, "DESC", f"{column} IS NOT NULL")})
        SELECT * FROM lifted UNION ALL ({_walk("created", "DESC", is_plain)})
    """


def _page_statement(walk: str, direction: str) -> str:
    order = f"ORDER BY rank {direction}, position {direction}"
    return f"""
        SELECT rank, position, (
            SELECT issue::text FROM issues
            WHERE position = page.position AND org = %(org)s AND {NOT_PARKED}
        )
        FROM (
            SELECT first.*
            FROM json_to_recordset(%(sources)s::json) AS s(lane uuid, marks bigint[]),
            LATERAL ({walk}) AS first
            {order} LIMIT {{limit}}
        ) AS page
        {order}
    """


_PAGE_STATEMENTS: dict[Sort, str] = {
    "newest": _page_statement(_walk("created", "DESC"), "DESC"),
    "oldest": _page_statement(_walk("created", "ASC"), "ASC"),
    "updated": _page_statement(_walk_lifted("updated"), "DESC"),
    "priority": _page_statement(_walk_lifted("priority"), "DESC"),
    "due": _page_statement(_walk_lifted("due"), "DESC"),
}

decode_page = msgspec.json.Decoder(list[IssueState]).decode


async def read_page(
    database: Reader,
    org: str,
    sources: Sequence[Source],
    sort: Sort,
    after: Place | None,
    limit: int,
) -> tuple[bytes, Place | None]:
    """The issues for `decode_page`, and the place to go on from, if there are more.

    It walks each source's shortest lane.
    """
    rivals = [lane for source in sources if len(source.lanes) > 1 for lane in source.lanes]
    sizes = await count_lanes(database, rivals) if rivals else {}
    shortest = (
        {"lane": min(lanes, key=lambda lane: sizes.get(lane, 0)), "marks": marks}
        for lanes, marks in sources
    )
    start = after or Place(-1 if sort == "oldest" else 2**63 - 1, 0)
    rows = await database.rows(
        # The limit is in the text, so that a cached plan too knows how few rows are wanted.
        _PAGE_STATEMENTS[sort].format(limit=limit + 1),
        {"org": org, "sources": as_json(shortest), **start._asdict()},
    )
    issues = ",".join(issue for _, _, issue in rows[:limit] if issue)
    return f"[{issues}]".encode(), Place(*rows[limit - 1][:2]) if len(rows) > limit else None


async def count_lanes(database: Reader, lanes: Collection[str]) -> dict[str, int]:
    rows = await database.rows(
        "SELECT replace(lane::text, '-', ''), issues FROM issue_counts"
        " WHERE lane = ANY(string_to_array(%s, ',')::uuid[])",
        [",".join(lanes)],
    )
    return dict(rows)


async def read_issues(database: Reader, org: str, streams: Collection[str]) -> list[IssueState]:
    """Whoever may see them: the caller asks `may_see`."""
    rows = await database.rows(
        "SELECT issue::text FROM issues"
        f" WHERE stream = ANY(%(streams)s) AND org = %(org)s AND {NOT_PARKED}",
        {"org": org, "streams": list(streams)},
    )
    return [decode_issue(issue) for (issue,) in rows]
