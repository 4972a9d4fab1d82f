"""Where a search looks, from its fields and from the filters typed into its query."""

from dataclasses import dataclass
from typing import get_args

from msgspec.structs import asdict

from commands.knowledge.presenting import shelf_of
from commands.session import Session
from domain.access import Access
from domain.errors import Invalid
from domain.inputs import parse_input
from domain.repos.model import Repo
from domain.search.operations import Search, SearchType
from domain.search.query import Asked, parse_query


@dataclass(frozen=True)
class Scope:
    asked: Asked
    type: str | None
    project_id: str | None
    author: str | None
    repo: Repo | None
    path: str | None
    expression: str | None

    @property
    def is_for_code_alone(self) -> bool:
        return bool(self.type == "code" or self.path or self.expression)

    @property
    def includes_code(self) -> bool:
        """A file has no one author."""
        return self.type in (None, "code") and not self.author


def scope_of(access: Access, request: Search) -> Scope:
    asked = Asked(request.query, {}) if request.regex else parse_query(request.query)
    filters = {
        name: value.lower() if name == "type" else value for name, value in asked.filters.items()
    }
    if "type" in filters and filters["type"] not in get_args(SearchType):
        raise Invalid(
            f"type: must be one of {', '.join(get_args(SearchType))}. "
            f'To search for those very words, put them in quotes: "type:{filters["type"]}"'
        )
    request = parse_input(Search, asdict(request) | filters)
    author = request.author and request.author.removeprefix("@")
    scope = Scope(
        asked=asked,
        type=request.type,
        project_id=access.find_project(request.project).id if request.project else None,
        author=author and (access.person if author == "me" else access.find_person(author)).id,
        repo=access.find_repo(request.repo) if request.repo else None,
        path=request.path,
        expression=asked.text if request.regex else asked.expression,
    )
    if scope.is_for_code_alone and not scope.includes_code:
        raise Invalid("Paths and regular expressions are for code, and code has no author")
    if not (asked.text or scope.path):
        raise Invalid("Give some words to search for, beside the filters")
    return scope


async def containers_of(session: Session, scope: Scope) -> list[str] | None:
    """What a document's id starts with."""
    if scope.repo:
        return [scope.repo.id]
    if scope.project_id is None:
        return None
    directory, project = session.access.directory, scope.project_id
    containers = [project]
    if scope.type in (None, "pr"):
        containers += (repo.id for repo in directory.repos if repo.project_id == project)
    if scope.type in (None, "chat"):
        containers += (room.id for room in directory.rooms.held_by(project))
    if scope.type in (None, "page"):
        containers += await session.snapshot.read(shelf_of(session, project).ids)
    return containers
