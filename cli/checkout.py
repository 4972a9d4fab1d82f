"""The git checkout that the command runs in, and which of the Edge's repositories it is of."""

import os
import re
import subprocess
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from cli.connection import Connection
from client.api import ApiError, Client
from client.edges import DEFAULT_PORTS
from domain.errors import Invalid, Refusal
from domain.people.operations import WHO_AM_I
from domain.repos.operations import VIEW_REPO, ViewRepo

_PATH = re.compile(r"/?(?P<org>[^/]+)/(?P<repo>.+?)(\.git)?/*")
# As in git@host:team/api.git, whose port is the business of ssh's own settings.
_LIKE_SCP = re.compile(r"(?P<host>[^/:]+):(?!//)/?")
# Git asks only about the Edge, and the token is in no argument and no file.
_LENT_TOKEN = "MYELIN_GIT_PASSWORD"
_HELPER = (
    f'!f() {{ test "$1" != get || printf "username=-\\npassword=%s\\n" "${_LENT_TOKEN}"; }}; f'
)


class Remote(NamedTuple):
    name: str
    repo: str


class _Address(NamedTuple):
    scheme: str
    host: str
    port: int | None
    path: str


def remote_here(connection: Connection) -> Remote | None:
    """Of several repositories of this Edge, it is `origin`'s."""
    remotes = remotes_here(connection)
    chosen = [remote for remote in remotes if remote.name == "origin"] or remotes
    if len({remote.repo.lower() for remote in chosen}) > 1:
        names = ", ".join(remote.repo for remote in chosen)
        raise Invalid(f"This checkout has several repositories. Choose with --repo: {names}")
    return next(iter(chosen), None)


def remotes_here(connection: Connection) -> list[Remote]:
    listed = re.findall(r"^(.+)\t(.+) \(fetch\)", ask_git("remote", "--verbose"), re.MULTILINE)
    return [Remote(name, repo) for name, url in listed if (repo := _repo_at(url, connection))]


def current_branch(connection: Connection, repo: str) -> str | None:
    """Only if this is a checkout of that repository."""
    is_here = any(remote.repo.lower() == repo.lower() for remote in remotes_here(connection))
    return (is_here and ask_git("branch", "--show-current")) or None


def ask_git(*arguments: str) -> str:
    """Empty outside a checkout, and without git."""
    try:
        done = subprocess.run(["git", *arguments], stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return ""
    return done.stdout.decode(errors="replace").strip()


def run_git(client: Client, *arguments: str) -> None:
    """In this terminal, and signed in as the client is."""
    # The empty value drops the person's own helpers, which would keep a copy of the token.
    helper = f"credential.{client.edge}.helper"
    command = ["git", "-c", f"{helper}=", "-c", f"{helper}={_HELPER}", *arguments]
    try:
        done = subprocess.run(command, env=os.environ | {_LENT_TOKEN: client.token}, stdout=2)
    except FileNotFoundError:
        raise Refusal("git is not installed, or not on PATH") from None
    if done.returncode:
        raise Refusal(f"git {arguments[0]} failed, for the reason above")


def _repo_at(url: str, connection: Connection) -> str | None:
    remote, edge = _address(url), _address(connection.client.edge)
    is_ssh = remote.scheme == "ssh"
    if not (is_ssh or (remote[:3] == edge[:3] and remote.path.startswith("/git/"))):
        return None
    named = _PATH.fullmatch(remote.path if is_ssh else remote.path.removeprefix("/git"))
    if not named:
        return None
    tenant = connection.profile.tenant if connection.profile else _tenant_of(connection.client)
    if named["org"].lower() != tenant:
        return None
    is_ours = not is_ssh or _is_served_at(remote, named["repo"], connection.client)
    return named["repo"] if is_ours else None


def _is_served_at(remote: _Address, repo: str, client: Client) -> bool:
    """SSH has a host and a port of its own, which only the Edge knows."""
    try:
        served = _address(client.call(VIEW_REPO, ViewRepo(repo)).ssh_url or "")
    except ApiError as error:
        if error.status != 404:
            raise
        return remote.host == _address(client.edge).host
    return remote.host == served.host and remote.port in (None, served.port)


@cache
def _tenant_of(client: Client) -> str:
    return client.call(WHO_AM_I, WHO_AM_I.input()).organisation


def _address(url: str) -> _Address:
    if short := _LIKE_SCP.match(url):
        url = f"ssh://{short['host']}/{url[short.end() :]}"
    try:
        parts = urlsplit(url)
        port = parts.port or DEFAULT_PORTS.get(parts.scheme)
    except ValueError:
        return _Address("", "", None, "")
    host = "127.0.0.1" if parts.hostname == "localhost" else parts.hostname or ""
    return _Address(parts.scheme, host, port, unquote(parts.path))
