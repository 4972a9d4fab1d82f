"""The tools of a hosted run: its agent's, and any that only its kind of work has."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from commands.session import Session
from commands.tools.calling import call_tool
from domain.errors import RateLimited, Refusal, Unauthenticated, Unavailable
from domain.hosted.model import Hosted
from domain.hosted.moves import MakeCall
from domain.hosted.prompts import ToolSpec, without_credentials
from domain.hosted.transcript import Returned
from domain.tools.operations import LIST_TOOLS, Called, EveryTool

# The runtime chooses each call's key. One from the model could make a resumed call happen twice.
_KEY = "idempotency_key"


class Waiting(NamedTuple):
    gate: str


@dataclass(frozen=True)
class ExtraTool:
    """A tool that needs the runner. A module of `runners` declares it, and it is found there."""

    # The kind of work whose runs have it.
    kind: str
    spec: ToolSpec
    # Given the run's session, the arguments and a key. A crash repeats it, under the same key.
    call: Callable[[Session, Hosted, dict[str, Any], str], Awaitable[Called]]


class Toolbox:
    def __init__(self, extras: Iterable[ExtraTool] = ()) -> None:
        self._extras = {(extra.kind, extra.spec.name): extra for extra in extras}

    async def specs(self, session: Session, hosted: Hosted) -> list[ToolSpec]:
        listed = await session.core.query(session, LIST_TOOLS, EveryTool())
        own = [
            ToolSpec(tool.mcp_name, tool.description, _without_key(tool.input_schema))
            for tool in listed.items
        ]
        return own + [each.spec for each in self._extras.values() if each.kind == hosted.begun.kind]

    async def call(self, session: Session, hosted: Hosted, move: MakeCall) -> Returned | Waiting:
        """A refusal is the model's to deal with, unless it is one that ends or delays the run."""
        name, arguments = move.call.tool, move.call.parsed()
        if arguments is None:
            return Returned("The arguments must be one JSON object", is_error=True)
        arguments.pop(_KEY, None)
        try:
            if extra := self._extras.get((hosted.begun.kind, name)):
                called = await extra.call(session, hosted, arguments, move.key)
            else:
                called = await call_tool(session, name, arguments, move.key)
        except (Unauthenticated, Unavailable, RateLimited):
            raise
        except Refusal as refusal:
            return Returned(without_credentials(str(refusal)), is_error=True)
        if called.status == "done":
            return Returned(msgspec.json.encode(without_credentials(called.result)).decode())
        if called.status == "pending" and called.gate:
            return Waiting(called.gate.removeprefix("gate:"))
        words = without_credentials(called.message)
        return Returned(words, is_error=True, is_withdrawn=called.status == "withdrawn")


def _without_key(schema: dict[str, Any]) -> dict[str, Any]:
    kept = {name: each for name, each in schema["properties"].items() if name != _KEY}
    return schema | {"properties": kept}
