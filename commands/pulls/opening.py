"""Opening, editing, closing and reopening."""

from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from commands.code.branches import existing_branch
from commands.code.reading import reader_of
from commands.handlers import decides, decides_after
from commands.pulls.records import change_pull, find_pull, seal_text, show
from commands.session import Session
from commands.transaction import Transaction
from domain.errors import Conflict, Invalid, TooLarge
from domain.git.model import GIT, GitState
from domain.git.names import BRANCHES
from domain.pulls import events, model
from domain.pulls.closing import closed_keys
from domain.pulls.codeowners import OwnedFiles
from domain.pulls.events import PullEvent, Span, Written
from domain.pulls.index import OPEN_PULLS
from domain.pulls.model import PULL, present_span, require_open
from domain.pulls.operations import (
    CLOSE_PULL,
    EDIT_PULL,
    OPEN_PULL,
    READY_PULL,
    REOPEN_PULL,
    EditPull,
    NamePull,
    OpenPull,
)
from domain.pulls.readiness import Team
from domain.pulls.summary import Summary
from domain.repos.model import Repo, require_unarchived
from domain.roles import Rank
from store.git.changes import fork_of, read_ownership

MAX_OWNERS_ASKED = 15
MAX_OPEN = 10_000


@dataclass(frozen=True)
class Opening:
    request: OpenPull
    base: str
    owned: list[OwnedFiles]


def _span_between(git: GitState, head: str, base: str) -> Span:
    if head == base:
        raise Invalid(f"The head and the base are both {head}; choose two branches")
    return Span(git.refs[existing_branch(git, head)], git.refs[existing_branch(git, base)])


async def _require_no_twin(tx: Transaction, repo: Repo, head: str, base: str) -> None:
    if twin := (await tx.load(OPEN_PULLS, repo.id)).between(head, base):
        raise Conflict(f"#{twin} is already open from {head} into {base}")


async def _require_room(tx: Transaction, repo: Repo) -> None:
    if len((await tx.load(OPEN_PULLS, repo.id)).listings) >= MAX_OPEN:
        raise TooLarge(f"A repository may have at most {MAX_OPEN:,} open pull requests; close some")


def _written(tx: Transaction, repo: Repo, number: int, text: str) -> Written:
    return Written(seal_text(tx, repo, number, text), closed_keys(text))


def _reviewers(tx: Transaction, repo: Repo, author: str, names: Iterable[str]) -> list[str]:
    people = [tx.access.find_person(name.removeprefix("@")) for name in names]
    for person in people:
        if person.id == author:
            raise Invalid(f"{person.name} is the author, and so cannot be a reviewer")
        if not Team(tx.access, repo).holds(person.id, Rank.READER):
            raise Invalid(f"{person.name} cannot see {repo.name}; add them to its project first")
    return [person.id for person in people]


async def _prepare_opening(session: Session, repo: Repo, request: OpenPull) -> Opening:
    reader = await reader_of(session, repo)
    base = request.base or (reader.state.default_ref or "").removeprefix(BRANCHES)
    span = _span_between(reader.state, request.head, base)
    fork = await fork_of(reader, span)
    if fork is None:
        raise Invalid(f"{request.head} and {base} share no history")
    if fork == span.commit:
        raise Invalid(f"{base} already has every commit of {request.head}")
    return Opening(request, base, await read_ownership(reader, span.base_commit, fork, span.commit))


@decides_after(OPEN_PULL, _prepare_opening, show)
async def open_pull(tx: Transaction, repo: Repo, opening: Opening) -> Summary:
    require_unarchived(repo)
    request, base, author = opening.request, opening.base, tx.access.person.id
    await _require_no_twin(tx, repo, request.head, base)
    await _require_room(tx, repo)
    number = await tx.next_number(PULL, repo.id)
    opened = events.PullOpened(
        id=tx.new_id(),
        repo=repo.id,
        number=number,
        title=_written(tx, repo, number, request.title),
        body=_written(tx, repo, number, request.body),
        head=request.head,
        base=base,
        span=_span_between(await tx.load(GIT, repo.id), request.head, base),
        draft=request.draft,
    )
    named = (owner for files in opening.owned for owner in files.owners)
    owners = [person.id for person in Team(tx.access, repo).owners(named, author)]
    asked = [*_reviewers(tx, repo, author, request.reviewer), *owners[:MAX_OWNERS_ASKED]]
    requests = map(events.ReviewRequested, dict.fromkeys(asked))
    return (await change_pull(tx, repo, number, opened, *requests)).summary


