"""How issues are filed, so that a page of any filter in any order is one short index scan.

A facet is something that a list can ask of an issue, such as having a label. A lane holds a
project's open or closed issues that have one facet and one audience. A confidential issue is in
its maintainers' lanes and in each insider's, never in the public ones, so a reader's lanes hold
exactly what `may_see` allows, each issue once.
"""

from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from hashlib import blake2b
from typing import get_args

from domain.access import Access
from domain.issues.events import Priority
from domain.issues.model import IssueState, sees_every_issue
from domain.sla.clock import filters_matching

EVERY_ISSUE = "all"
UNASSIGNED = "unassigned"
CLOCKED = "clocked"

_PUBLIC, _MAINTAINERS = "public", "maintainers"
_ABOVE_ALL_TIMES = 1 << 59
_WEIGHTS = {name: n * _ABOVE_ALL_TIMES for n, name in enumerate(reversed(get_args(Priority)))}
_YEAR_ONE, _TICK = datetime.min.replace(tzinfo=UTC), timedelta(microseconds=1)


def facet(name: str, value: str) -> str:
    return f"{name} {value}"


def facets_of(issue: IssueState) -> list[str]:
    facets = [
        EVERY_ISSUE,
        facet("status", issue.status),
        facet("type", issue.type),
        facet("priority", issue.priority),
        *(facet("label", label) for label in issue.labels),
        *([facet("assignee", person) for person in issue.assignees] or [UNASSIGNED]),
    ]
    if isinstance(issue.reporter, str):
        facets.append(facet("author", issue.reporter))
    if issue.milestone:
        facets.append(facet("milestone", issue.milestone))
    if issue.clocks:
        facets += [CLOCKED, *(facet("sla", each) for each in filters_matching(issue.clocks))]
    return facets


def audiences_of(issue: IssueState) -> list[str]:
    return [_MAINTAINERS, *sorted(issue.insiders)] if issue.confidential else [_PUBLIC]


def audiences_for(access: Access, project_id: str) -> tuple[str, str]:
    return _PUBLIC, _MAINTAINERS if sees_every_issue(access, project_id) else access.person.id


@lru_cache(maxsize=20_000)
def lane(project_id: str, audience: str, state: str, of_facet: str) -> str:
    """128 bits, which PostgreSQL takes as a uuid: short keys keep the indexes cheap to write."""
    name = f"{project_id} {audience} {state} {of_facet}"
    return blake2b(name.encode(), digest_size=16).hexdigest()


@lru_cache(maxsize=20_000)
def mark(of_facet: str) -> int:
    """Each row carries its issue's marks, so that further filters need no other table."""
    return int.from_bytes(blake2b(of_facet.encode(), digest_size=8).digest(), signed=True)


def created_rank(issue: IssueState) -> int:
    return (issue.created_at - _YEAR_ONE) // _TICK


def ranks_of(issue: IssueState) -> dict[str, int | None]:
    """A number for each order. The highest comes first, and none is negative.

    An issue ranks by its creation unless something lifts it. Only then has it a rank of its own
    in an order, and an entry in that order's index.
    """
    created, weight = created_rank(issue), _WEIGHTS[issue.priority]
    updated = (issue.updated_at - _YEAR_ONE) // _TICK
    return {
        "created": created,
        "updated": updated if updated > created else None,
        "priority": weight + created if weight else None,
        "due": _ABOVE_ALL_TIMES + (date.max - issue.due).days if issue.due else None,
    }
