"""Pull requests: the verbs that have flags of `gh`'s kind, or more to print than fields."""

import sys
import textwrap
from argparse import SUPPRESS, Namespace
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import get_args

import msgspec

from cli.checkout import ask_git, current_branch
from cli.comments import comment_text
from cli.connection import connect
from cli.derived import (
    AnyOperation,
    add_described_verbs,
    add_verb,
    add_worded_verbs,
    run_printing,
    send,
    show,
)
from cli.inference import fill_in
from cli.layout import Group, Layout
from cli.output import details
from cli.verbs import Verbs
from client.api import Client
from client.terminal import inert
from domain.checks.operations import LIST_STATUSES, Status
from domain.errors import Invalid
from domain.inputs import parse_input
from domain.operations import Page
from domain.pulls import merge_operations, operations, review_operations
from domain.pulls.events import Method, Verdict
from domain.pulls.merge_operations import MERGE_PULL
from domain.pulls.operations import OPEN_PULL, READ_PULL_PATCH, VIEW_PULL
from domain.pulls.review_operations import SUBMIT_REVIEW
from domain.pulls.views import (
    Comment,
    Patch,
    PullRequest,
    PullRequestInFull,
    QueueEntry,
    Review,
    Thread,
    ViewedFile,
)

PULL_VERBS = Group("repo pr", "Open, review and merge pull requests")
STATUS_VERBS = Group("repo status", "Report and list the checks of a commit")

PULL = Layout(
    PullRequest, ("repo", "number", "title", "head", "base", "state", "author"), "{web_url}"
)
COMMENT = Layout(Comment, (), "{id} {web_url}")
REVIEW = Layout(Review, (), "Reviewed version {version}: {verdict} ({standing})")
VIEWED = Layout(ViewedFile, (), "{path} viewed: {viewed}")
QUEUE_ENTRY = Layout(
    QueueEntry, ("base", "position", "number", "title", "candidate", "waiting_for"), ""
)
STATUS = Layout(Status, ("context", "state", "description", "target_url"), "{context}: {state}")

_LIST_CHECKS = replace(
    VIEW_PULL, cli="repo pr checks", help="List a pull request's checks; fail unless all pass"
)
_DONE: dict[AnyOperation, str] = {
    operations.CLOSE_PULL: "Closed #{number}",
    operations.REOPEN_PULL: "Reopened #{number}",
    operations.READY_PULL: "#{number} is ready for review",
    merge_operations.CANCEL_MERGE: "#{number} is not waiting to be merged",
    merge_operations.UPDATE_BRANCH: "Merged {base} into {head}: {head_commit}",
    review_operations.APPLY_SUGGESTIONS: "Committed {head_commit} to {head}",
    review_operations.DELETE_COMMENT: "Deleted {id}",
    review_operations.DISMISS_REVIEW: "Dismissed the review of {author}",
    review_operations.RESOLVE_THREAD: "Resolved {thread}",
    review_operations.UNRESOLVE_THREAD: "Reopened {thread}",
}
_FLAGS = {
    "approve": "Approve the changes",
    "request-changes": "Ask for changes, which blocks the merge",
    "comment": "Give no verdict",
    "merge": "Make a merge commit",
    "squash": "Make one commit of all the changes",
    "rebase": "Replay the commits on the base",
    "fast-forward": "Move the base to the head",
}
_PENDING = {
    "queued": "#{number} is in the merge queue",
    "when-ready": "#{number} will merge when ready",
}


def add_verbs(verbs: Verbs) -> None:
    add_worded_verbs(verbs, _DONE)
    add_described_verbs(verbs, {VIEW_PULL: _describe})
    add_verb(verbs, _LIST_CHECKS, _checks)
    add_verb(verbs, READ_PULL_PATCH, partial(run_printing, READ_PULL_PATCH, _print_patch))
    add_verb(verbs, operations.EDIT_PULL, present=_present_body)
    add_verb(verbs, review_operations.EDIT_COMMENT, present=_present_comment)
    add_verb(verbs, OPEN_PULL, _open, ["head"]).add_argument(
        "-H",
        "--head",
        default=SUPPRESS,
        help="The branch that has the changes (default: the current one)",
    )
    review = add_verb(verbs, SUBMIT_REVIEW, without=["verdict"])
    merge = add_verb(verbs, MERGE_PULL, _merge)
    for parser, field, kind in ((review, "verdict", Verdict), (merge, "method", Method)):
        flags = parser.add_mutually_exclusive_group()
        for value in get_args(kind):
            description = _FLAGS[value]
            options = {"dest": field, "const": value, "default": SUPPRESS, "help": description}
            flags.add_argument(f"--{value}", action="store_const", **options)


