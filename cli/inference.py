"""What a verb takes from the checkout when it is not typed: the repository, and a pull request."""

import sys
from argparse import Namespace
from typing import Any

from cli.connection import Connection
from client.terminal import inert
from domain.errors import Invalid
from domain.fields import fields_of
from domain.operations import Operation

LISTS = ("repo pr list", "ci list")
# Without a repository these cover more. Elsewhere, as for an automation, an agent's run or a
# search, a repository is a restriction, and only ever one that was asked for.
_NARROWED = (*LISTS, "ci secret set", "ci secret list", "ci secret remove")
# With one name, it would be a slip away from renaming the wrong repository.
_ALWAYS_NAMED = ("repo rename",)


def takes_repo_from_checkout(operation: Operation[Any, Any, Any]) -> bool:
    return operation.cli in _NARROWED or (
        _needs_repo(operation) and operation.cli not in _ALWAYS_NAMED
    )


def takes_number_from_branch(operation: Operation[Any, Any, Any]) -> bool:
    """Where a third argument follows, it could be mistaken for the number."""
    return operation.positionals == ("repo", "number")


def fill_in(
    connection: Connection, operation: Operation[Any, Any, Any], arguments: Namespace
) -> None:
    if not hasattr(arguments, "repo") and takes_repo_from_checkout(operation):
        if _needs_repo(operation):
            arguments.repo = arguments.inferred_repo = required_repo(connection)
        elif not (hasattr(arguments, "project") or hasattr(arguments, "all_repos")):
            _narrow(connection, operation, arguments)
    if takes_number_from_branch(operation) and not hasattr(arguments, "number"):
        arguments.number = _pull_of_branch(connection, arguments.repo)
    if operation.positionals == ("run",) and (operation.cli or "").startswith("ci "):
        arguments.run = full_run_name(connection, arguments.run)


def required_repo(connection: Connection) -> str:
    # Imported here, so that the verbs that need no checkout pay nothing.
    from cli.checkout import remote_here

    if remote := remote_here(connection):
        return remote.repo
    raise Invalid(
        f"Name the repository, since no git remote here is yours at {connection.client.edge}. "
        "`myelin repo list` has the names"
    )


def full_run_name(connection: Connection, run: str) -> str:
    return f"{required_repo(connection)}:{run}" if run.isdecimal() else run


def _needs_repo(operation: Operation[Any, Any, Any]) -> bool:
    field = fields_of(operation.input).get("repo")
    return bool(field and field.required)


def _narrow(
    connection: Connection, operation: Operation[Any, Any, Any], arguments: Namespace
) -> None:
    from cli.checkout import remote_here

    if remote := remote_here(connection):
        arguments.repo = arguments.inferred_repo = remote.repo
        if operation.cli in LISTS and sys.stderr.isatty():
            print(inert(f"In {remote.repo}; --all-repos lists the others too"), file=sys.stderr)


def _pull_of_branch(connection: Connection, repo: str) -> int:
    from cli.checkout import current_branch
    from domain.pulls.operations import LIST_PULLS, ListPulls

    branch = current_branch(connection, repo)
    if branch is None:
        raise Invalid(f"Give the pull request's number: `myelin repo pr list {repo}` has them")
    listed = connection.client.call(LIST_PULLS, ListPulls(repo, head=branch))
    numbers = [pull.number for pull in listed.items]
    if not numbers:
        raise Invalid(
            f"No pull request is open from {branch}. Give a number, or `myelin repo pr open` one"
        )
    if len(numbers) > 1:
        raise Invalid(f"Several are open from {branch}. Give one of {', '.join(map(str, numbers))}")
    return numbers[0]
