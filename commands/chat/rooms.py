"""Making, changing and listing rooms."""

import secrets

from commands.chat.presenting import room_fields
from commands.handlers import answers, decides
from commands.session import Session
from commands.transaction import Transaction
from domain.access import Projects
from domain.chat import room_operations as operations
from domain.chat.locating import NameRoom, label_of, may_moderate, readers_of
from domain.chat.room_operations import CreateRoom, EditRoom, ListRooms
from domain.chat.rooms import CHANNEL_REF, ROOMS, RoomChanged, RoomCreated, RoomState
from domain.chat.views import ListedRoom, Member, Room
from domain.errors import Conflict, Forbidden, Invalid
from domain.operations import Page, page_by_name
from domain.projects.model import Project
from domain.sealed import Sealed
from projections.chat import count_unread
from store import presence


async def _show(session: Session, identity: str) -> Room:
    return Room(**await room_fields(session, session.access.directory.rooms.register[identity]))


def _require_free(tx: Transaction, project_id: str, name: str) -> None:
    if tx.access.directory.rooms.register.find(f"{project_id}/{name}"):
        raise Conflict(f"The project already has a room named {name}")


def _seal_topic(tx: Transaction, topic: str) -> Sealed | None:
    return tx.seal(topic.strip(), ROOMS, "") if topic.strip() else None


@decides(operations.CREATE_ROOM, present=_show)
async def create(tx: Transaction, project: Project, request: CreateRoom) -> str:
    _require_free(tx, project.id, request.name)
    tx.access.directory.rooms.require_allowance(tx.access.person.id)
    identity, topic = secrets.token_hex(8), _seal_topic(tx, request.topic)
    created = RoomCreated(identity, "project", project.id, (), request.name, topic)
    await tx.append(ROOMS, "", tx.ref(CHANNEL_REF, identity), created)
    return identity


@decides(operations.EDIT_ROOM, present=_show)
async def edit(tx: Transaction, room: RoomState, request: EditRoom) -> str:
    if room.project_id is None:
        raise Invalid("A direct conversation has no name or topic, and cannot be archived")
    name, topic = request.name or room.name, room.topic
    archived = room.archived if request.archived is None else request.archived
    is_keeper = room.creator == tx.access.person.id or may_moderate(tx.access, room)
    if (name, archived) != (room.name, room.archived) and not is_keeper:
        raise Forbidden("Only its creator or a maintainer may rename or archive a room")
    if name != room.name:
        _require_free(tx, room.project_id, name)
    if request.topic not in (None, await tx.open(topic, ROOMS, "") if topic else ""):
        topic = _seal_topic(tx, request.topic or "")
    if (name, topic, archived) != (room.name, room.topic, room.archived):
        changed = RoomChanged(room.id, name, topic, archived)
        await tx.append(ROOMS, "", tx.ref(CHANNEL_REF, room.id), changed)
    return room.id


async def _with_counts(session: Session, rooms: list[RoomState]) -> list[ListedRoom]:
    identities = [room.id for room in rooms]
    counts = await session.snapshot.read(count_unread, session.access.person.id, identities)
    return [
        ListedRoom(
            **await room_fields(session, room),
            unread=counts[room.id].messages,
            mentions=counts[room.id].mentions if room.project_id else counts[room.id].messages,
            read_through=counts[room.id].read_through,
            last_message_at=counts[room.id].last_at,
        )
        for room in rooms
    ]


@answers(operations.LIST_ROOMS)
async def list_rooms(session: Session, projects: Projects, request: ListRooms) -> Page[ListedRoom]:
    access = session.access
    directory = access.directory

    def place(room: RoomState) -> str:
        if room.project_id:
            return f"1 {directory.projects[room.project_id].prefix} {room.name}"
        return f"2 {label_of(access, room)}"

    rooms = (
        room
        for holder in (*projects.ids, access.person.id)
        for room in directory.rooms.held_by(holder)
        if request.archived or not room.archived
    )
    shown, cursor = page_by_name(rooms, place, request.cursor, request.limit)
    return Page(await _with_counts(session, shown) if shown else [], cursor)


@answers(operations.VIEW_ROOM)
async def view(session: Session, room: RoomState, _: NameRoom) -> ListedRoom:
    return (await _with_counts(session, [room]))[0]


async def _online(session: Session) -> set[str] | None:
    return await presence.online(session.stores.settings.valkey_url, session.org)


@answers(operations.LIST_READERS)
async def list_readers(session: Session, room: RoomState, _: NameRoom) -> Page[Member]:
    online = await _online(session)
    readers = sorted(readers_of(session.access, room), key=lambda person: person.name.lower())
    return Page([Member(one.name, None if online is None else one.id in online) for one in readers])


@answers(operations.LIST_ONLINE)
async def list_online(session: Session, _: object, __: object) -> Page[Member]:
    people = filter(None, map(session.access.directory.people.find, await _online(session) or ()))
    return Page([Member(name, True) for name in sorted(one.name for one in people if one.active)])
