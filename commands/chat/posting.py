"""New messages: plain ones, replies, cards and files."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from commands.attachments import Stored, store_file
from commands.chat.notices import announce_post, read_words
from commands.chat.presenting import load_root, show_outcome
from commands.handlers import decides, decides_after
from commands.references.registry import find
from commands.session import Session
from commands.transaction import Transaction
from domain.attachments import MAX_ATTACHMENT_BYTES
from domain.chat.locating import MessageKey, find_thread, require_voice
from domain.chat.message_operations import POST, REPLY, SHARE, UPLOAD, Post, Share, Upload, Write
from domain.chat.messages import (
    MAX_REPLIES,
    MESSAGE,
    MESSAGE_REF,
    FileState,
    MessageCreated,
    MessageEvent,
    MessageState,
    ThreadGrew,
    message_id,
)
from domain.chat.rooms import CHANNEL_REF, ROOMS, RoomCreated, RoomState
from domain.errors import Conflict, TooLarge
from domain.events import numbered
from domain.references.model import Target


class Draft(NamedTuple):
    body: str
    # Any message of the thread to put it in.
    thread: str | None = None
    cards: Sequence[Target] = ()
    files: Sequence[Stored] = ()


async def change_message(
    tx: Transaction, message: MessageState, event: MessageEvent
) -> MessageState:
    changed = await tx.append(MESSAGE, message.stream_id, tx.ref(MESSAGE_REF, message.id), event)
    assert changed is not None
    return changed


async def post_message(tx: Transaction, room: RoomState, draft: Draft) -> MessageState:
    """For any command that seals the chat scope, and has found the room as its caller."""
    require_voice(tx.access, room)
    root = await _root_for(tx, room, draft.thread) if draft.thread else None
    if room.created_at is None:
        await _begin_direct(tx, room)
    number = await tx.next_number(MESSAGE, room.id)
    identity = numbered(room.id, number)
    words = read_words(tx, room, identity, draft.body, draft.cards)
    files = tuple(_sealed(tx, identity, draft.files))
    created = MessageCreated(room.id, number, words, root.number if root else 0, files)
    message = tx.start(MESSAGE, identity, tx.ref(MESSAGE_REF, message_id(room.id, number)), created)
    assert message is not None
    if root:
        await change_message(tx, root, ThreadGrew())
    await announce_post(tx, room, message, root)
    return message


async def _root_for(tx: Transaction, room: RoomState, locator: str) -> MessageState:
    root = await load_root(tx, find_thread(tx.access, room, locator))
    if root.replies >= MAX_REPLIES:
        raise TooLarge(f"A thread may have at most {MAX_REPLIES:,} replies; go on in a new one")
    return root


async def _begin_direct(tx: Transaction, room: RoomState) -> None:
    for person in filter(None, map(tx.access.directory.people.find, room.members)):
        if not person.active:
            raise Conflict(f"{person.name} is deactivated")
    tx.access.directory.rooms.require_allowance(tx.access.person.id)
    created = RoomCreated(room.id, room.kind, None, room.members, "", None)
    await tx.append(ROOMS, "", tx.ref(CHANNEL_REF, room.id), created)


def _sealed(tx: Transaction, identity: str, files: Sequence[Stored]) -> Iterable[FileState]:
    for number, (name, size, blob, secret) in enumerate(files, 1):
        sealed_name, sealed_secret = (tx.seal(text, MESSAGE, identity) for text in (name, secret))
        yield FileState(str(number), sealed_name, size, blob, sealed_secret)


@decides(POST, present=show_outcome)
async def post(tx: Transaction, room: RoomState, request: Post) -> MessageState:
    return await post_message(tx, room, Draft(request.body))


@decides(REPLY, present=show_outcome)
async def reply(tx: Transaction, key: MessageKey, request: Write) -> MessageState:
    return await post_message(tx, key.room, Draft(request.body, request.message))


async def _find_card(session: Session, _: RoomState, request: Share) -> Draft:
    target, described = await find(session, request.ref)
    body = f"{request.body.strip()}\n\n{session.ref(target.kind, described.name)}".strip()
    return Draft(body, request.thread, [target])


async def _store_files(session: Session, room: RoomState, request: Upload) -> Draft:
    require_voice(session.access, room)
    if sum(len(file.content) for file in request.files) > MAX_ATTACHMENT_BYTES:
        raise TooLarge("A message's files may have at most 50 MiB together")
    files = [await store_file(session, file.name, file.content) for file in request.files]
    return Draft(request.body, request.thread, files=files)


decides_after(SHARE, _find_card, show_outcome)(post_message)
decides_after(UPLOAD, _store_files, show_outcome)(post_message)
