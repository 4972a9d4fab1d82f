"""What MCP adds to a read, for Myelin alone: `python -m benchmarks.tools`.

Each read is made through the JSON API as the person, and then as a tool by the SDK's own client.
"""

import asyncio
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from tests.support.agents import Agent, over_http, over_stdio
from tests.support.people import Organisation, Person
from tests.support.server import Server

CALLS = 300
WARMING = 20
READS: dict[str, tuple[str, dict[str, Any], dict[str, Any]]] = {
    "issues.view": ("/issues/DX-1", {}, {"key": "DX-1"}),
    "issues.list": ("/issues", {"limit": 25}, {}),
    "git.read_file": ("/repos/app/contents", {"path": "a.py"}, {"repo": "app", "path": "a.py"}),
}


async def median_ms(call: Callable[[], Awaitable[object]]) -> float:
    times = []
    for _ in range(WARMING + CALLS):
        started = time.perf_counter()
        await call()
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times[WARMING:])


async def through_api(person: Person, path: str, fields: dict[str, Any]) -> None:
    person.get(path, **fields)


async def through_tool(client: Any, tool: str, arguments: dict[str, Any]) -> None:
    result = await client.call_tool(tool.replace(".", "_"), arguments)
    assert not result.is_error, result


async def compare(server: Server, agent: Agent) -> None:
    for tool, (path, fields, arguments) in READS.items():
        direct = await median_ms(partial(through_api, agent.human, path, fields))
        transports = {
            "stdio": partial(over_stdio, agent),
            "HTTP": lambda: over_http(server, agent.run().token),
            "HTTP, older protocol": lambda: over_http(server, agent.run().token, "legacy"),
        }
        for name, connect in transports.items():
            async with connect() as client:
                taken = await median_ms(partial(through_tool, client, tool, arguments))
            print(f"{tool} over {name}: {taken:.1f} ms, {taken - direct:+.1f} ms beside the API")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory(dir="/var/tmp") as scratch,
        Server(Path(scratch) / "myelin") as running,
    ):
        human = Organisation(running).add("ana", "writer")
        for number in range(100):
            human.post("/projects/DX/issues", title=f"Issue {number}", body="Some words. " * 40)
        human.post("/projects/DX/repos", name="app")
        human.call("PUT", "/repos/app/contents", path="a.py", text=Path(__file__).read_text())
        asyncio.run(compare(running, Agent(human, *READS)))
