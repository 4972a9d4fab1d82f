"""Writing, changing and resolving comments, whether published or still pending."""

from typing import NamedTuple

from msgspec.structs import replace

from commands.handlers import decides, decides_after
from commands.pulls.changes import changed_file, changes_of
from commands.pulls.records import change_pull, find_pull, pull_name, seal_text
from commands.pulls.threads import show_comment
from commands.session import Session
from commands.transaction import Transaction
from domain.access import Access
from domain.errors import Forbidden, Invalid, NotFound
from domain.pulls import events
from domain.pulls.desk import (
    DESK,
    MAX_PENDING,
    CommentDrafted,
    Desk,
    DeskEvent,
    DraftsDropped,
    desk_id,
)
from domain.pulls.events import Place, Remark
from domain.pulls.model import PullState, require_room_for_remarks
from domain.pulls.review_operations import (
    ADD_COMMENT,
    DELETE_COMMENT,
    EDIT_COMMENT,
    RESOLVE_THREAD,
    UNRESOLVE_THREAD,
    AddComment,
    EditComment,
    NameComment,
)
from domain.pulls.summary import Summary
from domain.pulls.views import Comment
from domain.repos.model import Repo, require_unarchived
from domain.roles import Rank
from store.git.changes import count_lines
from store.git.diffs import SUBMODULE_MODE

ID_LENGTH = 12


class Commented(NamedTuple):
    """A receipt names the comment and holds none of it, so no replay serves deleted text."""

    repo_id: str
    number: int
    comment: str


async def _show(session: Session, commented: Commented) -> Comment:
    repo = session.access.directory.repos[commented.repo_id]
    pull = await find_pull(session.snapshot, repo, commented.number)
    desk = await session.snapshot.load(DESK, desk_id(pull.summary, session.access.actor))
    published = pull.comments.get(commented.comment)
    comment = published or desk.drafts[commented.comment]
    return await show_comment(session, pull.summary, comment, pending=published is None)


def short_id(tx: Transaction) -> str:
    return tx.new_id()[-ID_LENGTH:]


async def change_desk(tx: Transaction, repo: Repo, pull: Summary, *changes: DeskEvent) -> Desk:
    subject = tx.ref("git/pr", pull_name(repo, pull.number))
    return await tx.append(DESK, desk_id(pull, tx.access.actor), subject, *changes)


class Found(NamedTuple):
    pull: PullState
    remark: Remark
    author: str
    is_pending: bool


async def _find(tx: Transaction, repo: Repo, number: int, locator: str) -> Found:
    require_unarchived(repo)
    pull, identity = await find_pull(tx, repo, number), comment_id(tx.access, locator)
    pending = (await change_desk(tx, repo, pull.summary)).pending
    comment = pull.comments.get(identity) or pending.get(identity)
    if comment is None:
        raise NotFound(f"Comment {locator} was not found")
    return Found(pull, comment.remark, comment.author, identity in pending)


def comment_id(access: Access, locator: str) -> str:
    return access.organisation.unref("git/comment", locator).rpartition(":")[2]


async def _find_place(
    session: Session, repo: Repo, request: AddComment
) -> tuple[AddComment, Place | None]:
    if not request.path:
        return request, None
    changes = await changes_of(session, repo, request)
    file, last = await changed_file(changes, request.path), request.line or 0
    side = request.side if last else "new" if file.new_id else "old"
    blob, mode = (file.new_id, file.new_mode) if side == "new" else (file.old_id, file.old_mode)
    if blob is None:
        raise Invalid(f"{file.path} is {file.status} here, and so has no {side} side")
    if last:
        count = 0 if mode == SUBMODULE_MODE else await count_lines(changes.reader, blob)
        if last > count:
            raise Invalid(f"The {side} side of {file.path} has {count} lines of text, not {last}")
    return request, Place(changes.head, file.path, side, blob, request.first_line or last, last)


@decides_after(ADD_COMMENT, _find_place, _show)
async def add(tx: Transaction, repo: Repo, placed: tuple[AddComment, Place | None]) -> Commented:
    require_unarchived(repo)
    request, place = placed
    pull = await find_pull(tx, repo, request.number)
    identity, is_pending = short_id(tx), request.pending
    thread = identity
    if request.reply_to:
        thread = (await _find(tx, repo, request.number, request.reply_to)).remark.thread
        # A reply cannot be seen before its thread is.
        is_pending = is_pending or thread not in pull.comments
    remark = Remark(identity, thread, seal_text(tx, repo, request.number, request.body), place)
    if is_pending:
        desk = await change_desk(tx, repo, pull.summary, CommentDrafted(remark))
        if len(desk.pending) > MAX_PENDING:
            raise Invalid(f"A review can hold {MAX_PENDING} comments; submit this one first")
        # With the review that will publish them.
        require_room_for_remarks(pull, len(desk.drafts) + 1)
    else:
        require_room_for_remarks(pull, 1)
        await change_pull(tx, repo, request.number, events.CommentAdded(remark))
    return Commented(repo.id, request.number, identity)


@decides(EDIT_COMMENT, present=_show)
async def edit(tx: Transaction, repo: Repo, request: EditComment) -> Commented:
    pull, remark, author, is_pending = await _find(tx, repo, request.number, request.comment)
    if author != tx.access.person.id:
        raise Forbidden("Only its author can change a comment")
    body = seal_text(tx, repo, request.number, request.body)
    if is_pending:
        await change_desk(tx, repo, pull.summary, CommentDrafted(replace(remark, body=body)))
    elif pull.comments[remark.id].deleted:
        raise NotFound(f"Comment {request.comment} was deleted")
    else:
        await change_pull(tx, repo, request.number, events.CommentEdited(remark.id, body))
    return Commented(repo.id, request.number, remark.id)


@decides(DELETE_COMMENT, present=_show)
async def delete(tx: Transaction, repo: Repo, request: NameComment) -> Commented:
    pull, remark, author, is_pending = await _find(tx, repo, request.number, request.comment)
    if not tx.access.answers_for(author):
        tx.access.require_rank(Rank.MAINTAINER, repo, "delete someone else's comment")
    if is_pending:
        pending = (await change_desk(tx, repo, pull.summary)).pending.values()
        ids = [one.remark.id for one in pending if remark.id in (one.remark.id, one.remark.thread)]
        await change_desk(tx, repo, pull.summary, DraftsDropped(ids))
    elif not pull.comments[remark.id].deleted:
        await change_pull(tx, repo, request.number, events.CommentDeleted(remark.id))
    return Commented(repo.id, request.number, remark.id)


@decides(RESOLVE_THREAD, present=_show)
async def resolve(tx: Transaction, repo: Repo, request: NameComment) -> Commented:
    return await _set_resolved(tx, repo, request, True)


@decides(UNRESOLVE_THREAD, present=_show)
async def unresolve(tx: Transaction, repo: Repo, request: NameComment) -> Commented:
    return await _set_resolved(tx, repo, request, False)


async def _set_resolved(
    tx: Transaction, repo: Repo, request: NameComment, resolved: bool
) -> Commented:
    found = await _find(tx, repo, request.number, request.comment)
    first = found.pull.comments.get(found.remark.thread)
    if first is None or first.remark.place is None:
        raise Invalid("Only a published thread on a file can be resolved")
    if tx.access.person.id != first.author:
        tx.access.require_rank(Rank.WRITER, repo, "resolve someone else's thread")
    if resolved != bool(first.resolved_by):
        await change_pull(
            tx, repo, request.number, events.ThreadResolved(first.remark.id, resolved)
        )
    return Commented(repo.id, request.number, first.remark.id)
