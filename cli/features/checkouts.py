"""The verbs that run git: cloning a repository, and checking a pull request out."""

import sys
from argparse import Namespace
from dataclasses import replace
from urllib.parse import urlsplit

import msgspec

from cli.checkout import ask_git, remotes_here, run_git
from cli.connection import Connection, connect
from cli.derived import add_verb, send
from cli.options import add_optional_argument
from cli.output import print_result
from cli.verbs import Verbs
from client import git_helper
from domain.errors import Invalid
from domain.pulls.operations import VIEW_PULL
from domain.pulls.views import PullRequest
from domain.repos.operations import VIEW_REPO, Repository

CHECK_OUT = replace(
    VIEW_PULL, cli="repo pr checkout", help="Check a pull request's branch out here"
)


def add_verbs(verbs: Verbs) -> None:
    clone = verbs.add_client("repo clone", "Clone a repository, signed in as you are here", _clone)
    clone.add_argument("repo", metavar="REPO", help="The repository's name")
    add_optional_argument(clone, "directory", help="Default: the last part of the name")
    clone.set_defaults(passed_on=[])
    clone.epilog = "What follows -- is passed on to git clone."
    clone.add_argument(
        "--ssh", action="store_true", help="Over SSH, with a key that you have added"
    )
    checkout = add_verb(verbs, CHECK_OUT, _check_out)
    checkout.add_argument("-b", "--branch", help="The local branch (default: the head's name)")


def _clone(arguments: Namespace) -> None:
    connection = connect(arguments)
    repo = msgspec.json.decode(send(connection, VIEW_REPO, arguments), type=Repository)
    directory = arguments.directory or repo.name.rpartition("/")[2]
    # At the address that was signed in to, which need not be the public one.
    url = repo.ssh_url if arguments.ssh else connection.client.edge + urlsplit(repo.clone_url).path
    if url is None:
        raise Invalid("This installation does not serve SSH. Leave out --ssh")
    run_git(connection.client, "clone", *arguments.passed_on, "--", url, directory)
    print_result(arguments, {"repo": repo.name, "path": directory}, directory)
    if not arguments.ssh and (advice := _signing_in_advice(connection)):
        print(advice, file=sys.stderr)


def _signing_in_advice(connection: Connection) -> str | None:
    _, name, profile = connection
    if name is None or profile is None:
        return "When git asks you to sign in, give any name, and your token as the password"
    if git_helper.is_configured(name, profile):
        return None
    return f"To push and pull without a password: myelin --profile {name} auth configure-git"


def _check_out(arguments: Namespace) -> None:
    connection = connect(arguments)
    pull = msgspec.json.decode(send(connection, CHECK_OUT, arguments), type=PullRequest)
    remotes = [
        each.name for each in remotes_here(connection) if each.repo.lower() == pull.repo.lower()
    ]
    if not remotes:
        raise Invalid(
            f"This is no checkout of {pull.repo}. Make one: myelin repo clone {pull.repo}"
        )
    client, remote, branch = connection.client, remotes[0], arguments.branch or pull.head
    # The branch of a finished pull request may be gone, or hold other work.
    source = f"refs/heads/{pull.head}" if pull.state == "open" else f"refs/pull/{pull.number}/head"
    run_git(client, "fetch", "--", remote, source)
    if ask_git("rev-parse", "--verify", "--quiet", f"refs/heads/{branch}"):
        run_git(client, "switch", "--", branch)
        run_git(client, "merge", "--ff-only", "FETCH_HEAD")
    else:
        run_git(client, "switch", f"--create={branch}", "FETCH_HEAD")
        run_git(client, "config", f"branch.{branch}.remote", remote)
        run_git(client, "config", f"branch.{branch}.merge", source)
    result = {"repo": pull.repo, "number": pull.number, "branch": branch}
    print_result(arguments, result, f"#{pull.number} is checked out as {branch}")
