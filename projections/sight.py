"""Conditions in SQL for whether a reader may see an object that a row of any table names."""

from collections.abc import Mapping
from typing import NamedTuple

from domain.access import Access
from projections.issues.lanes import EVERY_ISSUE, audiences_for, lane
from projections.issues.queries import NOT_PARKED
from store.database import Reader, as_array


class Sight(NamedTuple):
    """For one kind. The condition may use `{id}`, the text array `{values}`, and `%(org)s`."""

    condition: str
    values: list[str]


class Sights:
    """For every kind that the reader may read at all."""

    def __init__(self, by_kind: Mapping[str, Sight]) -> None:
        self._by_kind = by_kind

    def allow(self, kind_column: str, id_column: str) -> str:
        cases = (
            f"WHEN {kind_column} = '{kind}' THEN "
            + sight.condition.format(id=id_column, values=f"%(sight_{number})s::text[]")
            for number, (kind, sight) in enumerate(self._by_kind.items())
        )
        return f"CASE WHEN false THEN false {' '.join(cases)} ELSE false END"

    async def admit(self, database: Reader, org: str, kind: str, identity: str) -> bool:
        ((is_seen,),) = await database.rows(
            f"SELECT {self.allow('%(kind)s::text', '%(id)s::text')}",
            {"org": org, "kind": kind, "id": identity, **self.parameters},
        )
        return bool(is_seen)

    @property
    def parameters(self) -> dict[str, str]:
        sights = enumerate(self._by_kind.values())
        return {f"sight_{number}": as_array(sight.values) for number, sight in sights}


EVERYTHING = Sight("true", [])


def within(containers: list[str]) -> Sight:
    """For ids that start with that of a project, repository or channel, up to any slash."""
    return Sight("split_part({id}, '/', 1) = ANY({values})", containers)


def in_own_lanes(access: Access) -> Sight:
    """For issues: the lanes that lists read hold exactly what the reader may see."""
    lanes = [
        lane(project.id, audience, state, EVERY_ISSUE)
        for project in access.visible_projects()
        for audience in audiences_for(access, project.id)
        for state in ("open", "closed")
    ]
    # The offset keeps the planner from reading every issue in place of one.
    return Sight(
        f"""EXISTS (
            SELECT FROM issues, unnest(main_lanes) AS lane
            WHERE issues.stream = 'issue/' || {{id}} AND issues.org = %(org)s
            AND lane = ANY({{values}}::uuid[]) AND {NOT_PARKED} OFFSET 0
        )""",
        lanes,
    )
