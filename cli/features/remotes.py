"""Imports and mirrors: verbs that take a token on standard input, or wait for the runner."""

import sys
import time
from argparse import Namespace

import msgspec

from cli.connection import connect
from cli.derived import add_verb, send, show
from cli.layout import Group, Layout
from cli.output import wants_json
from cli.secrets import read_secret
from cli.verbs import Verbs
from client.terminal import inert
from domain.remotes.operations import (
    ADD_MIRROR,
    IMPORT_REPO,
    LIST_MIRRORS,
    REMOVE_MIRROR,
    SYNC_MIRRORS,
    VIEW_IMPORT,
    Import,
    Mirror,
)
from domain.repos.operations import ViewRepo

POLL_SECONDS = 0.3

MIRROR_VERBS = Group("repo mirror", "Keep copies of a repository on other servers")

IMPORT = Layout(Import, ("repo", "url", "status"), "Importing {repo} from {url}: {web_url}")
MIRROR = Layout(
    Mirror, ("url", "status", "synced_at", "error"), "{repo} is mirrored to {url}: {web_url}"
)


def add_verbs(verbs: Verbs) -> None:
    importing = add_verb(verbs, IMPORT_REPO, _import, without=("password",))
    adding = add_verb(verbs, ADD_MIRROR, _add_mirror, without=("password",))
    syncing = add_verb(verbs, SYNC_MIRRORS, _sync)
    add_verb(verbs, REMOVE_MIRROR, _remove_mirror)
    for parser in (importing, adding):
        description = "Read a token or password for the other server from standard input"
        parser.add_argument("--with-token", action="store_true", help=description)
    for parser in (importing, syncing):
        parser.add_argument("--no-wait", action="store_true", help="Do not wait for the outcome")


def _take_token(arguments: Namespace) -> None:
    if arguments.with_token:
        arguments.password = read_secret("Token for the other server")


def _import(arguments: Namespace) -> None:
    _take_token(arguments)
    connection = connect(arguments)
    response = send(connection, IMPORT_REPO, arguments)
    job = msgspec.json.decode(response, type=Import)
    if arguments.no_wait:
        show(IMPORT_REPO, response, arguments)
        return
    print(inert(f"Importing {job.repo} from {job.url}"), file=sys.stderr)
    while job.status == "running":
        time.sleep(POLL_SECONDS)
        job = connection.client.call(VIEW_IMPORT, ViewRepo(job.repo_id))
    if wants_json(arguments):
        show(VIEW_IMPORT, msgspec.json.encode(job), arguments)
    elif job.status == "succeeded":
        print(inert(f"Imported {job.message}\n{job.web_url.removesuffix('/-/import')}"))
    if job.status == "failed":
        sys.exit(inert(f"myelin: The import failed: {job.message}\nRun it again to retry."))


def _add_mirror(arguments: Namespace) -> None:
    _take_token(arguments)
    show(ADD_MIRROR, send(connect(arguments), ADD_MIRROR, arguments), arguments)


def _remove_mirror(arguments: Namespace) -> None:
    response = send(connect(arguments), REMOVE_MIRROR, arguments)
    show(REMOVE_MIRROR, response, arguments, done="{repo} is no longer mirrored to {url}")


def _sync(arguments: Namespace) -> None:
    connection = connect(arguments)
    mirrors = msgspec.json.decode(
        send(connection, SYNC_MIRRORS, arguments), type=SYNC_MIRRORS.output
    )
    while not arguments.no_wait and any(mirror.status == "pending" for mirror in mirrors.items):
        time.sleep(POLL_SECONDS)
        mirrors = connection.client.call(LIST_MIRRORS, ViewRepo(arguments.repo))
    show(LIST_MIRRORS, msgspec.json.encode(mirrors), arguments)
    if any(mirror.status == "failed" for mirror in mirrors.items):
        sys.exit("myelin: A mirror could not be brought up to date")
