import msgspec

from commands.attachments import Stored, no_such_attachment, read_file, store_file
from commands.blobs import release
from commands.handlers import answers, as_it_is, decides, decides_after
from commands.issues.presenting import DELETED_TEXT, Presenter
from commands.issues.threads import open_thread, read_thread, record, require_own_or_maintainer
from commands.session import Session
from commands.transaction import Transaction
from domain.attachments import AttachmentContent
from domain.errors import TooLarge
from domain.issues.attachment_operations import (
    ADD_ATTACHMENT,
    LIST_ATTACHMENTS,
    MAX_ATTACHMENTS,
    READ_ATTACHMENT,
    REMOVE_ATTACHMENT,
    AddAttachment,
    NameAttachment,
)
from domain.issues.events import AttachmentAdded, AttachmentRemoved
from domain.issues.locating import IssueKey, NameIssue, key_of
from domain.issues.thread import ISSUE, AttachmentState, Thread
from domain.issues.views import Attachment, Removed
from domain.operations import Page
from domain.sealed import ERASED_TEXT


class Attached(msgspec.Struct):
    issue: IssueKey
    file: AttachmentState


def _require_room(thread: Thread) -> None:
    if len(thread.attachments) >= MAX_ATTACHMENTS:
        raise TooLarge(f"An issue may have at most {MAX_ATTACHMENTS:,} attachments")


def _existing(thread: Thread, identity: str) -> AttachmentState:
    if identity not in thread.attachments:
        raise no_such_attachment(identity)
    return thread.attachments[identity]


async def _store(session: Session, key: IssueKey, request: AddAttachment) -> Stored:
    _require_room(await read_thread(session, key))
    return await store_file(session, request.name, request.content)


async def _show(session: Session, attached: Attached) -> Attachment:
    shown = await (await Presenter.of(session)).attachment(attached.issue, attached.file)
    if (
        session.is_replay
        and shown.id not in (await read_thread(session, attached.issue)).attachments
    ):
        shown.name = DELETED_TEXT
    return shown


@decides_after(ADD_ATTACHMENT, prepare=_store, present=_show)
async def add(tx: Transaction, key: IssueKey, stored: Stored) -> Attached:
    thread = await open_thread(tx, tx.access, key)
    _require_room(thread)
    added = AttachmentAdded(
        id=tx.new_id(),
        name=tx.seal(stored.name, ISSUE, key.stream_id),
        size=stored.size,
        blob=stored.blob,
        secret=tx.seal(stored.secret, ISSUE, key.stream_id),
    )
    return Attached(key, (await record(tx, thread.issue, added)).attachments[added.id])


@decides(REMOVE_ATTACHMENT, present=as_it_is)
async def remove(tx: Transaction, key: IssueKey, request: NameAttachment) -> Removed:
    thread = await open_thread(tx, tx.access, key)
    file = _existing(thread, request.attachment)
    require_own_or_maintainer(tx.access, thread.issue, file.author)
    await record(tx, thread.issue, AttachmentRemoved(file.id))
    await release(tx, tx.ref("issue/issue", key_of(tx.access, key)), [file.blob])
    return Removed(file.id, "attachment")


async def attachments_of(presenter: Presenter, thread: Thread) -> list[Attachment]:
    files = sorted(thread.attachments.values(), key=lambda file: (file.created_at, file.id))
    shown = [await presenter.attachment(thread.issue, file) for file in files]
    return [attachment for attachment in shown if attachment.name != ERASED_TEXT]


@answers(LIST_ATTACHMENTS)
async def list_attachments(session: Session, key: IssueKey, _: NameIssue) -> Page[Attachment]:
    return Page(await attachments_of(await Presenter.of(session), await read_thread(session, key)))


@answers(READ_ATTACHMENT)
async def read(session: Session, key: IssueKey, request: NameAttachment) -> AttachmentContent:
    file = _existing(await read_thread(session, key), request.attachment)
    return await read_file(session, file, ISSUE.stream(key.stream_id))
