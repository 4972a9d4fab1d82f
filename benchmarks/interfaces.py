"""Times the catalogue's sample requests through the API, MCP and the CLI, and the pages."""

import html
import json
import re
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from benchmarks.git import milliseconds
from domain.operations import Operation, Query
from tests.catalogue.furnished import ROUTED, Furnished, send
from tests.support.agents import Agent, over_http
from tests.support.server import run_async

READS, WRITES = 20, 3
# What takes longer is timed once.
LONG_MS = 3000
LONGEST_SECONDS = 600
QUERIES = [name for name, operation in ROUTED.items() if isinstance(operation, Query)]
# The last two erase the owner's messages and end the owner's agents.
_ONCE = ("audit.replay", "privacy.erase", "privacy.erase_agent_data")
COMMANDS = sorted(ROUTED.keys() - {*QUERIES, *_ONCE})
# It copies the whole repository, and fills the workspace that later samples use.
_BULKY = ("workspace.checkout",)
_BULK = re.compile("/-/archive/|/export")


class Untimed(Exception):
    """The call failed. A write's sample is made for the API, and may not suit another interface."""


class Time(NamedTuple):
    first: float
    # The 95th percentile of a read's repeats, and the median of a write's or a process's.
    usual: float


Times = dict[str, Time]


def _of_reads(times: list[float]) -> Time:
    return Time(times[0], statistics.quantiles(times[1:], n=20, method="inclusive")[-1])


def _repeated(read: Callable[[], object]) -> Time:
    first = milliseconds(read)
    if first > LONG_MS:
        return Time(first, first)
    return _of_reads([first, *(milliseconds(read) for _ in range(READS))])


def _request(org: Furnished, name: str) -> Callable[[], None]:
    """With all that it needs made beforehand."""
    fields, caller = org.sample(name), org.caller_of(name)
    caller.http.timeout = LONGEST_SECONDS

    def request() -> None:
        response = send(caller, name, fields)
        assert response.is_success, f"{name}: {response.text}"

    return request


def api_reads(org: Furnished) -> Times:
    return {name: _repeated(_request(org, name)) for name in QUERIES}


def _of_writes(next_time: Callable[[], float], repeats: int = WRITES) -> Time:
    times = [next_time()]
    if times[0] < LONG_MS:
        times += [next_time() for _ in range(repeats - 1)]
    return Time(times[0], statistics.median(times))


def api_writes(org: Furnished) -> Times:
    def time_one(name: str) -> float:
        return milliseconds(_request(org, name))

    timed = {name: _of_writes(partial(time_one, name)) for name in COMMANDS}
    return timed | {name: _of_writes(partial(time_one, name), 1) for name in _ONCE}


def mcp_calls(names: list[str], org: Furnished) -> Times:
    """A write that waits at a gate is timed until it has its card."""
    # A thread admits only its own agent.
    tools = [n for n in names if ROUTED[n].tool and not n.startswith(("threads.", "workspace."))]
    agent = Agent(org.owner, *(ROUTED[name].tool_name for name in tools))

    async def time_tool(name: str, token: str, sample: dict[str, Any], count: int) -> list[float]:
        operation, times = ROUTED[name], []
        arguments = {k: v for k, v in sample.items() if k in operation.tool.fields}
        async with over_http(org.owner.server, token) as client:
            for _ in range(count):
                started = time.perf_counter()
                result = await client.call_tool(operation.tool_name.replace(".", "_"), arguments)
                times.append((time.perf_counter() - started) * 1000)
                if result.is_error:
                    raise Untimed(result.content[0].text)
        return times

    def time_calls(name: str, count: int) -> list[float]:
        return run_async(time_tool(name, agent.run().token, org.sample(name), count))

    def time_it(name: str) -> Time:
        if name in QUERIES:
            return _of_reads(time_calls(name, READS + 1))
        return _of_writes(lambda: time_calls(name, 1)[0])

    return _each(tools, time_it)


def cli_calls(names: list[str], org: Furnished) -> Times:
    def time_one(name: str) -> float:
        words = _command_line(ROUTED[name], org.sample(name))
        # A download writes into the working directory.
        with TemporaryDirectory() as directory, chdir(directory):
            started = time.perf_counter()
            done = org.owner.myelin(*words)
            if done.returncode:
                raise Untimed(done.stderr)
            return (time.perf_counter() - started) * 1000

    verbs = [name for name in names if ROUTED[name].cli]
    return _each(verbs, lambda name: _of_writes(partial(time_one, name), 1))


def _command_line(operation: Operation[Any, Any, Any], fields: dict[str, Any]) -> list[str]:
    def spelled(value: object) -> list[str]:
        values = value if isinstance(value, list) else [value]
        return [each if isinstance(each, str) else json.dumps(each) for each in values]

    words = operation.cli.split()
    for name in operation.positionals:
        words += spelled(fields.pop(name, []))
    for name, value in fields.items():
        option = f"--{name.replace('_', '-')}"
        words += [option] if value is True else [f"{option}={each}" for each in spelled(value)]
    return words


def _each(names: list[str], time_it: Callable[[str], Time]) -> Times:
    timed = {}
    for name in names:
        try:
            timed[name] = time_it(name)
        except Untimed as cause:
            if name in QUERIES:
                raise
            print(f"  not timed: {name}: {str(cause).splitlines()[0]}", file=sys.stderr)
    return timed


def pages(org: Furnished) -> Times:
    """One of each shape that links lead to from the first page, without scripts or styles."""
    home, http = f"/{org.owner.org_name}", org.owner.http
    waiting, timed = [f"{home}/repos/{org.repo}", f"{home}/chat/{org.room}", home], {}

    def visit(address: object) -> None:
        http.get(address).raise_for_status()

    while waiting:
        address = waiting.pop(0)
        if (shape := _shape_of(address.removeprefix(home))) in timed:
            continue
        started = time.perf_counter()
        page = http.get(address, follow_redirects=True)
        first = (time.perf_counter() - started) * 1000
        assert page.is_success, f"{address} answered {page.status_code}"
        if "text/html" in page.headers["content-type"]:
            timed[shape] = Time(first, _repeated(partial(visit, page.url)).usual)
            links = re.findall(rf'href="({home}/[^"#]*)', page.text)
            waiting += [link for link in map(html.unescape, links) if not _BULK.search(link)]
    return timed


def _shape_of(address: str) -> str:
    """Every name that the samples make has a digit in it."""
    path = re.sub(r"^/repos/(?!new$|import$).+?(?=/-/|$)", "/repos/*", urlsplit(address).path)
    path = re.sub(r"(/-/(?:files|raw|blame|edit|new|delete|commits|compare))/.+", r"\1/*", path)
    return re.sub(r"/[^/]*\d[^/]*", "/*", path) or "/"


# The API's writes come last, since they end with erasures.
ALL = {
    "API reads, p95": api_reads,
    "MCP reads, p95": partial(mcp_calls, QUERIES),
    "Pages, p95": pages,
    "CLI reads, whole process": partial(cli_calls, QUERIES),
    "MCP writes, median": partial(mcp_calls, COMMANDS),
    "CLI writes, whole process": partial(cli_calls, [n for n in COMMANDS if n not in _BULKY]),
    "API writes, median": api_writes,
}
