"""What a workload needs of a server, and Myelin as one, with its default durability."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

from tests.support.people import Organisation, Person
from tests.support.server import Server

# Each group of workloads has its own.
REPOSITORIES = ("work", "code", "pulls")


class Colleague(NamedTuple):
    """What their scripts send, and what their browser does."""

    headers: dict[str, str]
    page_headers: dict[str, str]


@dataclass(frozen=True)
class Forge:
    """How to ask one server for the same work as the other."""

    name: str
    url: str
    token: str
    # Of the process that all the server's others descend from.
    pid: int
    remote: Callable[[str], str]
    # By workload. Some hold `{number}` or `{path}`.
    paths: dict[str, str]
    # What a signed-in browser sends.
    page_headers: dict[str, str]
    merge_fields: dict[str, str]
    # Adds a person of that name, who may write in every repository.
    add_colleague: Callable[[str], Colleague]

    def processor_ms(self) -> float:
        """All that the server has used so far, its ended children included."""
        total, server = 0.0, psutil.Process(self.pid)
        for process in (server, *server.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
        return total * 1000

    @property
    def headers(self) -> dict[str, str]:
        return bearing(self.token)


@contextmanager
def myelin(directory: Path) -> Iterator[Forge]:
    with Server(directory / "myelin", MYELIN_TRUSTED_PROXIES="") as server:
        org = Organisation(server)
        # A plain member, so that every request goes through the project's roles.
        member = org.add("bench", "writer")
        for name in REPOSITORIES:
            member.post("/projects/DX/repos", name=name)
        code, pulls = f"/{org.name}/repos/code", "/api/v1/repos/pulls/pulls"
        paths = {
            "create issue": "/api/v1/projects/DX/issues",
            "list issues": "/api/v1/projects/DX/issues?limit=50",
            "view issue": "/api/v1/issues/DX-{number}",
            "issue list page": f"/{org.name}/issues",
            "raw file": f"{code}/-/raw/main/{{path}}",
            "commit list": f"{code}/-/commits/main",
            "repository page": code,
            "file page": f"{code}/-/files/main/{{path}}",
            "code branch": "/api/v1/repos/code",
            "pull branch": "/api/v1/repos/pulls/commits/topic{number}",
            "open pull": pulls,
            "merge pull": f"{pulls}/{{number}}/merge",
            "pull page": f"/{org.name}/repos/pulls/-/pulls/{{number}}",
            "pull files": f"/{org.name}/repos/pulls/-/pulls/{{number}}/files",
        }

        def add_colleague(name: str) -> Colleague:
            person = org.add(name, "writer")
            return Colleague(bearing(person.token), _signed_in(person))

        pid, cookies = server.process.pid, _signed_in(member)
        yield Forge(
            "Myelin",
            server.url,
            member.token,
            pid,
            member.remote,
            paths,
            cookies,
            {},
            add_colleague,
        )


def _signed_in(person: Person) -> dict[str, str]:
    with httpx.Client(trust_env=False, verify=False) as browser:
        browser.get(person.sign_in_link())
    return cookies_of(browser)


def bearing(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}


def cookies_of(browser: httpx.Client) -> dict[str, str]:
    return {"Cookie": "; ".join(f"{name}={value}" for name, value in browser.cookies.items())}
