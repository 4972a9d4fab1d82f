"""Gitea as a server for the workloads, on SQLite or on PostgreSQL."""

import os
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx

from benchmarks.forges import REPOSITORIES, Colleague, Forge, bearing, cookies_of
from deploy.embedded.programs import conda_programs
from deploy.embedded.services import free_port
from tests.support.git import git_environment
from tests.support.members import running_postgres
from tests.support.server import eventually

GITEA = "gitea ==1.25.5"
PASSWORD = secrets.token_hex(12)

# Its cache of checked tokens holds 20 by default, and it would hash anew for most of 200 people.
# Its page of issues is made as long as Myelin's.
_SETTINGS = """\
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
RUN_MODE = prod
WORK_PATH = {home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
{database}
[security]
INSTALL_LOCK = true
SUCCESSFUL_TOKENS_CACHE_SIZE = 1000
[ui]
ISSUE_PAGING_NUM = 50
[log]
LEVEL = Error
[cron.update_checker]
ENABLED = false
"""
_SQLITE = """\
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
"""
# By default it keeps two idle connections, and opens more than the server allows.
_POSTGRES = """\
DB_TYPE = postgres
HOST = 127.0.0.1:{port}
NAME = postgres
USER = postgres
PASSWD = {password}
MAX_IDLE_CONNS = 80
MAX_OPEN_CONNS = 80
"""

_ISSUES, _PULLS = "/api/v1/repos/bench/work/issues", "/api/v1/repos/bench/pulls/pulls"
_PATHS = {
    "create issue": _ISSUES,
    "list issues": f"{_ISSUES}?limit=50&type=issues",
    "view issue": f"{_ISSUES}/{{number}}",
    "issue list page": "/bench/work/issues",
    "raw file": "/bench/code/raw/branch/main/{path}",
    "commit list": "/bench/code/commits/branch/main",
    "repository page": "/bench/code",
    "file page": "/bench/code/src/branch/main/{path}",
    "code branch": "/api/v1/repos/bench/code/branches/main",
    "pull branch": "/api/v1/repos/bench/pulls/branches/topic{number}",
    "open pull": _PULLS,
    "merge pull": f"{_PULLS}/{{number}}/merge",
    "pull page": "/bench/pulls/pulls/{number}",
    "pull files": "/bench/pulls/pulls/{number}/files",
}


@contextmanager
def on_sqlite(directory: Path) -> Iterator[Forge]:
    with _serving(directory, "Gitea on SQLite", _SQLITE) as forge:
        yield forge


@contextmanager
def on_postgres(directory: Path) -> Iterator[Forge]:
    """The same PostgreSQL as Myelin's, with the same settings."""
    with running_postgres(directory / "postgres") as (_, port, password):
        database = _POSTGRES.format(port=port, password=password)
        with _serving(directory, "Gitea on PostgreSQL", database) as forge:
            yield forge


@contextmanager
def _serving(directory: Path, name: str, database: str) -> Iterator[Forge]:
    home, port = directory / "gitea", free_port()
    home.mkdir()
    (home / "app.ini").write_text(_SETTINGS.format(home=home, port=port, database=database))
    command = [conda_programs(GITEA) / "gitea", "--config", home / "app.ini"]
    # The same git program as Myelin's.
    environment = {"PATH": git_environment()["PATH"], "HOME": str(home), "USER": str(os.geteuid())}
    subprocess.check_output([*command, "migrate"], env=environment)
    url = f"http://127.0.0.1:{port}"

    with subprocess.Popen([*command, "web"], env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(partial(_answers, url), seconds=60)
            # The first to sign up becomes the administrator, and takes no part.
            _sign_up(url, "administrator")
            token, cookies = _sign_up(url, "bench")
            with httpx.Client(
                base_url=f"{url}/api/v1", headers=bearing(token), trust_env=False
            ) as api:
                for repo in REPOSITORIES:
                    api.post("/user/repos", json={"name": repo, "private": True}).raise_for_status()

                def add_colleague(person: str) -> Colleague:
                    theirs, their_cookies = _sign_up(url, person)
                    for repo in REPOSITORIES:
                        added = api.put(f"/repos/bench/{repo}/collaborators/{person}", json={})
                        added.raise_for_status()
                    return Colleague(bearing(theirs), their_cookies)

                remote = f"http://bench:{token}@127.0.0.1:{port}/bench/{{}}.git".format
                merge = {"Do": "merge"}
                yield Forge(
                    name, url, token, process.pid, remote, _PATHS, cookies, merge, add_colleague
                )
        finally:
            process.kill()


def _answers(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/api/healthz", trust_env=False, verify=False).is_success
    return False


def _sign_up(url: str, name: str) -> tuple[str, dict[str, str]]:
    """A token, and the cookies of a signed-in browser."""
    form = {"user_name": name, "email": f"{name}@example.test"}
    with httpx.Client(base_url=url, trust_env=False, verify=False, timeout=60) as browser:
        browser.post("/user/sign_up", data=form | {"password": PASSWORD, "retype": PASSWORD})
        cookies = cookies_of(browser)
        asked = {"name": "bench", "scopes": ["all"]}
        made = browser.post(f"/api/v1/users/{name}/tokens", json=asked, auth=(name, PASSWORD))
    return made.raise_for_status().json()["sha1"], cookies