async def _writable(tx: Transaction, repo: Repo, number: int) -> Summary:
    require_unarchived(repo)
    return (await find_pull(tx, repo, number)).summary


@decides(EDIT_PULL, present=show)
async def edit(tx: Transaction, repo: Repo, request: EditPull) -> Summary:
    pull = await _writable(tx, repo, request.number)
    changes = [*_reworded(tx, repo, pull, request), *_review_requests(tx, repo, pull, request)]
    if request.draft is not None:
        changes += _set_draft(pull, request.draft)
    if request.base and request.base != pull.base:
        require_open(pull)
        span = _span_between(await tx.load(GIT, repo.id), pull.head, request.base)
        await _require_no_twin(tx, repo, pull.head, request.base)
        changes += model.retarget(pull, request.base, span)
    return (await change_pull(tx, repo, pull.number, *changes)).summary


def _reworded(tx: Transaction, repo: Repo, pull: Summary, request: EditPull) -> list[PullEvent]:
    if request.title is None and request.body is None:
        return []
    if tx.access.person.id != pull.proposer:
        tx.access.require_rank(Rank.MAINTAINER, repo, "change someone else's words")
    title, body = (
        None if text is None else _written(tx, repo, pull.number, text)
        for text in (request.title and request.title.strip(), request.body)
    )
    return [events.PullEdited(title, body)]


def _review_requests(
    tx: Transaction, repo: Repo, pull: Summary, request: EditPull
) -> list[PullEvent]:
    added = dict.fromkeys(_reviewers(tx, repo, pull.proposer, request.add_reviewer))
    removed = {tx.access.find_person(name).id for name in request.remove_reviewer}
    if added:
        require_open(pull)
    return [
        *(events.ReviewRequested(person) for person in added if person not in pull.awaited),
        *(events.ReviewRequestRemoved(person) for person in pull.awaited if person in removed),
    ]


def _set_draft(pull: Summary, draft: bool) -> list[PullEvent]:
    if draft == pull.draft:
        return []
    require_open(pull)
    cancelled = model.cancel_merge(pull, "it became a draft") if draft else []
    return [events.DraftSet(draft), *cancelled]


@decides(READY_PULL, present=show)
async def ready(tx: Transaction, repo: Repo, request: NamePull) -> Summary:
    pull = await _writable(tx, repo, request.number)
    return (await change_pull(tx, repo, pull.number, *_set_draft(pull, False))).summary


@decides(CLOSE_PULL, present=show)
async def close(tx: Transaction, repo: Repo, request: NamePull) -> Summary:
    pull = await _writable(tx, repo, request.number)
    if pull.state == "closed":
        return pull
    require_open(pull)
    closed = events.PullClosed(present_span(pull, await tx.load(GIT, repo.id)).base_commit)
    return (await change_pull(tx, repo, pull.number, closed)).summary


@decides(REOPEN_PULL, present=show)
async def reopen(tx: Transaction, repo: Repo, request: NamePull) -> Summary:
    pull = await _writable(tx, repo, request.number)
    if pull.state == "open":
        return pull
    if pull.state == "merged":
        raise Conflict(f"#{pull.number} is merged, and cannot be reopened")
    span = _span_between(await tx.load(GIT, repo.id), pull.head, pull.base)
    await _require_no_twin(tx, repo, pull.head, pull.base)
    await _require_room(tx, repo)
    changes: list[PullEvent] = [events.PullReopened()]
    if span.commit != pull.span.commit:
        changes.append(events.PullPushed(replace(span, stacked_on=pull.span.stacked_on)))
    return (await change_pull(tx, repo, pull.number, *changes)).summary
