import msgspec
from msgspec.structs import replace

from commands.handlers import as_it_is, decides
from commands.issues.presenting import DELETED_TEXT, LEFT_OUT, Presenter
from commands.issues.threads import open_thread, read_thread, record, require_own_or_maintainer
from commands.session import Session
from commands.transaction import Transaction
from domain.errors import Forbidden, NotFound, TooLarge
from domain.issues.comment_operations import (
    ADD_COMMENT,
    DELETE_COMMENT,
    EDIT_COMMENT,
    MAX_COMMENTS,
    AddComment,
    EditComment,
    NameComment,
)
from domain.issues.events import CommentCreated, CommentDeleted, CommentEdited
from domain.issues.locating import IssueKey
from domain.issues.thread import ISSUE, CommentState, Thread
from domain.issues.views import Comment, Removed


class Written(msgspec.Struct):
    issue: IssueKey
    comment: CommentState


async def _show(session: Session, written: Written) -> Comment:
    presenter, comment = await Presenter.of(session), written.comment
    if session.is_replay:
        now = (await read_thread(session, written.issue)).comments.get(comment.id)
        if now is None:
            return await presenter.comment(written.issue, comment, DELETED_TEXT)
        comment = replace(comment, body=now.body)
    return await presenter.comment(written.issue, comment)


def _without_text(written: Written) -> Written:
    return Written(written.issue, replace(written.comment, body=LEFT_OUT))


def _existing(thread: Thread, identity: str) -> CommentState:
    if identity not in thread.comments:
        raise NotFound(f"Comment {identity} was not found")
    return thread.comments[identity]


@decides(ADD_COMMENT, present=_show, keep=_without_text)
async def add(tx: Transaction, key: IssueKey, request: AddComment) -> Written:
    issue = (await open_thread(tx, tx.access, key)).issue
    if issue.comment_count >= MAX_COMMENTS:
        raise TooLarge(f"An issue may have at most {MAX_COMMENTS:,} comments; go on in a new one")
    created = CommentCreated(tx.new_id(), tx.seal(request.body, ISSUE, key.stream_id))
    return Written(key, (await record(tx, issue, created)).comments[created.id])


@decides(EDIT_COMMENT, present=_show, keep=_without_text)
async def edit(tx: Transaction, key: IssueKey, request: EditComment) -> Written:
    thread = await open_thread(tx, tx.access, key)
    comment = _existing(thread, request.comment)
    if comment.author != tx.access.person.id:
        raise Forbidden("Only its author may edit a comment")
    if request.body != await tx.open(comment.body, ISSUE, key.stream_id):
        edited = CommentEdited(comment.id, tx.seal(request.body, ISSUE, key.stream_id))
        thread = await record(tx, thread.issue, edited)
    return Written(key, thread.comments[comment.id])


@decides(DELETE_COMMENT, present=as_it_is)
async def delete(tx: Transaction, key: IssueKey, request: NameComment) -> Removed:
    thread = await open_thread(tx, tx.access, key)
    comment = _existing(thread, request.comment)
    require_own_or_maintainer(tx.access, thread.issue, comment.author)
    await record(tx, thread.issue, CommentDeleted(comment.id))
    return Removed(comment.id, "comment")
