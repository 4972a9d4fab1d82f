"""Who can read something, as badges: whoever holds any one of an audience's badges belongs to it.

A badge stands for anyone, for the organisation, for a rank in a project, or for one person. An
*outlet's* badge stands for whomever one workspace's network reaches, and no person holds it.
"""

from collections.abc import Iterable

from domain.access import Access
from domain.agents.runs import Audience
from domain.people.model import Person
from domain.roles import Rank

ANYONE: Audience = ("anyone",)
MEMBERS: Audience = ("members",)
NOBODY: Audience = ()

# With an id after it, it is longer than any person's name.
_OUTLET = "outlet-"
_PROJECT_RANKS = (Rank.READER, Rank.WRITER, Rank.MAINTAINER)


def of_project(project_id: str, rank: Rank = Rank.READER) -> Audience:
    return (f"{project_id}:{rank.name.lower()}",)


def of_people(people: Iterable[str]) -> Audience:
    return tuple(sorted(set(people)))


def of_outlet(thread_id: str) -> Audience:
    return (_OUTLET + thread_id,)


def _up_to(project_id: str, rank: Rank) -> set[str]:
    return {of_project(project_id, each)[0] for each in _PROJECT_RANKS if each <= rank}


def badges_of(access: Access) -> set[str]:
    if access.is_anonymous or not access.person.active:
        return {*ANYONE}
    roles = (_up_to(project.id, access.rank(project.id)) for project in access.directory.projects)
    return {*ANYONE, *MEMBERS, access.person.id}.union(*roles)


def _implied_by(access: Access, badge: str) -> set[str]:
    """The badges of everyone who holds this one. A project may gain members, so it implies only
    its own, whoever is in it today."""
    project_id, is_role, role = badge.partition(":")
    if is_role:
        return {*ANYONE, *MEMBERS} | _up_to(project_id, Rank[role.upper()])
    person = access.directory.people.find(badge)
    return {*ANYONE, badge} | (badges_of(access.as_person(person)) if person else set())


def is_within(access: Access, inner: Audience, outer: Audience) -> bool:
    return all(not _implied_by(access, badge).isdisjoint(outer) for badge in inner)


def belongs_to_all(access: Access, audiences: Iterable[Audience]) -> bool:
    badges = badges_of(access)
    return all(not badges.isdisjoint(audience) for audience in audiences)


def people_in_all(access: Access, audiences: tuple[Audience, ...]) -> list[Person]:
    everyone = (person for person in access.directory.people if person.active)
    return [person for person in everyone if belongs_to_all(access.as_person(person), audiences)]


def in_words(access: Access, audience: Audience) -> str:
    names = list(dict.fromkeys(_name(access, badge) for badge in audience)) or ["nobody"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _name(access: Access, badge: str) -> str:
    project_id, is_role, role = badge.partition(":")
    if is_role:
        who = "members" if role == "reader" else f"{role}s"
        return f"the {who} of {access.directory.projects[project_id].prefix}"
    if badge.startswith(_OUTLET):
        return "anyone whom a thread's workspace reaches over the internet"
    if (badge,) == MEMBERS:
        return f"the people of {access.organisation.name}"
    return access.directory.name_of(badge)
