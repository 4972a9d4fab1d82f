"""Each repository's default branch and last push, so that a list need not fold its refs."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from domain.events import Record
from domain.git.model import GIT, DefaultBranchSet, RefUpdated
from projections.projection import Projection, as_json
from store.database import Held, Reader, as_array

_TABLE = """
    CREATE TABLE pushes (
        org text COLLATE "C" NOT NULL,
        repo text COLLATE "C" PRIMARY KEY,
        default_ref text,
        pushed_at timestamptz,
        version bigint NOT NULL
    )
"""


class Activity(NamedTuple):
    default_ref: str | None = None
    pushed_at: datetime | None = None
    # Of its stream.
    version: int = 0


async def _apply(database: Held, org: str, records: Sequence[Record]) -> None:
    changes: dict[str, dict[str, object]] = {}
    for record in records:
        repo = record.stream_id
        change = changes.setdefault(repo, {"org": org, "repo": repo})
        change["version"] = record.version
        match GIT.decode(record):
            case DefaultBranchSet(ref):
                change["default_ref"] = ref
            case RefUpdated():
                change["pushed_at"] = record.at
    await database.rows(
        """
        INSERT INTO pushes SELECT * FROM json_populate_recordset(NULL::pushes, %s::json)
        ON CONFLICT (repo) DO UPDATE SET
            default_ref = coalesce(excluded.default_ref, pushes.default_ref),
            pushed_at = coalesce(excluded.pushed_at, pushes.pushed_at),
            version = excluded.version
        """,
        [as_json(changes.values())],
    )


PUSHES = Projection("pushes", GIT, {"pushes": _TABLE}, _apply)


async def read_activity(database: Reader, repos: Collection[str]) -> dict[str, Activity]:
    rows = await database.rows(
        "SELECT repo, default_ref, pushed_at, version FROM pushes WHERE repo = ANY(%s::text[])",
        [as_array(list(repos))],
    )
    return {repo: Activity(*activity) for repo, *activity in rows}
