"""What the issue pages offer to choose from."""

from collections.abc import Iterable
from typing import Any, NamedTuple, get_args

from domain.issues.events import Priority
from domain.issues.vocabulary import TermKind
from domain.issues.vocabulary_operations import (
    TERM_OPERATIONS,
    LabelView,
    MilestoneView,
    StatusView,
    TypeView,
)
from domain.projects.model import Project
from domain.sla.operations import SHOW_POLICY
from edge.web.visit import Visit


class Choices(NamedTuple):
    """Of several projects, each name stands once."""

    statuses: list[StatusView]
    types: list[TypeView]
    labels: list[LabelView]
    milestones: list[MilestoneView]
    people: list[str]
    # By project and label.
    colours: dict[tuple[str, str], str]
    has_sla: bool
    priorities: tuple[Priority, ...] = get_args(Priority)

    def people_from(self, first: str) -> list[str]:
        return sorted(self.people, key=lambda name: name != first)


async def choices_in(visit: Visit, projects: Iterable[Project]) -> Choices:
    access, ordered = visit.session.access, sorted(projects, key=lambda project: project.prefix)

    async def terms(kind: TermKind) -> list[Any]:
        pages = [await visit.query(TERM_OPERATIONS[kind].list, project=each.id) for each in ordered]
        return [term for page in pages for term in page.items]

    labels = await terms("label")
    policies = [await visit.query(SHOW_POLICY, project=each.id) for each in ordered]
    people = (person.name for person in access.people_who_see(*ordered))
    return Choices(
        statuses=_distinct(await terms("status")),
        types=_distinct(await terms("type")),
        labels=_distinct(labels),
        milestones=_distinct(await terms("milestone")),
        people=list(people),
        colours={(label.project, label.name): label.colour for label in labels},
        has_sla=any(policy.targets for policy in policies),
    )


def _distinct(terms: list[Any]) -> list[Any]:
    return list({term.name.casefold(): term for term in terms}.values())


def asked_project(visit: Visit) -> Project | None:
    """For a page about one project: the one in the address, or else the first."""
    access = visit.session.access
    if named := visit.asked("project").get("project"):
        return access.find_project(named)
    return min(access.visible_projects(), key=lambda project: project.name.lower(), default=None)


def split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
