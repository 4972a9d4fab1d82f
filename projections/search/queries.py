"""Ranks the documents that hold some terms, among those that the reader may see."""

import asyncio
import time
from typing import NamedTuple

import psycopg

from domain.errors import Unavailable
from domain.references.model import Target
from projections.search.tables import WANTED_CHANNEL
from projections.sight import Sights
from store.database import Database, Reader

CATCH_UP_SECONDS = 5
# Up to this many matches are all ranked. Beyond it they are so common that the newest will do.
MAX_RANKED = 5000
NEWEST_RANKED = 500

_TERMS = "(facets || title || body)"
_PAIRS = "coalesce(title_pairs | body_pairs, title_pairs, body_pairs)"
_HOLDS = f"""{_PAIRS} & %(pairs)s::bit(512) = %(pairs)s::bit(512)
    AND {_TERMS} @> %(required)s::integer[] AND {_TERMS} && %(last)s::integer[]"""
_ALLOWED = """org = %(org)s
    AND (%(containers)s::text[] IS NULL OR split_part(id, '/', 1) = ANY(%(containers)s))"""
# Words in the title count most; then being the thing itself, being short, and being recent.
_SCORE = """
    4 * coalesce(title @> %(words)s::integer[], false)::integer
    + 2 * coalesce(title && %(last)s::integer[], false)::integer
    + coalesce(title && %(words)s::integer[], false)::integer
    + 0.5::float * (part = '')::integer
    + 1 / (1 + ln(1::float + coalesce(cardinality(body), 0)) / 3)
    + position::float / %(head)s::bigint
"""
_COLUMNS = f"kind, id, part, type, author, position, {_SCORE} AS score"


class Wanted(NamedTuple):
    org: str
    head: int
    words: list[int]
    # All of these, and any one of `last`: the last word or, in a title, its beginning.
    required: list[int]
    last: list[int]
    pairs: str
    # It is among `required` too. None for all.
    type: str | None
    # The projects, repositories and rooms to look in; None for all.
    containers: list[str] | None


class Match(NamedTuple):
    target: Target
    type: str
    author: str


async def catch_up(database: Reader, org: str, head: int) -> None:
    """A search, like any read, sees every write that was acknowledged before it began."""
    deadline, pause = time.monotonic() + CATCH_UP_SECONDS, 0.002
    statement = (
        "SELECT pg_notify(%s, '')::text WHERE NOT EXISTS"
        " (SELECT FROM search_progress WHERE org = %s AND position >= %s::bigint)"
    )
    while time.monotonic() < deadline:
        try:
            if not await database.rows(statement, [WANTED_CHANNEL, org, head]):
                return
        except psycopg.errors.UndefinedTable:
            pause = 0.1
        await asyncio.sleep(pause)
        pause = min(pause * 1.5, 0.05)
    raise Unavailable("The search index is catching up with the log; try again")


async def rank_matches(
    database: Database, wanted: Wanted, sights: Sights, limit: int
) -> list[Match]:
    """Best first."""
    await catch_up(database, wanted.org, wanted.head)
    # The newest issues may lie behind a million messages.
    of_type = "AND type = %(type)s" if wanted.type else ""
    # Each CASE leaves its step one index to use. The offsets fix the order of the steps, so that
    # access is checked down the ranking, until the limit.
    statement = f"""
        WITH matches AS MATERIALIZED (
            SELECT {_COLUMNS} FROM search_texts
            WHERE {_HOLDS} AND CASE WHEN {_ALLOWED} THEN true END LIMIT {MAX_RANKED + 1}
        ), size AS MATERIALIZED (
            SELECT count(*) > {MAX_RANKED} AS is_vast FROM matches
        ), newest AS (
            SELECT {_COLUMNS} FROM (
                SELECT * FROM search_texts
                WHERE {_ALLOWED} {of_type} AND CASE WHEN {_HOLDS} THEN true END
                ORDER BY position DESC OFFSET 0
            ) AS found
            WHERE {sights.allow("found.kind", "found.id")} LIMIT {NEWEST_RANKED}
        )
        SELECT kind, id, part, type, author FROM (
            SELECT * FROM matches WHERE NOT (SELECT is_vast FROM size)
            UNION ALL SELECT * FROM newest WHERE (SELECT is_vast FROM size)
            ORDER BY score DESC, position DESC, id, part OFFSET 0
        ) AS ranked
        WHERE {sights.allow("ranked.kind", "ranked.id")} LIMIT {limit:d}
    """
    rows = await database.rows_by_index(statement, {**wanted._asdict(), **sights.parameters})
    return [Match(Target(*row[:3]), *row[3:]) for row in rows]
