"""The one declaration from which an operation's route, schema, client call and verb derive."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

import msgspec

from domain.access import Access, Protected
from domain.inputs import Input
from domain.roles import Capability
from domain.tools.declaration import Tool

Request = TypeVar("Request", bound=Input)
Resource = TypeVar("Resource", bound=Protected)
Output = TypeVar("Output")
Item = TypeVar("Item")

API_ROOT = "/api/v1"


@dataclass(frozen=True)
class Route:
    """Path parameters are input fields; the rest go in the query of a GET, else in the body."""

    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
    path: str
    status: int = 200
    # The largest body, where the usual limit is too small.
    max_bytes: int | None = None

    @property
    def parameters(self) -> list[str]:
        return re.findall(r"\{(\w+)\}", self.path)


@dataclass(frozen=True, kw_only=True, eq=False)
class Operation(Generic[Request, Resource, Output]):
    name: str
    help: str
    input: type[Request]
    output: type[Output]
    capability: Capability
    # Finds what the request is about, or raises NotFound if the caller may not see it.
    resource: Callable[[Access, Request], Resource]
    # Most specific first. With none, only a hand-written adapter reaches the operation.
    routes: tuple[Route, ...] = ()
    cli: str | None = None
    positionals: tuple[str, ...] = ()
    # Only if agents may call it.
    tool: Tool | None = None

    @property
    def tool_name(self) -> str | None:
        return (self.tool.name or self.name) if self.tool else None


@dataclass(frozen=True, kw_only=True, eq=False)
class Command(Operation[Request, Resource, Output]):
    # The erasure scope of the personal text in its input, if it has any.
    seals: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Query(Operation[Request, Resource, Output]):
    pass


def authorize(
    access: Access, operation: Operation[Request, Resource, Output], request: Request
) -> Resource:
    """The only way in which a handler comes by its protected resource."""
    if access.authority:
        access.authority.admit(operation.tool_name, operation.capability)
    resource = operation.resource(access, request)
    access.require(operation.capability, resource)
    return resource


class Page(msgspec.Struct, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = None


def page_by_name(
    items: Iterable[Item], name: Callable[[Item], str], cursor: str | None, limit: int
) -> tuple[list[Item], str | None]:
    """One page of a collection in memory, in the order of its unique names."""
    remaining = sorted((item for item in items if name(item) > (cursor or "")), key=name)
    shown = remaining[:limit]
    return shown, name(shown[-1]) if len(remaining) > limit else None
