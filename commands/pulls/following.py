"""What the moves of branches do to pull requests, in the very command that makes them."""

from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from commands.pulls.issues import close_issues
from commands.pulls.records import change_pull, find_pull
from commands.transaction import Transaction
from domain.git.model import GIT, RefUpdated
from domain.git.names import BRANCHES, NO_OBJECT
from domain.pulls import model
from domain.pulls.events import PullClosed, PullMerged, Span
from domain.pulls.index import OPEN_PULLS
from domain.pulls.model import present_span
from domain.pulls.summary import Summary
from domain.repos.model import Repo


async def follow_moves(
    tx: Transaction,
    repo: Repo,
    moves: Iterable[RefUpdated],
    landed: Mapping[str, Collection[str]],
) -> None:
    """`landed` has, for a branch, those heads of pull requests that the push brought into it."""
    pulls = await tx.load(OPEN_PULLS, repo.id)
    involved = {name for one in pulls.listings.values() for name in (one.head, one.base)}
    moved = {
        branch: move
        for move in moves
        if move.ref.startswith(BRANCHES) and (branch := move.ref.removeprefix(BRANCHES)) in involved
    }
    # Heads, then merges, then deletions: one push may update, land and delete the same branch.
    for branch, move in moved.items():
        if move.new != NO_OBJECT:
            await _follow_head(tx, repo, branch, move.new)
    for branch, move in moved.items():
        if landed.get(move.ref):
            await _notice_merges(tx, repo, branch, move, landed[move.ref])
    for branch, move in moved.items():
        if move.new == NO_OBJECT:
            await _close_without(tx, repo, branch, move.old)


async def _follow_head(tx: Transaction, repo: Repo, branch: str, commit: str) -> None:
    for number in (await tx.load(OPEN_PULLS, repo.id)).from_branch(branch):
        pull = (await find_pull(tx, repo, number)).summary
        span = replace(present_span(pull, await tx.load(GIT, repo.id)), commit=commit)
        await change_pull(tx, repo, number, *model.push_head(pull, span, tx.access.actor))


async def _notice_merges(
    tx: Transaction, repo: Repo, base: str, move: RefUpdated, heads: Collection[str]
) -> None:
    for number in (await tx.load(OPEN_PULLS, repo.id)).into_branch(base):
        pull = (await find_pull(tx, repo, number)).summary
        if pull.span.commit in heads:
            merged = PullMerged(move.new, move.old, None)
            await record_merge(tx, repo, pull, merged, ())
            # A whole stack may have been pushed, and its next part has only now come to this base.
            await _notice_merges(tx, repo, base, move, heads)
            return


async def _close_without(tx: Transaction, repo: Repo, branch: str, last_commit: str) -> None:
    pulls = await tx.load(OPEN_PULLS, repo.id)
    for number in (*pulls.from_branch(branch), *pulls.into_branch(branch)):
        pull = (await find_pull(tx, repo, number)).summary
        span = present_span(pull, await tx.load(GIT, repo.id))
        base_commit = last_commit if pull.base == branch else span.base_commit
        await change_pull(tx, repo, number, PullClosed(base_commit, branch))


async def record_merge(
    tx: Transaction,
    repo: Repo,
    pull: Summary,
    merged: PullMerged,
    more_keys: Iterable[str],
) -> Summary:
    """`more_keys` are those of the issues that its commits say they close."""
    after = (await change_pull(tx, repo, pull.number, merged)).summary
    default_ref = (await tx.load(GIT, repo.id)).default_ref
    if BRANCHES + pull.base == default_ref:
        keys = (*pull.title.closes, *pull.body.closes, *more_keys)
        await close_issues(tx, repo, pull.number, keys)
    # What is based on a branch that lives on, such as develop, is no stack.
    if not repo.keeps(BRANCHES + pull.head, default_ref):
        await _retarget_stack(tx, repo, pull, merged.commit)
    return after


async def _retarget_stack(tx: Transaction, repo: Repo, merged: Summary, base_commit: str) -> None:
    for number in (await tx.load(OPEN_PULLS, repo.id)).into_branch(merged.head):
        above = (await find_pull(tx, repo, number)).summary
        if above.head != merged.base:
            below = (*above.span.stacked_on, merged.span.commit)
            span = Span(above.span.commit, base_commit, below)
            await change_pull(tx, repo, number, *model.retarget(above, merged.base, span))
