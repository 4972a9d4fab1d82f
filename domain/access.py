"""Who may see and do what, as a pure function of the organisation's directory."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from domain.agents.authority import Authority
from domain.agents.model import AgentState
from domain.chat.rooms import Rooms
from domain.errors import Forbidden, NotFound
from domain.people.model import Person
from domain.projects.model import Project
from domain.refs import Organisation
from domain.register import Register
from domain.repos.model import Repo, RepoRegister
from domain.roles import Capability, Rank
from domain.tokens.model import Token
from domain.tokens.scopes import remedy

# The actor of whatever is done on the server itself, with no sign-in.
OPERATOR = Person(id="operator", name="operator", role="owner")
# Whoever has not signed in.
ANONYMOUS = Person(id="anonymous", name="anonymous", role="member")
# Whose the tokens of runners and of jobs are. It has no rights but those that a token names.
CI = Person(id="myelin-ci", name="myelin-ci", role="member")
BUILT_IN = {actor.id: actor for actor in (OPERATOR, ANONYMOUS)}


class Protected(Protocol):
    @property
    def project_id(self) -> str | None:
        """The project whose roles govern it, or None where the organisation's roles do."""


@dataclass(frozen=True)
class Directory:
    """An organisation's people, agents, projects, repositories and rooms at one access position."""

    people: Register[Person]
    projects: Register[Project]
    repos: RepoRegister
    rooms: Rooms
    agents: Register[AgentState]

    def name_of(self, actor: str) -> str:
        if person := self.people.find(actor):
            return person.name
        # No person's name holds a space, so no agent can pass for one.
        agent = self.agents.find(actor)
        return f"{agent.name} (agent for {self.people[agent.person].name})" if agent else actor

    def repo_named(self, name: str) -> Repo | None:
        """By its id, its name or an earlier name, whoever may see it."""
        return self.repos.find(name) or self.repos.formerly_named(name)

    def person_behind(self, actor: str) -> str:
        """The id of an agent's human. Anyone else stands for themselves."""
        agent = self.agents.find(actor)
        return agent.person if agent else actor


