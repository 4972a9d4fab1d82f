"""Browsing a repository: first views, and then the same view again and again."""

import statistics
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import httpx

from benchmarks.connection import Connection
from benchmarks.forges import Forge
from benchmarks.git import history, milliseconds
from benchmarks.load import per_second
from benchmarks.measure import Measure, Setting
from tests.support.server import eventually

FIRST_VIEWS = 7
FILE = "src/sample.py"
# Real Python of an ordinary length.
SOURCE = Path(__file__).with_name("gitea.py").read_text()
README = "## Usage\n\nRun **this**, then read [the source](src/sample.py).\n\n```sh\nmake\n```\n\n"
VIEWS = ("raw file", "commit list", "repository page", "file page")


def run(forge: Forge, setting: Setting) -> Iterator[Measure]:
    work = history(setting)
    paths = {view: forge.paths[view].format(path=quote(FILE)) for view in VIEWS}
    first_views: dict[str, list[float]] = {view: [] for view in VIEWS}

    with httpx.Client(base_url=forge.url, timeout=60, trust_env=False) as client:

        def visit(path: str, mark: str) -> None:
            assert mark in client.get(path, headers=forge.page_headers).raise_for_status().text, (
                path
            )

        for number in range(FIRST_VIEWS):
            for view, path in paths.items():
                # A new commit with a new README and file, so that nothing of this view is cached.
                mark = f"Edition{number}{view.title().replace(' ', '')}"
                files = {FILE: f"# {mark}\n{SOURCE}", "README.md": f"# {mark}\n\n{README * 20}"}
                work.commit(files, mark)
                work.git("push", forge.remote("code"), "main")
                eventually(
                    lambda: (
                        client.get(forge.paths["code branch"], headers=forge.headers).is_success
                    ),
                    seconds=120,
                )
                first_views[view].append(milliseconds(visit, path, mark))

    for view, path in paths.items():

        async def request(connection: Connection, _: int, path: str = path) -> None:
            assert mark.encode() in await connection.get(path)

        name = view.capitalize()
        yield Measure(f"{name}, first view", statistics.median(first_views[view]), "ms")
        yield Measure(
            name, per_second(forge, setting.seconds, request, headers=forge.page_headers), "/s"
        )
