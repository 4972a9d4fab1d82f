"""Times the catalogue's sample requests through the API and as tools over MCP."""

import time
from collections.abc import Callable
from typing import Any

from benchmarks.git import milliseconds
from benchmarks.timing import (
    READS,
    Times,
    Untimed,
    each,
    of_reads,
    of_writes,
    repeated,
)
from domain.catalogue import OPERATIONS
from domain.operations import Query
from tests.catalogue.furnished import ROUTED, Furnished, send
from tests.support.agents import over_http
from tests.support.server import run_async

# These end the owner's messages and agents, or keep a core busy long after they have answered.
LAST = ("privacy.erase", "privacy.erase_agent_data", "audit.replay", "audit.show_replay")
QUERIES = [name for name, one in ROUTED.items() if isinstance(one, Query) and name not in LAST]
COMMANDS = sorted(ROUTED.keys() - {*QUERIES, *LAST})
TOOLS = {operation.name: operation for operation in OPERATIONS if operation.tool}

# A repository that is small at any size.
SMALL_REPO = "ops"


def _request(org: Furnished, name: str) -> Callable[[], None]:
    """With all that it needs made beforehand."""
    fields, caller = org.sample(name), org.caller_of(name)

    def request() -> None:
        response = send(caller, name, fields)
        if not response.is_success:
            raise Untimed(response.text)

    return request


def api_reads(org: Furnished) -> Times:
    return each(QUERIES, lambda name: repeated(_request(org, name)))


def api_writes(org: Furnished) -> Times:
    return each(COMMANDS, lambda name: of_writes(lambda: milliseconds(_request(org, name))))


def api_last(org: Furnished) -> Times:
    # The sample for showing a replay would start another.
    org.adopt("audit.replay", True)
    return each(LAST, lambda name: of_writes(lambda: milliseconds(_request(org, name)), 1))


def _arguments(org: Furnished, name: str) -> dict[str, Any]:
    match name:
        case "git.search_code":
            sample = org.sample("search.query", repo=org.repo)
        case "workspace.checkout":
            # The API checks the large one out, and a workspace has no room for two.
            sample = org.sample(name, repo=SMALL_REPO)
        case _:
            sample = org.sample(name)
    return {field: value for field, value in sample.items() if field in TOOLS[name].tool.fields}


def _mcp_calls(org: Furnished, name: str, count: int) -> list[float]:
    """A write that waits at a gate is timed until it has its card."""
    token, arguments = org.do("runs.start", agent=org.agent)["token"], _arguments(org, name)

    async def call() -> list[float] | Untimed:
        times = []
        async with over_http(org.owner.server, token) as client:
            # Or the client would do so within the first call.
            await client.list_tools()
            for _ in range(count):
                started = time.perf_counter()
                result = await client.call_tool(TOOLS[name].tool_name.replace(".", "_"), arguments)
                times.append((time.perf_counter() - started) * 1000)
                if result.is_error:
                    # The client would wrap it in a group.
                    return Untimed(result.content[0].text)
        return times

    if isinstance(times := run_async(call()), Untimed):
        raise times
    return times


def mcp_reads(org: Furnished) -> Times:
    names = [name for name, operation in TOOLS.items() if isinstance(operation, Query)]
    return each(names, lambda name: of_reads(_mcp_calls(org, name, READS + 1)))


def mcp_writes(org: Furnished) -> Times:
    names = [name for name, operation in TOOLS.items() if not isinstance(operation, Query)]
    return each(names, lambda name: of_writes(lambda: _mcp_calls(org, name, 1)[0]))
