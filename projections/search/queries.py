"""Ranks the documents that hold some terms, among those that the reader may see."""

import asyncio
import time
from typing import NamedTuple

import psycopg

from domain.errors import Unavailable
from domain.references.model import Target
from projections.search.tables import ERA_EVENTS, TERMS, WANTED_CHANNEL
from projections.sight import Sights
from store.database import Database, Reader

CATCH_UP_SECONDS = 5
# Up to this many matches are all ranked. Beyond it they are so common that the newest will do.
MAX_RANKED = 5000
NEWEST_RANKED = 500

_LAST_ERA = f"(SELECT position / {ERA_EVENTS} FROM search_progress WHERE org = %(org)s)::integer"
_BEGINS = "%(prefix)s::integer = ANY(title) AND position(%(beginning)s::bytea IN title_clues) > 0"
# Words in the title count most; then being the thing itself, being short, and being recent.
_SCORE = f"""
    CASE WHEN title IS NULL THEN 0 ELSE
        4 * (title @> %(words)s::integer[])::integer
        + 2 * ((%(last)s::integer = ANY(title) OR {_BEGINS}) IS TRUE)::integer
        + (title && %(words)s::integer[])::integer
    END
    + 0.5::float * (part = '')::integer
    + 1 / (1 + ln(1::float + coalesce(length, 0)) / 3)
    + position::float / %(head)s::bigint
"""
_RANKING = f"{_SCORE} DESC, position DESC, id, part"
_COLUMNS = "kind, id, part, type, author, position, title, title_clues, cardinality(body) AS length"


class Wanted(NamedTuple):
    org: str
    head: int
    words: list[int]
    facets: list[int]
    # In a title, the last word may go on. The term and the clue that say so, if any.
    prefix: int | None
    beginning: bytes
    # A clue for each two words that must stand side by side.
    pairs: list[bytes]
    # The projects, repositories and rooms to look in; None for all.
    containers: list[str] | None
    # Theirs, or none.
    container_facets: list[int]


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
    matching, parameters = _matching(wanted)
    # The offsets fix the order of the steps, so that eras are read and access is checked only
    # until the limit: down the ranking, or back in time where the matches are too many to rank.
    statement = f"""
        WITH matches AS MATERIALIZED (
            SELECT {_COLUMNS} FROM search_texts WHERE {matching} LIMIT {MAX_RANKED + 1}
        ), size AS MATERIALIZED (
            SELECT count(*) > {MAX_RANKED} AS is_vast FROM matches
        ), best_first AS (
            SELECT * FROM matches WHERE NOT (SELECT is_vast FROM size) ORDER BY {_RANKING} OFFSET 0
        ), newest_first AS (
            SELECT of_era.* FROM generate_series({_LAST_ERA}, 0, -1) AS era, LATERAL (
                SELECT {_COLUMNS} FROM search_texts
                WHERE {matching} AND {TERMS} @> ARRAY[era] AND position / {ERA_EVENTS} = era
                ORDER BY position DESC OFFSET 0
            ) AS of_era WHERE (SELECT is_vast FROM size) OFFSET 0
        ), seen AS (
            SELECT * FROM (TABLE best_first UNION ALL TABLE newest_first OFFSET 0) AS found
            WHERE {sights.allow("found.kind", "found.id")}
            LIMIT (SELECT CASE WHEN is_vast THEN {NEWEST_RANKED} ELSE {limit:d} END FROM size)
        )
        SELECT kind, id, part, type, author FROM seen ORDER BY {_RANKING} LIMIT {limit:d}
    """
    rows = await database.rows_by_index(statement, parameters | sights.parameters)
    return [Match(Target(*row[:3]), *row[3:]) for row in rows]


def _matching(wanted: Wanted) -> tuple[str, dict[str, object]]:
    """Only the conditions that this search needs, since each costs time for every match."""
    *others, last = wanted.words
    parameters: dict[str, object] = {**wanted._asdict(), "last": last}
    required, conditions = [*others, *wanted.facets], ["org = %(org)s"]
    if wanted.prefix is None:
        required.append(last)
    else:
        conditions.append(f"{TERMS} && ARRAY[%(last)s, %(prefix)s]::integer[]")
    if required:
        conditions.append(f"{TERMS} @> %(required)s::integer[]")
    if wanted.beginning:
        conditions.append(
            f"(%(prefix)s::integer = ANY(title) IS NOT TRUE OR {_BEGINS}"
            " OR %(last)s::integer = ANY(title || body))"
        )
    for number, pair in enumerate(wanted.pairs):
        parameters[f"pair_{number}"] = pair
        holds = f"position(%(pair_{number})s::bytea IN {{}}_clues) > 0".format
        conditions.append(f"({holds('body')} OR {holds('title')})")
    if wanted.containers is not None:
        conditions.append("split_part(id, '/', 1) = ANY(%(containers)s::text[])")
    if wanted.container_facets:
        conditions.append(f"{TERMS} && %(container_facets)s::integer[]")
    return " AND ".join(conditions), parameters | {"required": required}
