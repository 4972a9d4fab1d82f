"""`myelin mcp serve`: one run of an agent, for as long as an MCP client stays connected."""

import asyncio
import os
import sys
import threading
from collections.abc import Mapping
from typing import Any

from client.api import ApiError, Client
from client.mcp_server import AGENT_INSTRUCTIONS, serve_on_stdio
from domain.agents.run_operations import FINISH_RUN, RENEW_RUN, START_RUN, NameRun, StartRun
from domain.inputs import parse_input
from domain.operations import Operation, Output, Request
from domain.threads.workspace_operations import MAX_COMMAND_SECONDS
from domain.tools.operations import CALL_TOOL, LIST_TOOLS, Called, CallTool, EveryTool, ToolView


class AgentRun:
    """The person's token only begins, renews and ends the run. Calls carry the run's own."""

    def __init__(self, person: Client, request: StartRun) -> None:
        self._person = person
        self._persons_turn = threading.Lock()
        self._connections = threading.local()
        started = person.call(START_RUN, request)
        self._run, self._token = NameRun(started.id), started.token

    async def tools(self) -> list[ToolView]:
        return (await asyncio.to_thread(self._send, LIST_TOOLS, EveryTool())).items

    async def call(self, name: str, arguments: Mapping[str, Any]) -> Called:
        # The client repeats a request whose answer was lost, so it needs a key.
        fields = {"tool": name, "arguments": dict(arguments), "key": os.urandom(8).hex()}
        return await asyncio.to_thread(self._send, CALL_TOOL, parse_input(CallTool, fields))

    def finish(self) -> None:
        try:
            with self._persons_turn:
                self._person.call(FINISH_RUN, self._run)
        except ApiError as error:
            print(f"myelin: the run could not be closed: {error}", file=sys.stderr)

    def _send(self, operation: Operation[Request, Any, Output], request: Request) -> Output:
        try:
            return self._client().call(operation, request)
        except ApiError as error:
            if error.status != 401:
                raise
        # Its minute is up. If the run itself has ended, this is refused with the reason.
        with self._persons_turn:
            self._token = self._person.call(RENEW_RUN, self._run).token
        return self._client().call(operation, request)

    def _client(self) -> Client:
        if not hasattr(self._connections, "client"):
            self._connections.client = Client(self._person.edge, "")
            # A workspace is opened before a command, and saved after it.
            self._connections.client.be_patient(2 * MAX_COMMAND_SECONDS)
        client: Client = self._connections.client
        client.token = self._token
        return client


def serve_as_agent(person: Client, request: StartRun) -> None:
    run = AgentRun(person, request)
    serve_on_stdio(run, AGENT_INSTRUCTIONS, run.finish)
