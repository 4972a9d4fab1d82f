"""What a mutating tool's call would do, who would see it, and who could approve it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from commands.session import Session
from domain.access import Protected
from domain.agents.audiences import ANYONE, of_people, of_project
from domain.agents.runs import Audience
from domain.inputs import Input
from domain.operations import Command, Operation, Request, Resource, authorize
from domain.roles import Rank

Facts = Callable[[], Awaitable[dict[str, str]]]


@dataclass(frozen=True, kw_only=True)
class Effect:
    title: str
    # Ids that say where it lands. An approval does not follow a name to somewhere else.
    place: str
    # Who will be able to read the text that it carries.
    audience: Audience
    # Those who could do the same by hand. A person must belong to every one.
    approvers: tuple[Audience, ...]
    # Its page, as a path within the organisation.
    path: str | None = None
    # Why this call needs approval, whatever the run has read.
    reasons: list[str] = field(default_factory=list)
    # Fields to set in the input, so that an approval holds only for things as they are now.
    pins: dict[str, Any] = field(default_factory=dict)
    # For the card, and only asked for if there is to be one. It may refuse a hopeless call.
    facts: Facts | None = None
    # The stream whose changes may withdraw the card. See `withdraw_gates_on`.
    basis: str | None = None
    # The key of what it is part of, if the card must be shredded with that.
    key: str | None = None


Describe = Callable[[Session, Resource, Request], Awaitable[Effect]]

_DESCRIBERS: dict[Operation[Any, Any, Any], Describe[Any, Any]] = {}


def effect_of(
    command: Command[Request, Resource, Any],
) -> Callable[[Describe[Resource, Request]], Describe[Resource, Any]]:
    def register(describe: Describe[Resource, Request]) -> Describe[Resource, Any]:
        _DESCRIBERS[command] = describe
        return describe

    return register


def writers_of(project_id: str) -> Audience:
    return of_project(project_id, Rank.WRITER)


async def describe_effect(
    session: Session, operation: Operation[Any, Any, Any], request: Input
) -> Effect:
    resource: Protected = authorize(session.access, operation, request)
    if describe := _DESCRIBERS.get(operation):
        return await describe(session, resource, request)
    if project_id := resource.project_id:
        rank = min(max(operation.capability.rank, Rank.WRITER), Rank.MAINTAINER)
        audience, approvers = of_project(project_id), of_project(project_id, rank)
    else:
        # Nothing says where it goes, so it may go anywhere.
        audience, approvers = ANYONE, of_people([session.access.person.id])
    return Effect(
        title=operation.help, place=project_id or "", audience=audience, approvers=(approvers,)
    )
