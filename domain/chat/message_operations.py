from typing import Annotated

from msgspec import Meta

from domain.attachments import MAX_UPLOAD_BYTES, AttachmentContent, FileContent, FileName
from domain.chat.locating import (
    POST_IN_CHAT,
    REACT_IN_CHAT,
    READ_CHAT,
    NameMessage,
    NameRoom,
    the_message,
    the_room,
)
from domain.chat.rooms import CHAT_MESSAGES
from domain.chat.views import History, Message
from domain.inputs import Cursor, Input, Limit, Locator, about, rule
from domain.operations import Command, Query, Route
from domain.tools.declaration import Tool

MAX_LENGTH = 40_000
MAX_FILES = 10

MessageText = Annotated[
    str,
    rule(f"must hold some text, and at most {MAX_LENGTH:,} characters", r"\S", MAX_LENGTH),
    about("The message, in Markdown"),
]
Caption = Annotated[str, Meta(max_length=MAX_LENGTH), about("Words to go with it, in Markdown")]
InThread = Annotated[Locator | None, about("A message in whose thread to put it")]
Around = Annotated[
    Annotated[int, Meta(ge=1, le=10**9)] | None, about("A message's number, to start there")
]


class Post(NameRoom, frozen=True):
    body: MessageText


class Share(NameRoom, frozen=True):
    ref: Annotated[Locator, about("A myelin:// ref, an issue's key or REPO#N")]
    body: Caption = ""
    thread: InThread = None


class NewFile(Input, frozen=True):
    name: FileName
    content: FileContent


class Upload(NameRoom, frozen=True):
    files: Annotated[list[NewFile], Meta(min_length=1, max_length=MAX_FILES)]
    body: Caption = ""
    thread: InThread = None


class Write(NameMessage, frozen=True):
    body: MessageText


class React(NameMessage, frozen=True):
    emoji: Annotated[str, Meta(max_length=80), about("An emoji or its name, such as tada or +1")]


class NameFile(NameMessage, frozen=True):
    attachment: Annotated[Locator, about("The attachment's id")]


class ReadRoom(NameRoom, frozen=True):
    limit: Limit = 50
    cursor: Cursor | None = None
    around: Around = None


class ReadThread(NameMessage, frozen=True):
    limit: Limit = 50
    cursor: Cursor | None = None
    around: Around = None


POST = Command(
    name="chat.post",
    help="Send a message to a room, or to people",
    input=Post,
    output=Message,
    capability=POST_IN_CHAT,
    resource=the_room,
    seals=CHAT_MESSAGES,
    routes=(Route("POST", "/chat/rooms/{room}/messages", 201),),
    cli="chat send",
    positionals=("room", "body"),
    tool=Tool(("room", "body"), creates=True),
)

REPLY = Command(
    name="chat.reply",
    help="Reply in a message's thread",
    input=Write,
    output=Message,
    capability=POST_IN_CHAT,
    resource=the_message,
    seals=CHAT_MESSAGES,
    routes=(Route("POST", "/chat/messages/{message}/replies", 201),),
    cli="chat reply",
    positionals=("message", "body"),
    tool=Tool(("message", "body"), creates=True),
)

SHARE = Command(
    name="chat.post_ref",
    help="Send a live card of an issue, a pull request or anything else that has a ref",
    input=Share,
    output=Message,
    capability=POST_IN_CHAT,
    resource=the_room,
    seals=CHAT_MESSAGES,
    routes=(Route("POST", "/chat/rooms/{room}/refs", 201),),
    cli="chat ref",
    positionals=("room", "ref"),
)

UPLOAD = Command(
    name="chat.upload",
    help="Send files",
    input=Upload,
    output=Message,
    capability=POST_IN_CHAT,
    resource=the_room,
    seals=CHAT_MESSAGES,
    routes=(Route("POST", "/chat/rooms/{room}/uploads", 201, MAX_UPLOAD_BYTES),),
    cli="chat upload",
    positionals=("room",),
)

EDIT_MESSAGE = Command(
    name="chat.edit_message",
    help="Change a message of yours",
    input=Write,
    output=Message,
    capability=POST_IN_CHAT,
    resource=the_message,
    seals=CHAT_MESSAGES,
    routes=(Route("PATCH", "/chat/messages/{message}"),),
    cli="chat edit",
    positionals=("message", "body"),
)

DELETE_MESSAGE = Command(
    name="chat.delete_message",
    help="Delete a message of yours or, as a maintainer, anyone's",
    input=NameMessage,
    output=Message,
    capability=POST_IN_CHAT,
    resource=the_message,
    routes=(Route("DELETE", "/chat/messages/{message}"),),
    cli="chat delete",
    positionals=("message",),
)

REACT = Command(
    name="chat.react",
    help="React to a message",
    input=React,
    output=Message,
    capability=REACT_IN_CHAT,
    resource=the_message,
    routes=(Route("PUT", "/chat/messages/{message}/reactions/{emoji}"),),
    cli="chat react",
    positionals=("message", "emoji"),
)

UNREACT = Command(
    name="chat.unreact",
    help="Take a reaction back",
    input=React,
    output=Message,
    capability=REACT_IN_CHAT,
    resource=the_message,
    routes=(Route("DELETE", "/chat/messages/{message}/reactions/{emoji}"),),
    cli="chat unreact",
    positionals=("message", "emoji"),
)

READ_MESSAGES = Query(
    name="chat.read_messages",
    help="Show a room's latest messages",
    input=ReadRoom,
    output=History,
    capability=READ_CHAT,
    resource=the_room,
    routes=(Route("GET", "/chat/rooms/{room}/messages"),),
    cli="chat history",
    positionals=("room",),
    tool=Tool(("room", "limit", "cursor")),
)

READ_THREAD = Query(
    name="chat.read_thread",
    help="Show the thread that a message starts or is in",
    input=ReadThread,
    output=History,
    capability=READ_CHAT,
    resource=the_message,
    routes=(Route("GET", "/chat/messages/{message}/replies"),),
    cli="chat thread",
    positionals=("message",),
    tool=Tool(("message", "limit", "cursor")),
)

VIEW_MESSAGE = Query(
    name="chat.view_message",
    help="Show one message",
    input=NameMessage,
    output=Message,
    capability=READ_CHAT,
    resource=the_message,
    routes=(Route("GET", "/chat/messages/{message}"),),
)

READ_FILE = Query(
    name="chat.read_attachment",
    help="Download a message's attachment",
    input=NameFile,
    output=AttachmentContent,
    capability=READ_CHAT,
    resource=the_message,
    routes=(Route("GET", "/chat/messages/{message}/attachments/{attachment}"),),
    cli="chat download",
    positionals=("message", "attachment"),
)
