"""Finding a pull request, changing it, and showing it. Its other handlers build on these."""

from typing import Any

from commands.access import Streams
from commands.gates.lifecycle import withdraw_gates_on
from commands.inbox.pulls import announce_pull
from commands.session import Session
from commands.transaction import Transaction
from domain.errors import NotFound
from domain.events import numbered
from domain.git.model import GIT, RefUpdated
from domain.git.names import NO_OBJECT, pull_ref
from domain.pulls.events import (
    PullClosed,
    PullEdited,
    PullEvent,
    PullMerged,
    PullPushed,
    PullRetargeted,
)
from domain.pulls.index import OPEN_PULLS, ListingSet, listing_of
from domain.pulls.model import PULL, PullState
from domain.pulls.summary import Summary, Wish
from domain.pulls.views import PendingMerge, PullRequest
from domain.repos.model import Repo
from domain.sealed import Sealed

# After these, an agent's request to merge is no longer for what its card shows. The title and the
# description count, since they close issues.
_OUTDATING: dict[type[PullEvent], str] = {
    PullPushed: "was pushed to",
    PullRetargeted: "was given another base",
    PullEdited: "was reworded",
    PullClosed: "was closed",
    PullMerged: "was merged",
}


async def find_pull(streams: Streams, repo: Repo, number: int) -> PullState:
    pull = await streams.load(PULL, numbered(repo.id, number))
    if pull is None:
        raise NotFound(f"Pull request #{number} of {repo.name} was not found")
    return pull


def pull_name(repo: Repo, number: int) -> str:
    """Its name in a ref."""
    return f"{repo.name}:{number}"


async def change_pull(tx: Transaction, repo: Repo, number: int, *events: PullEvent) -> PullState:
    """Every event of a pull request comes through here, so its refs and the index keep step."""
    subject = tx.ref("git/pr", pull_name(repo, number))
    pull = await tx.append(PULL, numbered(repo.id, number), subject, *events)
    assert pull is not None
    summary, listing = pull.summary, listing_of(pull.summary)
    if (await tx.load(OPEN_PULLS, repo.id)).listings.get(number) != listing:
        await tx.append(OPEN_PULLS, repo.id, subject, ListingSet(number, listing))

    candidate = summary.wish.candidate if summary.wish else None
    targets = {"head": summary.span.commit, "queue": candidate.commit if candidate else NO_OBJECT}
    for name, target in targets.items():
        ref = pull_ref(number, name)
        if (old := (await tx.load(GIT, repo.id)).refs.get(ref) or NO_OBJECT) != target:
            moved = RefUpdated(ref, old, target)
            await tx.append(GIT, repo.id, tx.ref("git/ref", f"{repo.name}:{ref}"), moved)
    for change in filter(None, (_OUTDATING.get(type(event)) for event in events)):
        await withdraw_gates_on(tx, PULL.stream(summary.stream_id), f"the pull request {change}")
    await announce_pull(tx, subject, repo, pull, events)
    return pull


def seal_text(tx: Transaction, repo: Repo, number: int, text: str) -> Sealed:
    return tx.seal(text, PULL, numbered(repo.id, number))


async def open_text(session: Session, pull: Summary, text: Sealed) -> str:
    return await session.snapshot.open(text, PULL.stream(pull.stream_id))


def pull_url(session: Session, repo: Repo, number: int) -> str:
    return session.web_url(f"/repos/{repo.name}/-/pulls/{number}")


async def show(session: Session, pull: Summary) -> PullRequest:
    return PullRequest(**await summary_fields(session, pull))


async def summary_fields(session: Session, pull: Summary) -> dict[str, Any]:
    directory = session.access.directory
    repo = directory.repos[pull.repo_id]
    return {
        "id": pull.id,
        "ref": session.ref("git/pr", pull_name(repo, pull.number)),
        "web_url": pull_url(session, repo, pull.number),
        "repo": repo.name,
        "number": pull.number,
        "title": await open_text(session, pull, pull.title.text),
        "body": await open_text(session, pull, pull.body.text),
        "state": pull.state,
        "draft": pull.draft,
        "head": pull.head,
        "base": pull.base,
        "head_commit": pull.span.commit,
        "author": directory.name_of(pull.author),
        "requested_reviewers": [directory.name_of(person) for person in pull.awaited],
        "comment_count": pull.comments,
        "pending_merge": _show_wish(session, pull.wish) if pull.wish else None,
        "merge_commit": pull.merge_commit,
        "merged_by": pull.merged_by and directory.name_of(pull.merged_by),
        "created_at": pull.created_at,
        "updated_at": pull.updated_at,
        "closed_at": pull.closed_at,
    }


def _show_wish(session: Session, wish: Wish) -> PendingMerge:
    return PendingMerge(
        state="queued" if wish.queued_at else "when-ready",
        by=session.access.directory.name_of(wish.by),
        method=wish.method,
        candidate=wish.candidate.commit if wish.candidate else None,
    )
