"""A room's page, with a thread beside it, and the page for starting a conversation."""

from typing import Any

from domain.attachments import MAX_UPLOAD_BYTES
from domain.chat import message_operations as messages
from domain.chat import room_operations as rooms
from domain.chat.locating import (
    ARRANGE_ROOMS,
    POST_IN_CHAT,
    find_room,
    has_voice,
    may_moderate,
    readers_of,
)
from domain.chat.views import History, ListedRoom
from domain.code.views import Download
from domain.errors import NotFound, Refusal
from edge.api import error_response, json_response
from edge.web.chat.actions import act
from edge.web.code.downloads import image_type, send_file
from edge.web.projects import projects_allowing
from edge.web.visit import Page, Visit, page


async def listed_rooms(visit: Visit, archived: bool = False) -> list[ListedRoom]:
    return await visit.every(rooms.LIST_ROOMS, archived=archived)


def about_room(visit: Visit, locator: str) -> dict[str, Any]:
    """What it takes to draw a room's messages."""
    access = visit.session.access
    room = find_room(access, locator)
    # A direct conversation has no address by id until something is said in it.
    name = room.id if room.created_at else locator
    return {
        "locator": name,
        "address": f"{visit.root}/chat/{name}",
        "may_post": has_voice(access, room) and visit.may(POST_IN_CHAT) and not room.archived,
        "may_react": not room.archived,
        "may_moderate": may_moderate(access, room),
        "image_type": image_type,
    }


@page("/chat")
async def chat_home(visit: Visit) -> Page:
    listed = await listed_rooms(visit)
    if not listed:
        return visit.redirect("/chat/new")
    busiest = max(
        listed, key=lambda room: (room.mentions > 0, room.last_message_at or room.created_at)
    )
    return visit.redirect(f"/chat/{busiest.id}")


@page("/chat/new", "GET", "POST")
async def new_conversation(visit: Visit) -> Page:
    refusal, access = None, visit.session.access
    try:
        if "name" in visit.form:
            room = await visit.execute(
                rooms.CREATE_ROOM, **visit.posted("project", "name", "topic")
            )
            return visit.redirect(f"/chat/{room.id}")
        if visit.request.method == "POST":
            names = [name for field, name in visit.form.items() if field.startswith("with.")]
            direct = await visit.query(rooms.VIEW_ROOM, room="@" + ",".join(names))
            return visit.redirect(f"/chat/{direct.id if direct.created_at else direct.name}")
    except Refusal as error:
        refusal = error
    listed = await listed_rooms(visit, archived=True)
    return visit.render(
        "chat/new.html",
        refusal,
        rooms=[room for room in listed if not room.archived],
        archived=[room for room in listed if room.archived],
        projects=projects_allowing(visit, ARRANGE_ROOMS),
        people=sorted((one.name for one in access.directory.people if one.active), key=str.lower),
    )


@page("/chat/{room:str}", "GET", "POST", max_bytes=MAX_UPLOAD_BYTES)
async def room_page(visit: Visit) -> Page:
    """A script posts with `?quietly=1`, and is answered in JSON."""
    locator, refusal = visit.path("room"), None
    if visit.request.method == "POST":
        try:
            done = await act(visit, locator)
        except Refusal as error:
            if visit.asked("quietly"):
                return error_response(error)
            refusal = error
        else:
            if visit.asked("quietly"):
                return json_response(done)
            thread = getattr(done, "thread", None)
            ending = f"?thread={thread}" if thread else ""
            return visit.redirect(f"/chat/{find_room(visit.session.access, locator).id}{ending}")
    thread = visit.form.get("thread") or visit.asked("thread").get("thread")
    return await _render(
        visit,
        locator,
        await visit.query(messages.READ_MESSAGES, room=locator, **visit.asked("cursor")),
        await _thread(visit, thread, cursor=visit.asked("replies").get("replies")),
        refusal,
    )


async def _thread(visit: Visit, message: str | None, **window: object) -> History | None:
    try:
        return (
            await visit.query(messages.READ_THREAD, message=message, **window) if message else None
        )
    except NotFound:
        return None


def _message_in_path(visit: Visit) -> str:
    return f"{visit.path('room')}-{visit.path('number')}"


@page("/chat/{room:str}/{number:str}")
async def message_page(visit: Visit) -> Page:
    """The message among its neighbours."""
    message = await visit.query(messages.VIEW_MESSAGE, message=_message_in_path(visit))
    thread = None
    if message.thread or message.reply_count:
        thread = await _thread(visit, message.id, around=message.number if message.thread else None)
    in_room = thread.root if thread and thread.root else message
    history = await visit.query(messages.READ_MESSAGES, room=message.room, around=in_room.number)
    return await _render(
        visit, message.room, history, thread, targets=(message.number, in_room.number)
    )


@page("/chat/{room:str}/{number:str}/{attachment:str}")
async def download(visit: Visit) -> Page:
    file = await visit.query(
        messages.READ_FILE, message=_message_in_path(visit), attachment=visit.path("attachment")
    )
    return send_file(Download(file.name, file.content))


async def _render(
    visit: Visit,
    locator: str,
    history: History,
    thread: History | None,
    refusal: Refusal | None = None,
    targets: tuple[int, ...] = (),
) -> Page:
    access = visit.session.access
    state = find_room(access, locator)
    room = await visit.query(rooms.VIEW_ROOM, room=locator)
    return visit.render(
        "chat/room.html",
        refusal,
        room=room,
        rooms=await listed_rooms(visit),
        readers=sorted((person.name for person in readers_of(access, state)), key=str.lower),
        history=history,
        thread=thread if thread and thread.root and thread.root.room == room.id else None,
        targets=targets,
        may_arrange=room.project and access.may(ARRANGE_ROOMS, state),
        may_rename=state.creator == access.person.id or may_moderate(access, state),
        **about_room(visit, room.id if room.created_at else room.name),
    )
