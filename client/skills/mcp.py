"""The skill tools over stdio, for the signed-in person."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

from client.api import ApiError, Client
from client.mcp_server import serve_on_stdio
from client.skills import spool
from client.skills.directory import changes_a_file, sync
from domain.errors import NotFound
from domain.skills import operations
from domain.tools.arguments import parse_arguments, view_of
from domain.tools.catalogue import TOOLS, Declared
from domain.tools.operations import Called, ToolView
from domain.tools.results import shape

INSTRUCTIONS = (
    "These tools grow this person's skills from practice. Call record_observation when you have "
    "carried out a procedure that is worth repeating, with your session as its source. Mark a "
    "skill as used when you follow it, and correct it at once when it is wrong. Now and then, go "
    "through list_pending_review."
)


class _SkillTools:
    def __init__(self, client: Client, destination: str) -> None:
        self._client, self._destination = client, destination
        self._declared = {
            name: each for name, each in TOOLS.items() if each.operation in operations.TOOLS
        }
        # The client has one connection.
        self._turn = asyncio.Lock()

    async def tools(self) -> list[ToolView]:
        return [view_of(declared) for declared in self._declared.values()]

    async def call(self, name: str, arguments: Mapping[str, Any]) -> Called:
        if name not in self._declared:
            raise NotFound(f"There is no tool {name[:80]}")
        async with self._turn:
            return await asyncio.to_thread(self._call, self._declared[name], arguments)

    def _call(self, declared: Declared, arguments: Mapping[str, Any]) -> Called:
        parsed = parse_arguments(None, declared, arguments)
        if declared.operation is operations.LIST_REVIEWS:
            # A full queue refuses more, and must still be listed.
            with suppress(ApiError):
                spool.deliver(self._client, self._destination)
        output = self._client.call(declared.operation, parsed.request, parsed.idempotency_key)
        result = shape(declared.tool, output).result
        if changes_a_file(output):
            try:
                result["files"] = msgspec.to_builtins(sync(self._client))
            except (ApiError, OSError) as error:
                result["files"] = f"It is recorded, but its file was not written: {error}"
        return Called("done", result)


def serve_skill_tools(client: Client, destination: str) -> None:
    serve_on_stdio(_SkillTools(client, destination), INSTRUCTIONS, on_exit=lambda: None)
