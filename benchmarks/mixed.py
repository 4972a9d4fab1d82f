"""200 people at work, each with a token and a browser, who ask again as soon as they are answered.

It needs the issues and the code that those groups leave behind.
"""

import asyncio
import random
import statistics
import time
from collections.abc import Iterator

import uvloop

from benchmarks.code import FILE
from benchmarks.connection import Connection, connect
from benchmarks.forges import Colleague, Forge
from benchmarks.issues import BODY
from benchmarks.measure import Measure, Setting

PEOPLE = 200
# Work is on the oldest issues, which both servers have.
ISSUES = 100
# Of every hundred requests.
SHARES = {
    "view issue": 25,
    "list issues": 15,
    "issue list page": 10,
    "repository page": 10,
    "file page": 10,
    "raw file": 10,
    "commit list": 5,
    "comment": 10,
    "create issue": 5,
}
_THROUGH_THE_API = ("view issue", "list issues", "comment", "create issue")
# What each answer must hold.
_MARKS = {
    **dict.fromkeys(("view issue", "comment", "create issue"), b"Signing in fails"),
    **dict.fromkeys(("repository page", "file page", "raw file", "commit list"), b"Edition"),
    "list issues": b'"title":',
    "issue list page": b"/issues/",
}


def run(forge: Forge, setting: Setting) -> Iterator[Measure]:
    people = [forge.add_colleague(f"person{number}") for number in range(PEOPLE)]
    # A slow server needs longer to answer each person a few times.
    rate, times = uvloop.run(_work(forge, people, 3 * setting.seconds))
    yield Measure(f"{PEOPLE} people at work", rate, "/s")
    yield Measure(f"{PEOPLE} people at work, p99", statistics.quantiles(times, n=100)[98], "ms")


async def _work(forge: Forge, people: list[Colleague], seconds: float) -> tuple[float, list[float]]:
    times: list[float] = []
    started = time.perf_counter()

    async def keep_working(seed: int, person: Colleague) -> None:
        chance = random.Random(seed)
        async with (
            connect(forge.url, person.headers) as script,
            connect(forge.url, person.page_headers) as browser,
        ):
            while (asked := time.perf_counter()) < started + seconds:
                (work,) = chance.choices(list(SHARES), list(SHARES.values()))
                connection = script if work in _THROUGH_THE_API else browser
                await _do(connection, forge, work, chance.randint(1, ISSUES))
                times.append((time.perf_counter() - asked) * 1000)

    await asyncio.gather(*(keep_working(*each) for each in enumerate(people)))
    # A list waits for the read models, so the writes count only once they are readable.
    async with connect(forge.url, people[0].headers) as connection:
        await _do(connection, forge, "list issues", 1)
    return len(times) / (time.perf_counter() - started), times


async def _do(connection: Connection, forge: Forge, work: str, number: int) -> None:
    path = f"{forge.paths['view issue']}/comments" if work == "comment" else forge.paths[work]
    path = path.format(number=number, path=FILE)
    bodies = {"comment": {"body": BODY}, "create issue": {"title": "At work", "body": BODY}}
    answer = await (connection.post(path, bodies[work]) if work in bodies else connection.get(path))
    assert _MARKS[work] in answer, work
