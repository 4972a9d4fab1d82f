"""The SDK's HTTP transport, serving the tools of whichever run a request was signed in as."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from litestar.types import ASGIApp
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from client.mcp_server import AGENT_INSTRUCTIONS, Context, Toolbox, build_server
from commands.session import Session
from commands.tools.calling import call_tool
from domain.tools.operations import LIST_TOOLS, Called, EveryTool, ToolView
from edge.failures import as_refusal
from store.background import in_background

_TOOLBOX = "myelin.toolbox"


@dataclass(frozen=True)
class _RunsTools:
    session: Session

    async def tools(self) -> list[ToolView]:
        return (await self.session.core.query(self.session, LIST_TOOLS, EveryTool())).items

    async def call(self, name: str, arguments: Mapping[str, Any]) -> Called:
        try:
            return await call_tool(self.session, name, arguments)
        except Exception as error:
            raise as_refusal(error) from None


def _toolbox_for(context: Context) -> Toolbox:
    assert context.request is not None
    toolbox: Toolbox = context.request.scope[_TOOLBOX]
    return toolbox


class _Transport:
    def __init__(self) -> None:
        server = build_server(_toolbox_for, AGENT_INSTRUCTIONS)
        self.manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
        self.is_running = asyncio.Event()
        self._task = in_background(self._run())

    async def _run(self) -> None:
        async with self.manager.run():
            self.is_running.set()
            await asyncio.Event().wait()


_the_transport = cache(_Transport)


async def serving(session: Session) -> ASGIApp:
    transport = _the_transport()
    await transport.is_running.wait()

    async def handle(scope: Any, receive: Any, send: Any) -> None:
        await transport.manager.handle_request(
            scope | {_TOOLBOX: _RunsTools(session)}, receive, send
        )

    return handle
