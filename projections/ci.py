"""Runs by repository, for lists."""

from collections.abc import Sequence

import msgspec

from domain.ci.operations import ListRuns
from domain.ci.runs import RUN
from domain.ci.summary import Summary, summarise
from domain.events import Record
from domain.workflows.model import names_of
from projections.projection import Projection, as_json
from store.database import Held, Reader, as_array

_TABLE = """
    CREATE TABLE runs (
        org text COLLATE "C",
        stream text COLLATE "C",
        repo text COLLATE "C" NOT NULL,
        position bigint NOT NULL,
        status text COLLATE "C" NOT NULL,
        branch text COLLATE "C" NOT NULL,
        event text COLLATE "C" NOT NULL,
        commit text COLLATE "C" NOT NULL,
        workflow_names text[] NOT NULL,
        run json NOT NULL,
        PRIMARY KEY (org, stream)
    );
    CREATE INDEX ON runs (repo, position DESC);
    CREATE INDEX ON runs (repo, status, position DESC);
    CREATE INDEX ON runs (repo, branch, position DESC);
    CREATE INDEX ON runs (repo, commit)
"""

_decode = msgspec.json.Decoder(Summary).decode


async def _apply(database: Held, org: str, records: Sequence[Record]) -> None:
    records = [record for record in records if record.name.startswith(("ci.run.", "ci.result"))]
    if not records:
        return
    rows = await database.rows(
        "SELECT stream, run::text FROM runs WHERE org = %s AND stream = ANY(%s)",
        [org, list({record.stream for record in records})],
    )
    runs = {stream: _decode(run) for stream, run in rows}
    for record in records:
        runs[record.stream] = summarise(runs.get(record.stream), RUN.decode(record), record)
    changed = as_json(
        {
            "org": org,
            "stream": stream,
            "repo": run.repo_id,
            "position": run.position,
            "status": run.status,
            "branch": run.branch,
            "event": run.origin.event,
            "commit": run.origin.commit,
            "workflow_names": names_of(run.workflow, run.file),
            "run": run,
        }
        for stream, run in runs.items()
    )
    await database.rows(
        "INSERT INTO runs SELECT * FROM json_populate_recordset(NULL::runs, %s::json)"
        " ON CONFLICT (org, stream) DO UPDATE SET status = excluded.status, run = excluded.run",
        [changed],
    )


RUNS = Projection("runs", RUN, {"runs": _TABLE}, _apply)

_FILTERS = {
    "status": "status = %(status)s",
    "branch": "branch = %(branch)s",
    "event": "event = %(event)s",
    "commit": "commit = %(commit)s",
    "workflow": "%(workflow)s = ANY(workflow_names)",
}


async def list_runs(
    database: Reader, repos: list[str], wanted: ListRuns, before: int, limit: int
) -> list[Summary]:
    """Newest first, by one short index scan for each repository."""
    given = {name: value for name in _FILTERS if (value := getattr(wanted, name))}
    if wanted.workflow:
        given["workflow"] = wanted.workflow.strip().lower()
    filters = "".join(f" AND {_FILTERS[name]}" for name in given)
    newest = "ORDER BY position DESC LIMIT %(limit)s::integer"
    rows = await database.rows(
        "SELECT run::text FROM unnest(%(repos)s::text[]) AS r, LATERAL (SELECT * FROM runs"
        f" WHERE repo = r AND position < %(before)s::bigint{filters} {newest}) AS own {newest}",
        {"repos": as_array(repos), "before": before, "limit": limit, **given},
    )
    return [_decode(run) for (run,) in rows]
