"""Opening, reading and merging pull requests."""

import statistics
import time
from collections.abc import Iterator
from functools import partial

import httpx

from benchmarks.code import SOURCE
from benchmarks.connection import Connection
from benchmarks.forges import Forge
from benchmarks.git import history, milliseconds
from benchmarks.load import per_second
from benchmarks.measure import Measure, Setting
from tests.support.server import eventually

PULLS = 7
FILES = 60


def _files(number: int, is_changed: bool) -> dict[str, str]:
    """Each differs from all others, so that no diff is ever cached. Changed, in three places."""
    lines = SOURCE.splitlines(keepends=True)
    for line in (10, 50, 90) if is_changed else ():
        lines[line : line + 2] = [lines[line].replace("e", "E", 1), "changed = True\n"] * 2
    names = [f"part{number}/module{index}.py" for index in range(FILES)]
    return {name: f"# {name}\n{''.join(lines)}" for name in names}


def run(forge: Forge, setting: Setting) -> Iterator[Measure]:
    work, remote, numbers = history(setting), forge.remote("pulls"), range(1, PULLS + 1)
    work.commit({name: text for n in numbers for name, text in _files(n, False).items()})
    work.git("push", remote, "main")
    for number in numbers:
        work.git("checkout", "-b", f"topic{number}", "main")
        work.commit(_files(number, True))
        work.git("push", remote, f"topic{number}")

    def path(name: str, number: int) -> str:
        return forge.paths[name].format(number=number)

    with httpx.Client(base_url=forge.url, timeout=60, trust_env=False) as client:
        api = partial(client.request, headers=forge.headers)

        def open_pull(number: int) -> None:
            fields = {"head": f"topic{number}", "base": "main", "title": f"Change {number}"}
            assert api("POST", forge.paths["open pull"], json=fields).json()["number"] == number

        def read_conversation(number: int) -> None:
            page = client.get(path("pull page", number), headers=forge.page_headers)
            assert f"Change {number}" in page.text

        def visit(number: int) -> None:
            page = client.get(path("pull files", number), headers=forge.page_headers)
            assert page.text.count("changed") >= 6 * FILES, "some changes are not on the page"

        def time_merge(number: int) -> float | None:
            answer = api("POST", path("merge pull", number), json=forge.merge_fields)
            if answer.status_code == httpx.codes.METHOD_NOT_ALLOWED:
                time.sleep(1)
                return None
            return answer.raise_for_status().elapsed.total_seconds() * 1000

        # Gitea learns of branches, and of what can be merged, in the background. That is not timed.
        eventually(lambda: api("GET", path("pull branch", PULLS)).is_success)
        opened = [milliseconds(open_pull, number) for number in numbers]
        yield Measure("Open a pull request", statistics.median(opened), "ms")
        first_views = [milliseconds(read_conversation, number) for number in numbers]
        yield Measure("Pull request page, first view", statistics.median(first_views), "ms")

        async def request_conversation(connection: Connection, _: int) -> None:
            assert b"Change 1" in await connection.get(path("pull page", 1))

        rate = per_second(forge, setting.seconds, request_conversation, headers=forge.page_headers)
        yield Measure("Pull request page", rate, "/s")
        first_views = [milliseconds(visit, number) for number in numbers]
        yield Measure("60-file pull request, first view", statistics.median(first_views), "ms")

        async def request(connection: Connection, _: int) -> None:
            assert b"module59.py" in await connection.get(path("pull files", 1))

        rate = per_second(forge, setting.seconds, request, headers=forge.page_headers)
        yield Measure("60-file pull request", rate, "/s")

        merged = [eventually(partial(time_merge, number), seconds=120) for number in numbers]
        yield Measure("Merge a pull request", statistics.median(merged), "ms")
    work.git("fetch", remote, "main")
    assert work.git("rev-list", "--count", "--merges", "main..FETCH_HEAD") == str(PULLS)
