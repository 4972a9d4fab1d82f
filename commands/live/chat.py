"""The topics `chat` and `chat:ROOM`."""

from commands.chat.presenting import room_fields, show_message
from commands.live.topics import Shown, Topic, declare
from commands.session import Session
from domain.access import Directory
from domain.chat.locating import READ_CHAT, find_room, holders_for, may_read
from domain.chat.messages import MESSAGE, READ_MARK
from domain.chat.rooms import CHANNEL_REF, ROOMS, RoomState
from domain.chat.views import ReadMark, Room
from domain.events import Record


def _room_of(directory: Directory, record: Record) -> RoomState:
    if ROOMS.holds(record):
        return directory.rooms.register[ROOMS.decode(record).id]
    first, _, second = record.stream_id.partition("/")
    return directory.rooms.register[second if READ_MARK.holds(record) else first]


def _keys_of(directory: Directory, record: Record) -> tuple[str, ...]:
    room = _room_of(directory, record)
    if READ_MARK.holds(record):
        return record.actor, f"{record.actor}/{room.id}"
    return room.id, *room.holders


async def _follow(session: Session, name: str) -> list[str]:
    if not name:
        return holders_for(session.access)
    room = find_room(session.access, name)
    return [room.id, f"{session.access.person.id}/{room.id}"]


async def _show(session: Session, record: Record) -> Shown | None:
    room = _room_of(session.access.directory, record)
    if not may_read(session.access, room):
        return None
    if MESSAGE.holds(record):
        state = await session.snapshot.load(MESSAGE, record.stream_id)
        assert state is not None
        message = await show_message(session, state)
        return Shown(message.ref, message)
    ref = session.ref(CHANNEL_REF, room.id)
    if ROOMS.holds(record):
        return Shown(ref, Room(**await room_fields(session, room)))
    is_own = record.actor == session.access.person.id
    return Shown(ref, ReadMark(room.id, READ_MARK.decode(record).through)) if is_own else None


declare(
    Topic(
        name="chat",
        capability=READ_CHAT,
        streams=(MESSAGE, ROOMS, READ_MARK),
        keys_of=_keys_of,
        follow=_follow,
        show=_show,
    )
)
