"""Fills a large installation: 100,000 issues, 1,000,000 messages and 1,000 repositories."""

import asyncio
import random
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.issue_limits import COLLEAGUES, issue_fields
from benchmarks.search import packages, some_words, sources
from commands.core import Core
from deploy import admin
from domain.chat.message_operations import POST
from domain.inputs import parse_input
from domain.issues.operations import CREATE_ISSUE
from domain.operations import Command
from domain.repos.operations import CREATE_REPO
from domain.tokens.model import token_id
from tests.support.git import WorkTree
from tests.support.people import Organisation, Person
from tests.support.server import Server, eventually

NAME, ROOM = "large", "general"
ISSUES, MESSAGES, REPOSITORIES = 100_000, 1_000_000, 1000
# In each of those repositories.
FILES = 20
AT_ONCE = 500


def fill(data: Path) -> None:
    """All but the repositories are in one project and one room, which is the harder case."""
    with Server(data) as server:
        server.with_core(admin.add_organisation, NAME)
        org = Organisation(server, name=NAME)
        org.admin.post("/projects", name="Developer experience", prefix="DX")
        org.admin.post("/projects/DX/milestones", name="First")
        org.admin.post("/projects/DX/chat/rooms", name=ROOM)
        people = [org.admin, *(org.add(name, "writer") for name in COLLEAGUES)]
        for command, count, fields in (
            (CREATE_ISSUE, ISSUES, _issue),
            (POST, MESSAGES, lambda number: {"room": ROOM, "body": some_words(3 + number % 28)}),
            (CREATE_REPO, REPOSITORIES, lambda n: {"project": "DX", "name": _repo_name(n)}),
        ):
            server.with_core(_repeat, org.id, people, command, count, fields)
        with TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as threads:
            list(threads.map(partial(_push_files, org.admin, Path(scratch)), range(REPOSITORIES)))
        await_search(org.admin)


def await_search(person: Person) -> None:
    eventually(lambda: person.request("GET", "/search", query="x", type="issue").is_success, 1800)


def _repo_name(number: int) -> str:
    return f"team{number % 40}/r{number}"


def _push_files(person: Person, scratch: Path, number: int) -> None:
    work, paths = WorkTree.init(scratch / str(number)), random.Random(number).sample(sources, FILES)
    work.commit({str(path.relative_to(packages)): path.read_bytes() for path in paths})
    work.git("push", "-o", "allow-secrets", person.remote(_repo_name(number)), "main")
    shutil.rmtree(work.path)


def _issue(number: int) -> dict[str, object]:
    texts = {"title": some_words(7), "body": some_words(10 + number % 140)}
    return {"project": "DX", **issue_fields(number), **texts}


async def _repeat(
    core: Core,
    org: str,
    people: list[Person],
    command: Command[Any, Any, Any],
    count: int,
    fields: Callable[[int], dict[str, object]],
) -> None:
    chance = random.Random(1)
    for first in range(0, count, AT_ONCE):
        session = await core.session(org, token_id(chance.choice(people).token), "")
        requests = (parse_input(command.input, fields(n)) for n in range(first, first + AT_ONCE))
        await asyncio.gather(*(core.execute(session, command, each) for each in requests))
