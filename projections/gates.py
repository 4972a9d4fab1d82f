"""Which gates there are, and who may see each. Their streams say what they hold."""

from collections.abc import Collection, Sequence

from domain.events import Record
from domain.gates.model import GATE, GateApproved, GateOpened
from projections.projection import Projection
from projections.sight import Sight
from store.database import Held, Reader

_TABLE = """
    CREATE TABLE gates (
        org text COLLATE "C" NOT NULL,
        id text COLLATE "C" NOT NULL,
        position bigint NOT NULL,
        status text NOT NULL,
        -- Each is one audience, with spaces between its badges.
        viewers text[] NOT NULL,
        PRIMARY KEY (org, id)
    );
    CREATE INDEX ON gates (org, position);
    CREATE INDEX ON gates (org, position) WHERE status = 'pending'
"""

_IN_SIGHT = """NOT EXISTS (
    SELECT FROM unnest(gates.viewers) AS audience
    WHERE NOT string_to_array(audience, ' ') && {values}
)"""


async def _apply(database: Held, org: str, records: Sequence[Record]) -> None:
    for record in records:
        event, identity = GATE.decode(record), record.stream_id
        if isinstance(event, GateOpened):
            viewers = [" ".join(audience) for audience in event.viewers]
            await database.rows(
                "INSERT INTO gates VALUES (%s, %s, %s, 'pending', %s)",
                [org, identity, record.position, viewers],
            )
        else:
            status = "approved" if isinstance(event, GateApproved) else event.status
            await database.rows(
                "UPDATE gates SET status = %s WHERE org = %s AND id = %s", [status, org, identity]
            )


GATES = Projection("gates", GATE, {"gates": _TABLE}, _apply)


def sight(badges: Collection[str]) -> Sight:
    own = "gates.org = %(org)s AND gates.id = {id}"
    return Sight(f"EXISTS (SELECT FROM gates WHERE {own} AND {_IN_SIGHT})", list(badges))


async def locate(
    database: Reader, org: str, badges: Collection[str], only_pending: bool, before: int, limit: int
) -> list[tuple[str, int]]:
    """Ids and positions, newest first."""
    wanted = "status = 'pending'" if only_pending else "true"
    rows = await database.rows(
        f"SELECT id, position FROM gates WHERE org = %s AND {wanted} AND position < %s::bigint"
        f" AND {_IN_SIGHT.format(values='%s::text[]')} ORDER BY position DESC LIMIT %s",
        [org, before, list(badges), limit],
    )
    return [(identity, position) for identity, position in rows]


async def locate_open(database: Reader, org: str) -> list[str]:
    rows = await database.rows(
        "SELECT id FROM gates WHERE org = %s AND status IN ('pending', 'approved')", [org]
    )
    return [identity for (identity,) in rows]
