"""Projects: each owns an issue prefix and repositories, and grants roles to its members."""

from collections.abc import Mapping
from datetime import datetime

import msgspec

from domain.errors import Conflict, TooLarge
from domain.events import Event, Record, StreamKind
from domain.register import Register
from domain.roles import ProjectRole

MAX_MADE_BY_A_PERSON = 1000


class Project(msgspec.Struct, frozen=True):
    id: str
    name: str
    prefix: str
    created_at: datetime
    members: Mapping[str, ProjectRole]
    creator: str = ""

    @property
    def handle(self) -> str:
        return self.prefix

    @property
    def project_id(self) -> str:
        return self.id


class ProjectCreated(Event, frozen=True, tag="project.project.created"):
    id: str
    name: str
    prefix: str


class MemberSet(Event, frozen=True, tag="project.member.set"):
    project: str
    person: str
    role: ProjectRole


class MemberRemoved(Event, frozen=True, tag="project.member.removed"):
    project: str
    person: str


ProjectEvent = ProjectCreated | MemberSet | MemberRemoved


def evolve(projects: Register[Project], event: ProjectEvent, record: Record) -> Register[Project]:
    if isinstance(event, ProjectCreated):
        return projects.put(
            Project(event.id, event.name, event.prefix, record.at, {}, record.person)
        )
    project = projects[event.project]
    members = dict(project.members)
    if isinstance(event, MemberSet):
        members[event.person] = event.role
    else:
        del members[event.person]
    return projects.put(msgspec.structs.replace(project, members=members))


PROJECTS = StreamKind[Register[Project]](
    "projects", ProjectEvent, Register(), evolve, guards_access=True
)


def create_project(
    projects: Register[Project], identity: str, name: str, prefix: str, creator: str
) -> list[ProjectEvent]:
    if projects.find(prefix):
        raise Conflict(f"The prefix {prefix} is taken")
    if sum(project.creator == creator for project in projects) >= MAX_MADE_BY_A_PERSON:
        raise TooLarge(f"You may make at most {MAX_MADE_BY_A_PERSON:,} projects")
    return [ProjectCreated(identity, name, prefix), MemberSet(identity, creator, "maintainer")]


def set_member(project: Project, person: str, role: ProjectRole) -> list[ProjectEvent]:
    return [] if project.members.get(person) == role else [MemberSet(project.id, person, role)]


def remove_member(project: Project, person: str) -> list[ProjectEvent]:
    return [MemberRemoved(project.id, person)] if person in project.members else []
