"""Pull requests: the verbs that have flags of `gh`'s kind, or more to print than fields."""

import sys
import textwrap
from argparse import SUPPRESS, Namespace
from collections.abc import Iterator
from functools import partial
from typing import get_args

import msgspec

from cli.connection import connect
from cli.derived import AnyOperation, add_verb, add_worded_verbs, run_operation, send, show
from cli.layout import Group, Layout
from cli.output import details, print_json
from cli.verbs import Verbs
from client.terminal import inert
from domain.checks.operations import Status
from domain.pulls import merge_operations, operations, review_operations
from domain.pulls.events import Method, Verdict
from domain.pulls.merge_operations import MERGE_PULL
from domain.pulls.operations import READ_PULL_PATCH, VIEW_PULL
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
_PENDING = {
    "queued": "#{number} is in the merge queue",
    "when-ready": "#{number} will merge when ready",
}


def add_verbs(verbs: Verbs) -> None:
    add_worded_verbs(verbs, _DONE)
    add_verb(verbs, VIEW_PULL, _view)
    add_verb(verbs, READ_PULL_PATCH, _diff)
    review = add_verb(verbs, SUBMIT_REVIEW, partial(run_operation, SUBMIT_REVIEW), ["verdict"])
    merge = add_verb(verbs, MERGE_PULL, _merge)
    for parser, field, kind in ((review, "verdict", Verdict), (merge, "method", Method)):
        flags = parser.add_mutually_exclusive_group()
        for value in get_args(kind):
            description = f"The {field} {value}"
            options = {"dest": field, "const": value, "default": SUPPRESS, "help": description}
            flags.add_argument(f"--{value}", action="store_const", **options)


def _merge(arguments: Namespace) -> None:
    response = send(connect(arguments), MERGE_PULL, arguments)
    pending = msgspec.json.decode(response, type=PullRequest).pending_merge
    done = _PENDING[pending.state] if pending else "Merged #{number} into {base}: {merge_commit}"
    show(MERGE_PULL, response, arguments, done)


def _diff(arguments: Namespace) -> None:
    response = send(connect(arguments), READ_PULL_PATCH, arguments)
    if getattr(arguments, "json", False):
        print_json(response)
        return
    patch = msgspec.json.decode(response, type=Patch)
    if sys.stdout.isatty():
        sys.stdout.write(inert(patch.text))
    else:
        # In a pipe it must stay a patch that git can apply.
        sys.stdout.buffer.write(patch.exact or patch.text.encode())


def _view(arguments: Namespace) -> None:
    response = send(connect(arguments), VIEW_PULL, arguments)
    if getattr(arguments, "json", False):
        print_json(response)
    else:
        sections = _sections(msgspec.json.decode(response, type=PullRequestInFull))
        print(inert("\n\n".join(filter(None, sections))))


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
