"""A room's messages, a thread's, one message and its files."""

import re

from commands.attachments import no_such_attachment, read_file
from commands.chat.presenting import load_message, load_root, show_message, show_messages
from commands.handlers import answers
from commands.session import Session
from domain.attachments import AttachmentContent
from domain.chat import message_operations as operations
from domain.chat.locating import MessageKey, NameMessage
from domain.chat.message_operations import NameFile, ReadRoom, ReadThread
from domain.chat.messages import MAX_NUMBER, MESSAGE
from domain.chat.rooms import RoomState
from domain.chat.views import History, Message
from domain.errors import Invalid
from projections.chat import Line

_CURSOR = re.compile(r"(before|after)-([0-9]{1,9})")


async def _page(session: Session, line: Line, request: ReadRoom | ReadThread) -> History:
    """Some messages up to a point and some beyond it. One more on each side shows if it goes on."""
    point, back = _window(request)
    forth, read = request.limit - back, session.snapshot.read
    earlier = await read(line.before, point, back + 1)
    later = [] if point == MAX_NUMBER else await read(line.after, point - 1, forth + 1)
    shown = [*reversed(earlier[:back]), *later[:forth]]
    first, last = (shown[0].number, shown[-1].number) if shown else (point, point - 1)
    return History(
        await show_messages(session, shown),
        next_cursor=f"before-{first}" if len(earlier) > back else None,
        later_cursor=f"after-{last}" if len(later) > forth else None,
    )


def _window(request: ReadRoom | ReadThread) -> tuple[int, int]:
    """A number, and how many of the page's messages come before it."""
    if request.cursor:
        parts = _CURSOR.fullmatch(request.cursor)
        if parts is None:
            raise Invalid("cursor must be the next_cursor or later_cursor of another page")
        return (int(parts[2]), request.limit) if parts[1] == "before" else (int(parts[2]) + 1, 0)
    if request.around:
        return request.around, request.limit // 2
    return MAX_NUMBER, request.limit


@answers(operations.READ_MESSAGES)
async def read_room(session: Session, room: RoomState, request: ReadRoom) -> History:
    return await _page(session, Line(session.org, room.id, 0), request)


@answers(operations.READ_THREAD)
async def read_thread(session: Session, key: MessageKey, request: ReadThread) -> History:
    root = await load_root(session.snapshot, key)
    history = await _page(session, Line(session.org, root.room, root.number), request)
    history.root = await show_message(session, root)
    return history


@answers(operations.VIEW_MESSAGE)
async def view(session: Session, key: MessageKey, _: NameMessage) -> Message:
    return await show_message(session, await load_message(session.snapshot, key))


@answers(operations.READ_FILE)
async def download(session: Session, key: MessageKey, request: NameFile) -> AttachmentContent:
    for file in (await load_message(session.snapshot, key)).files:
        if file.id == request.attachment:
            return await read_file(session, file, MESSAGE.stream(key.stream_id))
    raise no_such_attachment(request.attachment)