def _open(arguments: Namespace) -> None:
    connection = connect(arguments)
    fill_in(connection, OPEN_PULL, arguments)
    if is_local := not hasattr(arguments, "head"):
        arguments.head = current_branch(connection, arguments.repo)
    if arguments.head is None:
        raise Invalid(f"Name the branch with --head, since none of {arguments.repo} is checked out")
    response = send(connection, OPEN_PULL, arguments)
    show(OPEN_PULL, response, arguments)
    pushed = msgspec.json.decode(response, type=PullRequest).head_commit
    if is_local and ask_git("rev-list", "--max-count=1", f"{pushed}..HEAD"):
        print("It lacks commits that are only here. Add them with: git push", file=sys.stderr)


def _present_pull(client: Client, arguments: Namespace) -> PullRequestInFull:
    named = {"repo": arguments.repo, "number": arguments.number}
    return client.call(VIEW_PULL, parse_input(VIEW_PULL.input, named))


def _present_body(client: Client, arguments: Namespace) -> dict[str, object]:
    return {"body": _present_pull(client, arguments).body}


def _present_comment(client: Client, arguments: Namespace) -> dict[str, object]:
    threads = _present_pull(client, arguments).threads
    return comment_text((each for thread in threads for each in thread.comments), arguments.comment)


def _merge(arguments: Namespace) -> None:
    response = send(connect(arguments), MERGE_PULL, arguments)
    pending = msgspec.json.decode(response, type=PullRequest).pending_merge
    done = _PENDING[pending.state] if pending else "Merged #{number} into {base}: {merge_commit}"
    show(MERGE_PULL, response, arguments, done)


def _print_patch(patch: Patch) -> None:
    if sys.stdout.isatty():
        sys.stdout.write(inert(patch.text))
    else:
        # In a pipe it must stay a patch that git can apply.
        sys.stdout.buffer.write(patch.exact or patch.text.encode())


def _describe(pull: PullRequestInFull) -> str:
    return "\n\n".join(filter(None, _sections(pull)))


def _checks(arguments: Namespace) -> None:
    response = send(connect(arguments), _LIST_CHECKS, arguments)
    pull = msgspec.json.decode(response, type=PullRequestInFull)
    show(LIST_STATUSES, msgspec.json.encode(Page(pull.checks)), arguments)
    # Only these tell of a required check that has not reported.
    missing = [blocker for blocker in pull.blockers if blocker.kind == "check_missing"]
    for blocker in missing:
        print(inert(blocker.message), file=sys.stderr)
    if missing or not pull.checks or any(check.state != "success" for check in pull.checks):
        raise SystemExit(1)


def _sections(pull: PullRequestInFull) -> Iterator[str]:
    pending = pull.pending_merge
    yield f"{pull.title} #{pull.number}"
    yield details(
        {
            "state": "draft" if pull.draft and pull.state == "open" else pull.state,
            "author": pull.author,
            "branches": f"{pull.head} into {pull.base}",
            "version": f"{len(pull.versions)} ({pull.head_commit})",
            "waiting for": pull.requested_reviewers,
            "closes": pull.closes,
            "merge": pending and f"{pending.state}, asked by {pending.by}",
            "merged": pull.merge_commit and f"{pull.merge_commit} by {pull.merged_by}",
            "url": pull.web_url,
        }
    )
    yield pull.body.strip()
    for review in pull.reviews:
        heading = (
            f"{review.author}: {review.verdict} on version {review.version} ({review.standing})"
        )
        yield _under(heading, review.body)
    yield from map(_thread, pull.threads)
    if pull.checks:
        lines = (f"{one.context}: {one.state} {one.description}".strip() for one in pull.checks)
        yield _under("Checks", "\n".join(lines))
    if pull.blockers:
        yield _under("Not ready to merge", "\n".join(one.message for one in pull.blockers))
    elif pull.state == "open":
        yield "Ready to merge"


def _thread(thread: Thread) -> str:
    said = "\n".join(
        _under(
            f"{comment.author} [{comment.id}]{' (pending)' * comment.pending}",
            "(deleted)" if comment.deleted else comment.body,
        )
        for comment in thread.comments
    )
    if (anchor := thread.anchor) is None:
        return said
    lines = "-".join(str(line) for line in dict.fromkeys((anchor.first_line, anchor.line)) if line)
    notes = {
        "old side": anchor.side == "old",
        "outdated": anchor.outdated,
        "resolved": thread.resolved_by,
    }
    heading = f"{anchor.path}:{lines}".rstrip(":") + "".join(
        f" ({n})" for n, on in notes.items() if on
    )
    return _under(heading, "".join(f"| {line}\n" for line in anchor.excerpt[-5:]) + said)


def _under(heading: str, text: str) -> str:
    return f"{heading}\n{textwrap.indent(text, '  ')}".rstrip()
