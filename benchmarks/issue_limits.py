"""Times filtered pages through the API with 1,000 issues, and again with 100,000."""

import argparse
import random
import statistics
import sys
import tempfile
import time
from asyncio import TaskGroup
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import msgspec
import uvloop

from benchmarks.connection import connect
from benchmarks.forges import bearing
from benchmarks.issues import BODY
from benchmarks.load import CONNECTIONS
from domain.issues.events import Priority
from domain.issues.operations import Sort
from tests.support.people import Organisation, Person
from tests.support.server import Server

FEW = 1000
PAGE = 50
REPEATS = 100
ISSUES = "/api/v1/projects/DX/issues"
COLLEAGUES = ("ana", "bo", "cy", "di")

# Each fills a page already among the first thousand, so both sizes return as much.
FILTERS = (
    "state=open",
    "state=closed",
    "state=all",
    "status=Waiting",
    "type=Bug",
    "priority=urgent",
    "assignee=ana",
    "assignee=@none",
    "author=admin",
    "label=area-3",
    # These two are only on early issues, which a scan from the newest would reach last.
    "label=legacy",
    "milestone=First",
    "label=legacy&type=Task",
    "assignee=ana&type=Bug",
    "label=area-3&type=Task&state=all",
)


def issue_fields(number: int) -> dict[str, object]:
    chance, is_early = random.Random(number), number < FEW
    labels = [f"area-{area}" for area in chance.sample(range(10), 2)]
    return {
        "title": f"Issue {number}",
        "body": BODY,
        "status": chance.choices(["Todo", "In progress", "Waiting", "Done"], [4, 2, 2, 2])[0],
        "type": chance.choice(["Task", "Bug"]),
        "priority": chance.choice(get_args(Priority)),
        "labels": [*labels, "legacy"] if is_early and number % 4 == 0 else labels,
        "assignees": chance.choice([[], *([name] for name in COLLEAGUES)]),
        "milestone": "First" if is_early and number % 8 == 1 else None,
        "due": chance.choice([None, f"2027-{chance.randrange(1, 13):02}-15"]),
        # Nearly all of them are hidden from the reader.
        "confidential": chance.random() < 0.1,
    }


async def file_issues(author: Person, numbers: Iterator[int]) -> None:
    async def keep_filing() -> None:
        async with connect(author.server.url, bearing(author.token)) as connection:
            for number in numbers:
                await connection.post(ISSUES, issue_fields(number))

    async with TaskGroup() as connections:
        for _ in range(CONNECTIONS):
            connections.create_task(keep_filing())


async def time_pages(reader: Person) -> dict[tuple[str, str], float]:
    """The median milliseconds of each filter in each order. They take turns, to share any noise."""
    seconds = {(query, sort): [] for query in FILTERS for sort in get_args(Sort)}
    async with connect(reader.server.url, bearing(reader.token)) as connection:
        for _ in range(REPEATS):
            for (query, sort), taken in seconds.items():
                started = time.perf_counter()
                page = await connection.get(f"{ISSUES}?{query}&sort={sort}&limit={PAGE}")
                taken.append(time.perf_counter() - started)
                assert len(msgspec.json.decode(page)["items"]) == PAGE, query
    return {case: statistics.median(taken) * 1000 for case, taken in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks.issue_limits", description=__doc__)
    parser.add_argument("--issues", type=int, default=100_000, help="the larger number")
    many = parser.parse_args().issues

    with tempfile.TemporaryDirectory(dir="/var/tmp") as data, Server(Path(data, "data")) as server:
        org = Organisation(server)
        reader, *_ = [org.add(name, "writer") for name in COLLEAGUES]
        org.admin.post("/projects/DX/milestones", name="First")
        timings = []
        for numbers in (range(FEW), range(FEW, many)):
            print(f"Filing up to {numbers.stop:,} issues", file=sys.stderr)
            uvloop.run(file_issues(org.admin, iter(numbers)))
            timings.append(uvloop.run(time_pages(reader)))

    few, more = timings
    print(f"| Filter | Its worst order | {FEW:,} issues | {many:,} issues | Ratio |")
    print("|---|---|--:|--:|--:|")
    for query in FILTERS:
        cases = [(query, sort) for sort in get_args(Sort)]
        worst = max(cases, key=lambda case: more[case] / few[case])
        ratio = more[worst] / few[worst]
        print(
            f"| `{query}` | {worst[1]} | {few[worst]:.2f} ms | {more[worst]:.2f} ms | {ratio:.2f} |"
        )


if __name__ == "__main__":
    main()
