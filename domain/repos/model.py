"""The register of repositories. What is inside one belongs to `domain.git`."""

import dataclasses
from datetime import datetime
from fnmatch import fnmatchcase
from functools import reduce
from typing import Literal, Self

import msgspec
from msgspec.structs import replace
from rpds import HashTrieMap

from domain.errors import Conflict, TooLarge
from domain.events import Event, Record, StreamKind
from domain.git.names import BRANCHES
from domain.register import Register
from domain.sealed import Sealed

REPO_TEXT = "repository-text"
QUEUE_MINUTES = 60
MAX_MADE_BY_A_PERSON = 10_000
MAX_FORMER_NAMES = 100

Visibility = Literal["private", "public"]
Pushers = Literal["writers", "maintainers", "nobody"]


class Rule(msgspec.Struct, frozen=True):
    """Protects the branches that match its pattern, or any refs if that starts with `refs/`."""

    pattern: str
    push: Pushers = "writers"
    allow_force_push: bool = False
    allow_delete: bool = False
    pull_request: bool = False
    approvals: int = 0
    code_owners: bool = False
    resolved_threads: bool = False
    checks: tuple[str, ...] = ()
    merge_queue: bool = False
    queue_minutes: int = QUEUE_MINUTES

    @property
    def needs_pull_request(self) -> bool:
        """A requirement that a push could go around would be none."""
        reviews = (self.approvals, self.code_owners, self.resolved_threads)
        return any((self.pull_request, *reviews, self.checks, self.merge_queue))

    def covers(self, ref: str) -> bool:
        prefix = "" if self.pattern.startswith("refs/") else BRANCHES
        return fnmatchcase(ref, prefix + self.pattern)


class Repo(msgspec.Struct, frozen=True):
    id: str
    project_id: str
    name: str
    created_at: datetime
    description: Sealed | None = None
    visibility: Visibility = "private"
    archived: bool = False
    # In lower case. Each leads here until another repository takes it.
    former_names: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()
    creator: str = ""

    @property
    def handle(self) -> str:
        return self.name

    def keeps(self, ref: str, default_ref: str | None) -> bool:
        """Whether the ref cannot be deleted."""
        return ref == default_ref or any(r.covers(ref) and not r.allow_delete for r in self.rules)


@dataclasses.dataclass(frozen=True)
class RepoRegister(Register[Repo]):
    _id_by_former_name: "HashTrieMap[str, str]" = dataclasses.field(default_factory=HashTrieMap)

    def formerly_named(self, name: str) -> Repo | None:
        identity = self._id_by_former_name.get(name.lower())
        return self[identity] if identity else None

    def put(self, member: Repo) -> Self:
        repos = super().put(member)
        former = repos._id_by_former_name.update(dict.fromkeys(member.former_names, member.id))
        return dataclasses.replace(repos, _id_by_former_name=former)

    def without(self, identity: str) -> Self:
        repo = self._by_id.get(identity)
        former = reduce(
            HashTrieMap.discard, repo.former_names if repo else (), self._id_by_former_name
        )
        return dataclasses.replace(super().without(identity), _id_by_former_name=former)


class RepoCreated(Event, frozen=True, tag="git.repo.created"):
    id: str
    project: str
    name: str


class RepoRenamed(Event, frozen=True, tag="git.repo.renamed"):
    id: str
    name: str


class RepoDescribed(Event, frozen=True, tag="git.repo.described"):
    id: str
    description: Sealed | None


class VisibilitySet(Event, frozen=True, tag="git.repo.visibility_set"):
    id: str
    visibility: Visibility


class ArchivedSet(Event, frozen=True, tag="git.repo.archived_set"):
    id: str
    archived: bool


class RuleSet(Event, frozen=True, tag="git.repo.rule_set"):
    id: str
    rule: Rule


class RuleRemoved(Event, frozen=True, tag="git.repo.rule_removed"):
    id: str
    pattern: str


class RepoDeleted(Event, frozen=True, tag="git.repo.deleted"):
    id: str


RepoChange = RepoDescribed | VisibilitySet | ArchivedSet | RuleSet | RuleRemoved
RepoEvent = RepoCreated | RepoRenamed | RepoDeleted | RepoChange


def evolve(repos: RepoRegister, event: RepoEvent, record: Record) -> RepoRegister:
    match event:
        case RepoCreated(identity, project, name):
            repo = Repo(identity, project, name, record.at, creator=record.person)
            return _freeing(repos, name).put(repo)
        case RepoRenamed(identity, name):
            repos = _freeing(repos, name)
            repo = repos[identity]
            former = tuple(dict.fromkeys((*repo.former_names, repo.name.lower())))
            return repos.put(replace(repo, name=name, former_names=former))
        case RepoDeleted(identity):
            return repos.without(identity)
        case _:
            return repos.put(_changed(repos[event.id], event))


def _changed(repo: Repo, event: RepoChange) -> Repo:
    match event:
        case RepoDescribed(_, description):
            return replace(repo, description=description)
        case VisibilitySet(_, visibility):
            return replace(repo, visibility=visibility)
        case ArchivedSet(_, archived):
            return replace(repo, archived=archived)
        case RuleSet(_, rule):
            return replace(repo, rules=(*_rules_but(repo, rule.pattern), rule))
        case RuleRemoved(_, pattern):
            return replace(repo, rules=_rules_but(repo, pattern))


def _rules_but(repo: Repo, pattern: str) -> tuple[Rule, ...]:
    return tuple(rule for rule in repo.rules if rule.pattern != pattern)


def _freeing(repos: RepoRegister, name: str) -> RepoRegister:
    holder = repos.formerly_named(name)
    if holder is None:
        return repos
    kept = tuple(former for former in holder.former_names if former != name.lower())
    return repos.put(replace(holder, former_names=kept))


REPOS = StreamKind("repos", RepoEvent, RepoRegister(), evolve, guards_access=True)


def create_repo(
    repos: RepoRegister, identity: str, project: str, name: str, creator: str
) -> RepoCreated:
    _require_free(repos, name, identity, project)
    if sum(repo.creator == creator for repo in repos) >= MAX_MADE_BY_A_PERSON:
        raise TooLarge(
            f"You may make at most {MAX_MADE_BY_A_PERSON:,} repositories; delete one first"
        )
    return RepoCreated(identity, project, name)


def rename_repo(repos: RepoRegister, repo: Repo, name: str) -> list[RepoEvent]:
    _require_free(repos, name, repo.id, repo.project_id)
    if name == repo.name:
        return []
    if len(repo.former_names) >= MAX_FORMER_NAMES and name.lower() not in repo.former_names:
        raise TooLarge(
            f"A repository may have at most {MAX_FORMER_NAMES} former names; go back to one of them"
        )
    return [RepoRenamed(repo.id, name)]


def _require_free(repos: RepoRegister, name: str, identity: str, project: str) -> None:
    holder, former_holder = repos.find(name), repos.formerly_named(name)
    # Clones still push to a former name, so it must not come to lead into another project.
    if (holder and holder.id != identity) or (
        former_holder and former_holder.project_id != project
    ):
        raise Conflict(f"The name {name} is taken")


def require_unarchived(repo: Repo) -> None:
    if repo.archived:
        raise Conflict(f"{repo.name} is archived, and so read-only")
