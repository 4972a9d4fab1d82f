"""Decisions about an issue's fields. Asking for what is already so gives no event."""

from collections.abc import Collection, Iterable
from datetime import date
from typing import Any, Literal

from domain.access import Access
from domain.errors import Invalid, TooLarge
from domain.issues.events import IssueUpdated
from domain.issues.model import IssueState, state_in
from domain.issues.vocabulary import NONE, Term, Vocabulary
from domain.people.model import Person
from domain.projects.model import Project

ME = "@me"
MAX_MEMBERS = {"ownership": (20, "assignees"), "labels": (100, "labels")}

Plural = Literal["ownership", "labels"]


def move(issue: IssueState, status: Term) -> list[IssueUpdated]:
    if issue.status == status.id:
        return []
    category = status.category
    return [IssueUpdated("state", status=status.id, category=category, state=state_in(category))]


def close(
    issue: IssueState, vocabulary: Vocabulary, reason: Literal["done", "cancelled"]
) -> list[IssueUpdated]:
    status = vocabulary.first_in(reason) or vocabulary.first_in("done")
    assert status is not None, "the last status for finished issues cannot be removed"
    return move(issue, status) if issue.state == "open" else []


def reopen(issue: IssueState, vocabulary: Vocabulary) -> list[IssueUpdated]:
    return move(issue, vocabulary.default("status")) if issue.state == "closed" else []


def set_field(
    issue: IssueState, name: Literal["type", "priority", "milestone", "due"], value: Any
) -> list[IssueUpdated]:
    return [] if getattr(issue, name) == value else [IssueUpdated(name, **{name: value})]


def set_confidential(issue: IssueState, confidential: bool) -> list[IssueUpdated]:
    if issue.confidential == confidential:
        return []
    return [IssueUpdated("confidentiality", confidential=confidential)]


def set_members(kind: Plural, now: Collection[str], wanted: Iterable[str]) -> list[IssueUpdated]:
    members = members_within_limit(kind, wanted)
    added = tuple(member for member in members if member not in now)
    removed = tuple(member for member in now if member not in members)
    return [IssueUpdated(kind, added=added, removed=removed)] if added or removed else []


def members_within_limit(kind: Plural, wanted: Iterable[str]) -> tuple[str, ...]:
    members, (limit, noun) = tuple(dict.fromkeys(wanted)), MAX_MEMBERS[kind]
    if len(members) > limit:
        raise TooLarge(f"An issue may have at most {limit} {noun}")
    return members


def person_named(access: Access, name: str) -> Person:
    return access.person if name == ME else access.find_person(name.removeprefix("@"))


def assignable(access: Access, project: Project, person: Person) -> bool:
    return person.active and access.as_person(person).sees(project)


def choose_assignee(access: Access, project: Project, name: str, now: Collection[str] = ()) -> str:
    """Someone who has left the project may stay assigned, but cannot become so."""
    person = person_named(access, name)
    if person.id not in now and not assignable(access, project, person):
        raise Invalid(f"{person.name} cannot see {project.prefix}; add them to the project first")
    return person.id


def _is_nothing(text: str) -> bool:
    return text.strip().casefold() in ("", NONE)


def choose_milestone(vocabulary: Vocabulary, name: str | None) -> str | None:
    return None if name is None or _is_nothing(name) else vocabulary.choose("milestone", name).id


def read_due(text: str | None) -> date | None:
    if text is None or _is_nothing(text):
        return None
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise Invalid(f"due must be a date such as 2027-03-31, or {NONE}") from None
