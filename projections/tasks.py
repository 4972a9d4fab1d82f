"""Which tasks and cases there are. Their streams say what they hold."""

from collections.abc import Mapping, Sequence

from domain.cases.model import CASE, CaseOpened
from domain.events import Record
from domain.tasks.model import TASK, ApprovalChanged, TaskCreated, TaskEnded
from projections.projection import Projection
from store.database import Held, Reader

_TASKS = """
    CREATE TABLE tasks (
        org text COLLATE "C" NOT NULL,
        project text COLLATE "C" NOT NULL,
        number bigint NOT NULL,
        wedge text COLLATE "C" NOT NULL,
        creator text COLLATE "C" NOT NULL,
        case_number bigint,
        status text COLLATE "C" NOT NULL,
        PRIMARY KEY (org, project, number)
    )
"""
_CASES = """
    CREATE TABLE cases (
        org text COLLATE "C" NOT NULL,
        project text COLLATE "C" NOT NULL,
        number bigint NOT NULL,
        wedge text COLLATE "C" NOT NULL,
        stage text COLLATE "C" NOT NULL,
        PRIMARY KEY (org, project, number)
    )
"""
_ONE = "org = %s AND project = %s AND number = %s::bigint"


def _indexes(table: str, *columns: str) -> str:
    return ";".join(f"CREATE INDEX ON {table} (org, project, {each}, number)" for each in columns)


def _place(org: str, record: Record) -> list[object]:
    _, project, number = record.stream.split("/")
    return [org, project, int(number)]


async def _apply_tasks(database: Held, org: str, records: Sequence[Record]) -> None:
    for record in records:
        event, place = TASK.decode(record), _place(org, record)
        if isinstance(event, TaskCreated):
            await database.rows(
                "INSERT INTO tasks VALUES (%s, %s, %s::bigint, %s, %s, %s::bigint, 'running')",
                [*place, event.wedge, record.actor, event.case],
            )
        elif isinstance(event, TaskEnded | ApprovalChanged):
            waits = "waiting" if event.status == "pending" else "running"
            await database.rows(
                f"UPDATE tasks SET status = %s WHERE {_ONE} AND status IN ('running', 'waiting')",
                [event.status if isinstance(event, TaskEnded) else waits, *place],
            )


async def _apply_cases(database: Held, org: str, records: Sequence[Record]) -> None:
    for record in records:
        event, place = CASE.decode(record), _place(org, record)
        if isinstance(event, CaseOpened):
            statement = "INSERT INTO cases VALUES (%s, %s, %s::bigint, %s, %s)"
            await database.rows(statement, [*place, event.wedge, event.stage])
        else:
            await database.rows(f"UPDATE cases SET stage = %s WHERE {_ONE}", [event.stage, *place])


TASKS = Projection(
    "tasks",
    TASK,
    {"tasks": _TASKS},
    _apply_tasks,
    for_queries=_indexes("tasks", "wedge", "creator", "case_number", "status"),
)
CASES = Projection(
    "cases", CASE, {"cases": _CASES}, _apply_cases, for_queries=_indexes("cases", "wedge", "stage")
)


async def locate(
    database: Reader,
    table: str,
    org: str,
    project: str,
    wanted: Mapping[str, object],
    cursor: str | None,
    limit: int,
) -> tuple[list[int], str | None]:
    """A page of numbers, newest first. `wanted` is by column, and None there means any."""
    given = {column: value for column, value in wanted.items() if value is not None}
    rows = await database.rows(
        f"SELECT number FROM {table} WHERE org = %s AND project = %s AND number < %s::bigint"
        + "".join(f" AND {column} = %s" for column in given)
        + " ORDER BY number DESC LIMIT %s",
        [org, project, int(cursor or 10**18), *given.values(), limit + 1],
    )
    numbers = [number for (number,) in rows[:limit]]
    return numbers, str(numbers[-1]) if len(rows) > limit else None
