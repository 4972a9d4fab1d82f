"""Every citation, by its source and by its target."""

from collections.abc import Sequence
from typing import Literal

from domain.events import Record
from domain.references.model import CITATIONS, MAX_CITED, Target
from projections.projection import Projection, as_json
from projections.sight import Sights
from store.database import Held, Reader

End = Literal["source", "target"]


# Ids are unique across organisations, so the indexes need no `org`.
_TABLE = """
    CREATE TABLE citations (
        org text COLLATE "C" NOT NULL,
        source_kind text COLLATE "C" NOT NULL,
        source_id text COLLATE "C" NOT NULL,
        source_part text COLLATE "C" NOT NULL,
        field text COLLATE "C" NOT NULL,
        target_kind text COLLATE "C" NOT NULL,
        target_id text COLLATE "C" NOT NULL,
        target_part text COLLATE "C" NOT NULL,
        rank bigint NOT NULL
    );
    CREATE INDEX ON citations (source_id, source_part);
    CREATE INDEX ON citations (target_id, target_part)
"""

_WRITE = """
    WITH outdated AS (
        DELETE FROM citations WHERE ctid = ANY(ARRAY(
            SELECT old.ctid FROM json_array_elements(%(texts)s::json) AS text, LATERAL (
                SELECT ctid FROM citations WHERE source_id = text->>0 AND source_part = text->>1
                AND field = text->>2 AND org = %(org)s OFFSET 0
            ) AS old
        ))
    )
    INSERT INTO citations SELECT * FROM json_populate_recordset(NULL::citations, %(rows)s::json)
"""


def _columns(end: End, target: Target) -> dict[str, str]:
    return {f"{end}_{name}": value for name, value in target._asdict().items()}


async def _apply(database: Held, org: str, records: Sequence[Record]) -> None:
    texts: dict[tuple[str, str, str], list[dict[str, object]]] = {}
    for record in records:
        cited = CITATIONS.decode(record)
        source = {"org": org, "field": cited.field, **_columns("source", cited.source)}
        # The newest text comes first, and within it what it cites first.
        texts[cited.source.id, cited.source.part, cited.field] = [
            {**source, **_columns("target", target), "rank": record.position * MAX_CITED - index}
            for index, target in enumerate(cited.targets)
        ]
    rows = as_json(row for rows in texts.values() for row in rows)
    await database.rows(_WRITE, {"org": org, "texts": as_json(texts), "rows": rows})


REFERENCES = Projection("references", CITATIONS, {"citations": _TABLE}, _apply)


async def has_citations(database: Reader, identity: str) -> bool:
    """Whoever may see them. It only saves the two queries that would find nothing."""
    ((found,),) = await database.rows(
        "SELECT EXISTS (SELECT FROM citations WHERE source_id = %(id)s)"
        " OR EXISTS (SELECT FROM citations WHERE target_id = %(id)s)",
        {"id": identity},
    )
    return bool(found)


async def list_ends(
    database: Reader, org: str, sights: Sights, far: End, of: Target, before: int, limit: int
) -> list[tuple[int, Target]]:
    """The `far` ends of the citations whose other end is `of` or a part of it, each once."""
    near = "source" if far == "target" else "target"
    rows = await database.rows(
        f"""
        SELECT * FROM (
            SELECT max(rank) AS rank, {far}_kind AS kind, {far}_id AS id, {far}_part FROM citations
            WHERE {near}_id = %(id)s AND %(part)s IN ('', {near}_part) AND org = %(org)s
            GROUP BY 2, 3, 4 HAVING max(rank) < %(before)s::bigint ORDER BY 1 DESC OFFSET 0
        ) AS ends
        WHERE {sights.allow("ends.kind", "ends.id")} ORDER BY rank DESC LIMIT {limit:d}
        """,
        {"org": org, "id": of.id, "part": of.part, "before": before, **sights.parameters},
    )
    return [(rank, Target(*end)) for rank, *end in rows]
