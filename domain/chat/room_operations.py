from typing import Annotated

from msgspec import Meta

from domain.access import the_organisation, the_project, the_visible_projects
from domain.chat.locating import ARRANGE_ROOMS, MARK_CHAT, READ_CHAT, NameRoom, the_room
from domain.chat.rooms import CHAT_MESSAGES
from domain.chat.views import ListedRoom, Member, ReadMark, Room
from domain.inputs import Cursor, Input, Limit, Locator, about, rule
from domain.operations import Command, Page, Query, Route
from domain.projects.operations import ProjectLocator
from domain.tools.declaration import Tool

RoomName = Annotated[
    str,
    rule(
        "must be 1 to 80 letters, digits, dots, hyphens or underscores, starting with a letter "
        "or digit",
        r"^\s*#?[^\W_][\w. -]*$(?!\n)",
        80,
    ),
    about("Such as engineering; it is put in lower case, with hyphens for spaces"),
]
RoomTopic = Annotated[
    str,
    rule("must be one line of at most 500 characters", r"^[^\x00-\x1f\x7f-\x9f]*$(?!\n)", 500),
    about("What the room is for"),
]


def _tidied(name: str) -> str:
    return "-".join(name.lower().replace("#", "").split())


class CreateRoom(Input, frozen=True):
    project: Locator
    name: RoomName
    topic: RoomTopic = ""

    def __post_init__(self) -> None:
        self.tidy("name", _tidied(self.name))


class EditRoom(NameRoom, frozen=True):
    name: RoomName | None = None
    topic: RoomTopic | None = None
    archived: Annotated[bool | None, about("An archived room is kept, and read-only")] = None

    def __post_init__(self) -> None:
        self.tidy("name", self.name and _tidied(self.name))


class ListRooms(Input, frozen=True):
    project: ProjectLocator | None = None
    archived: Annotated[bool, about("Include archived rooms")] = False
    limit: Limit = 200
    cursor: Cursor | None = None


class MarkRead(NameRoom, frozen=True):
    through: Annotated[
        Annotated[int, Meta(ge=0)] | None, about("A message's number (default: the last)")
    ] = None
    thread: Annotated[Locator | None, about("A thread's first message, to mark only that")] = None


class Everyone(Input, frozen=True):
    pass


CREATE_ROOM = Command(
    name="chat.create_conversation",
    help="Create a room for a project's members",
    input=CreateRoom,
    output=Room,
    capability=ARRANGE_ROOMS,
    resource=the_project,
    seals=CHAT_MESSAGES,
    routes=(Route("POST", "/projects/{project}/chat/rooms", 201),),
    cli="chat create",
    positionals=("name",),
)

EDIT_ROOM = Command(
    name="chat.edit_conversation",
    help="Set a room's topic, or rename or archive it",
    input=EditRoom,
    output=Room,
    capability=ARRANGE_ROOMS,
    resource=the_room,
    seals=CHAT_MESSAGES,
    routes=(Route("PATCH", "/chat/rooms/{room}"),),
    cli="chat edit-room",
    positionals=("room",),
)

LIST_ROOMS = Query(
    name="chat.list_conversations",
    help="List your rooms and direct conversations, with what is unread",
    input=ListRooms,
    output=Page[ListedRoom],
    capability=READ_CHAT,
    resource=the_visible_projects,
    routes=(Route("GET", "/projects/{project}/chat/rooms"), Route("GET", "/chat/rooms")),
    cli="chat list",
    tool=Tool(
        ("project", "limit", "cursor"),
        help="List rooms and direct conversations",
        hides=("topic", "unread", "mentions", "read_through"),
        lists_names=True,
    ),
)

VIEW_ROOM = Query(
    name="chat.view_conversation",
    help="Show a room",
    input=NameRoom,
    output=ListedRoom,
    capability=READ_CHAT,
    resource=the_room,
    routes=(Route("GET", "/chat/rooms/{room}"),),
    cli="chat view",
    positionals=("room",),
)

LIST_READERS = Query(
    name="chat.list_members",
    help="List who can read a room, and who of them is online",
    input=NameRoom,
    output=Page[Member],
    capability=READ_CHAT,
    resource=the_room,
    routes=(Route("GET", "/chat/rooms/{room}/members"),),
    cli="chat members",
    positionals=("room",),
)

LIST_ONLINE = Query(
    name="chat.list_online",
    help="List who is online",
    input=Everyone,
    output=Page[Member],
    capability=READ_CHAT,
    resource=the_organisation,
    routes=(Route("GET", "/chat/online"),),
    cli="chat online",
)

MARK_READ = Command(
    name="chat.mark_read",
    help="Mark a room or a thread as read, in your inbox too",
    input=MarkRead,
    output=ReadMark,
    capability=MARK_CHAT,
    resource=the_room,
    routes=(Route("POST", "/chat/rooms/{room}/read"),),
    cli="chat read",
    positionals=("room",),
)
