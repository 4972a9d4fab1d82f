"""How a feature attaches its code to the operations that `domain` declares."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

import msgspec

from commands.session import Session
from commands.transaction import Transaction
from domain.events import StreamKind
from domain.operations import Command, Output, Query, Request, Resource
from domain.repos.model import Repo

Outcome = TypeVar("Outcome")
Prepared = TypeVar("Prepared")

Answer = Callable[[Session, Resource, Request], Awaitable[Output]]
Decide = Callable[[Transaction, Resource, Prepared], Awaitable[Outcome]]
Present = Callable[[Session, Outcome], Awaitable[Output]]


@dataclass(frozen=True)
class CommandHandler:
    decide: Decide[Any, Any, Any]
    present: Present[Any, Any]
    prepare: Answer[Any, Any, Any] | None = None
    turn: Callable[[Any], str] | None = None
    keep: Callable[[Any], Any] | None = None

    def encode_outcome(self, outcome: object) -> str:
        return msgspec.json.encode(self.keep(outcome) if self.keep else outcome).decode()

    @cached_property
    def outcome_decoder(self) -> msgspec.json.Decoder[Any]:
        return msgspec.json.Decoder(get_type_hints(self.decide)["return"])


QUERY_HANDLERS: dict[Query[Any, Any, Any], Answer[Any, Any, Any]] = {}
COMMAND_HANDLERS: dict[Command[Any, Any, Any], CommandHandler] = {}
# By the function that finds a command's resource: the kind and id of that resource's own stream.
# The writer reads a batch's in one round trip.
OWN_STREAMS: dict[Callable[..., Any], Callable[[Any], tuple[StreamKind[Any], str]]] = {}


def answers(
    query: Query[Request, Resource, Output],
) -> Callable[[Answer[Resource, Request, Output]], Answer[Resource, Request, Output]]:
    def register(answer: Answer[Resource, Request, Output]) -> Answer[Resource, Request, Output]:
        QUERY_HANDLERS[query] = answer
        return answer

    return register


def decides(
    command: Command[Request, Resource, Output],
    present: Present[Outcome, Output],
    keep: Callable[[Outcome], Outcome] | None = None,
) -> Callable[[Decide[Resource, Request, Outcome]], Decide[Resource, Request, Outcome]]:
    """The handler runs in the writer loop, so it must be quick, and it may run more than once.

    What it returns is kept in the receipt, with any personal text still sealed. Like an event,
    that may only gain fields with defaults. `present` turns it into the response, the first time
    and at every replay. `keep` takes out of the receipt what a replay does not use.
    """

    def register(decide: Decide[Resource, Request, Outcome]) -> Decide[Resource, Request, Outcome]:
        COMMAND_HANDLERS[command] = CommandHandler(decide, present, keep=keep)
        return decide

    return register


def decides_after(
    command: Command[Request, Resource, Output],
    prepare: Answer[Resource, Request, Prepared],
    present: Present[Outcome, Output],
    turn: Callable[[Resource], str] | None = None,
) -> Callable[[Decide[Resource, Prepared, Outcome]], Decide[Resource, Prepared, Outcome]]:
    """As `decides`, for a command with slow work, which `prepare` does outside the writer loop.

    The handler gets what was prepared in place of the input, and must recheck what that assumed.
    If it raises `Outdated`, the command is prepared again. Commands to which `turn` gives one name
    would only outdate each other, so a process runs them one after another.
    """

    def register(
        decide: Decide[Resource, Prepared, Outcome],
    ) -> Decide[Resource, Prepared, Outcome]:
        COMMAND_HANDLERS[command] = CommandHandler(decide, present, prepare, turn)
        return decide

    return register


def one_per_repo(repo: Repo) -> str:
    return repo.id


async def as_it_is(_: Session, outcome: Outcome) -> Outcome:
    return outcome