@dataclass(frozen=True)
class Access:
    """One caller's view of the directory. Its finders answer alike for hidden and missing."""

    organisation: Organisation
    directory: Directory
    person: Person
    token: Token | None = None
    # Where the caller is an agent's run. `person` is then its human, whose roles it borrows.
    authority: Authority | None = None

    @property
    def actor(self) -> str:
        """The id of whoever is acting, and so is the author of what is written."""
        if self.token and self.is_project_key:
            return self.token.key_name
        return self.authority.agent.id if self.authority else self.person.id

    @property
    def is_project_key(self) -> bool:
        return self.token is not None and self.token.kind == "project"

    @property
    def only_project(self) -> str | None:
        """That of a wedge's task or of a project key."""
        if self.authority:
            return self.authority.run.caveats.project
        return (self.token.project or None) if self.token else None

    def answers_for(self, actor: object) -> bool:
        """Whether that is the caller, or one of the caller's agents."""
        return isinstance(actor, str) and self.directory.person_behind(actor) == self.person.id

    @property
    def is_anonymous(self) -> bool:
        return self.person is ANONYMOUS

    def rank(self, project_id: str | None) -> Rank:
        if (rank := self._ranks.get(project_id)) is None:
            rank = self._ranks[project_id] = self._find_rank(project_id)
        return rank

    @cached_property
    def _ranks(self) -> dict[str | None, Rank]:
        return {}

    def _find_rank(self, project_id: str | None) -> Rank:
        if self.is_anonymous:
            return Rank.NOBODY
        if self.only_project not in (None, project_id):
            return Rank.MEMBER
        if self.person.role == "owner":
            return Rank.OWNER
        if project_id is None:
            return Rank.MEMBER
        if self.person is CI:
            # A job's directory holds its own repository alone, and a runner's own token no right.
            repo = self.directory.repos.find(self.token.repo) if self.token else None
            return Rank.WRITER if repo and repo.project_id == project_id else Rank.MEMBER
        role = self.directory.projects[project_id].members.get(self.person.id)
        return Rank[role.upper()] if role else Rank.MEMBER

    def sees(self, resource: Protected) -> bool:
        return self.rank(resource.project_id) >= Rank.READER

    def may(self, capability: Capability, resource: Protected) -> bool:
        return self._token_allows(capability) and self.rank(resource.project_id) >= capability.rank

    def require(self, capability: Capability, resource: Protected) -> None:
        if self.authority and not self.authority.allows(capability):
            raise Forbidden(f"This run does not carry {capability.name}")
        if self.is_project_key and not self._token_allows(capability):
            raise Forbidden(f"This project key does not carry {capability.name}")
        if not self._token_allows(capability):
            advice = "see the job's `permissions`" if self.person is CI else remedy(capability)
            raise Forbidden(f"This token does not carry {capability.name}: {advice}")
        self.require_rank(capability.rank, resource, "do this")

    def require_rank(self, rank: Rank, resource: Protected, deed: str) -> None:
        if self.rank(resource.project_id) < rank:
            raise Forbidden(f"You need the {rank.name.lower()} role to {deed}")

    def as_person(self, person: Person) -> "Access":
        """What someone else could see and do."""
        return Access(self.organisation, self.directory, person)

    def people_who_see(self, *resources: Protected) -> list[Person]:
        """The active ones who see any of these, by name."""
        active = (person for person in self.directory.people if person.active)
        seeing = (person for person in active if any(map(self.as_person(person).sees, resources)))
        return sorted(seeing, key=lambda person: person.name.lower())

    def with_directory(self, directory: Directory) -> "Access":
        """A run or a job that is kept to one repository gets a directory that holds no other."""
        only = self.authority.run.caveats.repo if self.authority else self.token and self.token.repo
        if only:
            repo = directory.repos.find(only)
            repos = RepoRegister().put(repo) if repo else RepoRegister()
            directory = replace(directory, repos=repos)
        return replace(self, directory=directory)

    def _token_allows(self, capability: Capability) -> bool:
        if self.authority and not self.authority.allows(capability):
            return False
        return self.token is None or self.token.allows(capability)

    def visible_projects(self) -> list[Project]:
        return [project for project in self.directory.projects if self.sees(project)]

    @cached_property
    def members_repos(self) -> list[Repo]:
        """Those of the caller's projects."""
        projects = {project.id for project in self.visible_projects()}
        return [repo for repo in self.directory.repos if repo.project_id in projects]

    @cached_property
    def repos_with_open_code(self) -> list[Repo]:
        """With the public ones."""
        projects = {project.id for project in self.visible_projects()}
        repos = self.directory.repos
        return [
            each for each in repos if each.project_id in projects or each.visibility == "public"
        ]

    def find_project(self, locator: str) -> Project:
        name = self.organisation.unref("project/project", locator)
        project = self.directory.projects.find(name)
        if project is None or not self.sees(project):
            raise NotFound(f"Project {locator} was not found")
        return project

    def find_repo(self, locator: str) -> Repo:
        repo = self.directory.repo_named(self.organisation.unref("git/repo", locator))
        if repo is None or not (self.sees(repo) or repo.visibility == "public"):
            raise NotFound(f"Repository {locator} was not found")
        return repo

    def find_members_repo(self, locator: str) -> Repo:
        """For what only its project's members see, even if its code is public."""
        repo = self.find_repo(locator)
        if not self.sees(repo):
            raise NotFound(f"Only the members of its project see this part of {repo.name}")
        return repo

    def find_person(self, locator: str) -> Person:
        person = self.directory.people.find(self.organisation.unref("identity/user", locator))
        if person is None:
            raise NotFound(f"User {locator} was not found")
        return person


class NamesProject(Protocol):
    @property
    def project(self) -> str: ...


class MayNameProject(Protocol):
    @property
    def project(self) -> str | None: ...


class NamesRepo(Protocol):
    @property
    def repo(self) -> str: ...


class MayNameRepo(MayNameProject, Protocol):
    @property
    def repo(self) -> str | None: ...


def the_organisation(access: Access, _: object) -> Organisation:
    return access.organisation


def the_project(access: Access, request: NamesProject) -> Project:
    return access.find_project(request.project)


def the_repo(access: Access, request: NamesRepo) -> Repo:
    return access.find_repo(request.repo)


def the_members_repo(access: Access, request: NamesRepo) -> Repo:
    return access.find_members_repo(request.repo)


@dataclass(frozen=True)
class Projects:
    """What a list may draw on. It holds only projects that the caller can read."""

    ids: frozenset[str]
    project_id: None = None


def the_visible_projects(access: Access, request: MayNameProject) -> Projects:
    named = request.project
    projects = [access.find_project(named)] if named else access.visible_projects()
    return Projects(frozenset(project.id for project in projects))


@dataclass(frozen=True)
class Repos:
    """What a list may draw on. It holds only repositories whose project the caller can read."""

    ids: list[str]
    project_id: None = None


def the_members_repos(access: Access, request: MayNameRepo) -> Repos:
    if request.repo:
        return Repos([access.find_members_repo(request.repo).id])
    projects = the_visible_projects(access, request).ids
    return Repos([repo.id for repo in access.members_repos if repo.project_id in projects])
