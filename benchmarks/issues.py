"""Creating, listing, viewing and commenting on issues through the API."""

import re
import statistics
from collections.abc import Iterator

import httpx
import msgspec

from benchmarks.code import FIRST_VIEWS
from benchmarks.connection import Connection
from benchmarks.forges import Forge
from benchmarks.git import milliseconds
from benchmarks.load import per_second
from benchmarks.measure import Measure, Setting

BODY = "Signing in fails after the session expires.\n\n1. Wait an hour\n2. Reload the page\n" * 3


def run(forge: Forge, setting: Setting) -> Iterator[Measure]:
    creating, created = create(forge, setting.seconds)
    yield creating

    async def list_newest(connection: Connection, _: int) -> None:
        assert (await connection.get(forge.paths["list issues"])).count(b'"title":') == 50

    async def view(connection: Connection, number: int) -> None:
        answer = await connection.get(_scattered(forge, number, created))
        assert msgspec.json.decode(answer)["body"] == BODY

    yield Measure("List 50 issues", per_second(forge, setting.seconds, list_newest), "/s")
    yield from _list_page(forge, setting)
    yield Measure("View an issue", per_second(forge, setting.seconds, view), "/s")
    yield comment(forge, setting.seconds, created)


def create(forge: Forge, seconds: float) -> tuple[Measure, int]:
    """With the number of issues that there are afterwards."""
    created = 0

    async def request(connection: Connection, number: int) -> None:
        issue = {"title": f"Issue {number}", "body": BODY}
        answer = await connection.post(forge.paths["create issue"], issue)
        assert msgspec.json.decode(answer)["title"] == issue["title"]

    async def until_readable(connection: Connection, count: int) -> None:
        nonlocal created
        created = count
        listed = await connection.get(forge.paths["list issues"])
        assert re.search(rb'/issues/(DX-)?%d"' % count, listed), "the last issue is not listed"

    rate = per_second(forge, seconds, request, until_readable)
    return Measure("Create an issue", rate, "/s"), created


def comment(forge: Forge, seconds: float, issues: int) -> Measure:
    async def request(connection: Connection, number: int) -> None:
        path = _scattered(forge, number, issues) + "/comments"
        assert msgspec.json.decode(await connection.post(path, {"body": BODY}))["body"] == BODY

    async def until_counted(connection: Connection, _: int) -> None:
        """A list waits for the read models, so their work is inside the time."""
        await connection.get(forge.paths["list issues"])
        first = await connection.get(forge.paths["view issue"].format(number=1))
        assert re.search(rb'"comment(s|_count)":[1-9]', first), "the first comment is not counted"

    return Measure("Comment on an issue", per_second(forge, seconds, request, until_counted), "/s")


def _scattered(forge: Forge, number: int, issues: int) -> str:
    return forge.paths["view issue"].format(number=1 + number * 7919 % issues)


def _list_page(forge: Forge, setting: Setting) -> Iterator[Measure]:
    path, first_views = forge.paths["issue list page"], []
    with httpx.Client(base_url=forge.url, timeout=60, trust_env=False) as client:

        def visit(title: str) -> None:
            assert title in client.get(path, headers=forge.page_headers).text

        for number in range(FIRST_VIEWS):
            title = f"Just filed {number}"
            client.post(forge.paths["create issue"], json={"title": title}, headers=forge.headers)
            first_views.append(milliseconds(visit, title))
    yield Measure("Issue list page, first view", statistics.median(first_views), "ms")

    async def request(connection: Connection, _: int) -> None:
        assert title.encode() in await connection.get(path)

    rate = per_second(forge, setting.seconds, request, headers=forge.page_headers)
    yield Measure("Issue list page", rate, "/s")
