"""Which runs each agent has had. It only locates them: their streams say what they are."""

from collections.abc import Sequence

from domain.agents.runs import RUN, RunStarted
from domain.events import Record
from projections.projection import Projection, as_json
from store.database import Held, Reader

_TABLE = """
    CREATE TABLE agent_runs (
        org text COLLATE "C" NOT NULL,
        agent text COLLATE "C" NOT NULL,
        position bigint NOT NULL,
        id text COLLATE "C" NOT NULL,
        PRIMARY KEY (org, agent, position)
    )
"""


async def _apply(database: Held, org: str, records: Sequence[Record]) -> None:
    started = [
        {"org": org, "agent": event.agent, "position": record.position, "id": event.id}
        for record in records
        if isinstance(event := RUN.decode(record), RunStarted)
    ]
    await database.rows(
        "INSERT INTO agent_runs SELECT * FROM json_populate_recordset(NULL::agent_runs, %s::json)",
        [as_json(started)],
    )


AGENT_RUNS = Projection("agent-runs", RUN, {"agent_runs": _TABLE}, _apply)


async def locate_runs(database: Reader, org: str, agent: str, before: int, limit: int) -> list[str]:
    """Newest first."""
    rows = await database.rows(
        "SELECT id FROM agent_runs WHERE org = %s AND agent = %s AND position < %s::bigint"
        " ORDER BY position DESC LIMIT %s",
        [org, agent, before, limit],
    )
    return [identity for (identity,) in rows]
