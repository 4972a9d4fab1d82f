"""Where an organisation's log and read models stand, as of some moment after the caller asked."""

from collections.abc import Sequence
from typing import NamedTuple

from domain.refs import Organisation
from projections.projection import CORE
from store.database import Database


class Standing(NamedTuple):
    organisation: Organisation
    position: int
    access_position: int
    projected: int
    # The database's count before this was read. A crash can undo what was projected.
    connections_made: int


async def read_standings(database: Database, orgs: Sequence[str]) -> list[Standing | None]:
    made = database.connections_made
    rows = await database.rows(
        "SELECT h.org, h.name, h.position, h.access_position, coalesce(c.position, 0)"
        " FROM log.heads h LEFT JOIN feed.checkpoints c ON c.org = h.org AND c.consumer = %s"
        " WHERE h.org = ANY(string_to_array(%s, ','))",
        [CORE, ",".join(set(orgs))],
    )
    found = {
        org: Standing(Organisation(org, name), position, access_position, projected, made)
        for org, name, position, access_position, projected in rows
    }
    return [found.get(org) for org in orgs]
