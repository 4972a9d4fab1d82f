"""Times the catalogue's sample requests through the API, MCP and the CLI, and the pages."""

import html
import re
import statistics
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from benchmarks.git import milliseconds
from domain.operations import Command, Query
from tests.catalogue.furnished import ROUTED, Furnished, send
from tests.support.agents import Agent, over_http
from tests.support.server import run_async

READS, WRITES, PROCESSES = 20, 3, 3
# What takes longer is timed once.
LONG_MS = 3000
LONGEST_SECONDS = 600
QUERIES = [name for name, operation in ROUTED.items() if isinstance(operation, Query)]
# These end the owner's agents and erase the owner's messages.
_LAST = ("privacy.erase", "privacy.erase_agent_data")
_BULK = re.compile("/-/archive/|/export")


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


def api_writes(org: Furnished) -> Times:
    timed = {}
    commands = [name for name, operation in ROUTED.items() if isinstance(operation, Command)]
    for name in sorted(commands, key=lambda name: (name in _LAST, name)):
        times = [milliseconds(_request(org, name))]
        if times[0] < LONG_MS and name not in (*_LAST, "audit.replay"):
            times += [milliseconds(_request(org, name)) for _ in range(WRITES - 1)]
        timed[name] = Time(times[0], statistics.median(times))
    return timed


def mcp_reads(org: Furnished) -> Times:
    tools = {name: ROUTED[name] for name in QUERIES if ROUTED[name].tool}
    agent = Agent(org.owner, *(operation.tool_name for operation in tools.values()))

    async def time_tool(token: str, tool: str, arguments: dict[str, Any]) -> Time:
        times = []
        async with over_http(org.owner.server, token) as client:
            for _ in range(READS + 1):
                started = time.perf_counter()
                result = await client.call_tool(tool, arguments)
                times.append((time.perf_counter() - started) * 1000)
                assert not result.is_error, result
        return _of_reads(times)

    timed = {}
    for name, operation in tools.items():
        # A thread admits only its own agent.
        if not name.startswith(("threads.", "workspace.")):
            arguments = {k: v for k, v in org.sample(name).items() if k in operation.tool.fields}
            tool = operation.tool_name.replace(".", "_")
            timed[name] = run_async(time_tool(agent.run().token, tool, arguments))
    return timed


def cli_reads(org: Furnished) -> Times:
    def run(words: list[str]) -> None:
        # A download writes into the working directory.
        with TemporaryDirectory() as directory, chdir(directory):
            done = org.owner.myelin(*words)
        assert done.returncode == 0, (words, done.stderr)

    timed = {}
    for name in QUERIES:
        if (operation := ROUTED[name]).cli:
            fields = org.sample(name)
            words = operation.cli.split()
            words += [str(fields.pop(each)) for each in operation.positionals if each in fields]
            words += [f"--{field.replace('_', '-')}={value}" for field, value in fields.items()]
            times = [milliseconds(run, words)]
            if times[0] < LONG_MS:
                times += [milliseconds(run, words) for _ in range(PROCESSES - 1)]
            timed[operation.cli] = Time(times[0], statistics.median(times))
    return timed


def pages(org: Furnished) -> Times:
    """One of each shape that links lead to from the first page, without scripts or styles."""
    home, http = f"/{org.owner.org_name}", org.owner.http
    waiting, timed = [f"{home}/repos/{org.repo}", f"{home}/chat/{org.room}", home], {}
    while waiting:
        address = waiting.pop(0)
        if (shape := _shape_of(address.removeprefix(home))) in timed:
            continue
        started = time.perf_counter()
        page = http.get(address, follow_redirects=True)
        first = (time.perf_counter() - started) * 1000
        if page.is_success and "text/html" in page.headers["content-type"]:
            timed[shape] = Time(first, _repeated(partial(http.get, page.url)).usual)
            links = re.findall(rf'href="({home}/[^"#]*)', page.text)
            waiting += [link for link in map(html.unescape, links) if not _BULK.search(link)]
    return timed


def _shape_of(address: str) -> str:
    """Every name that the samples make has a digit in it."""
    path = re.sub(r"^/repos/(?!new$|import$).+?(?=/-/|$)", "/repos/*", urlsplit(address).path)
    path = re.sub(r"(/-/(?:files|raw|blame|edit|new|delete|commits|compare))/.+", r"\1/*", path)
    return re.sub(r"/[^/]*\d[^/]*", "/*", path) or "/"


# Writes come last, since they end with erasures.
ALL = {
    "API reads, p95": api_reads,
    "MCP reads, p95": mcp_reads,
    "Pages, p95": pages,
    "CLI reads, whole process": cli_reads,
    "API writes, median": api_writes,
}
