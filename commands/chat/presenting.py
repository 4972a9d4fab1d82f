"""Opens rooms and messages for one reader."""

from collections.abc import Mapping, Sequence
from typing import Any

from commands.access import Streams
from commands.references.registry import Described, describe, show_reference
from commands.session import Session
from domain.chat.locating import MessageKey, label_of, no_such_message
from domain.chat.messages import MESSAGE, MESSAGE_REF, MessageState, message_id
from domain.chat.rooms import CHANNEL_REF, ROOMS, RoomState
from domain.chat.views import ChatFile, Message, Reaction
from domain.references.model import Target
from domain.sealed import ERASED_TEXT


async def load_message(streams: Streams, key: MessageKey) -> MessageState:
    """It may be a deleted one."""
    message = await streams.load(MESSAGE, key.stream_id)
    if message is None:
        raise no_such_message(key.asked_as)
    return message


async def load_root(streams: Streams, key: MessageKey) -> MessageState:
    """The first message of the thread that this one starts or is in."""
    root = await load_message(streams, key)
    if root.root:
        root = await load_message(streams, key._replace(number=root.root))
    if not root.is_listed:
        raise no_such_message(key.asked_as)
    return root


async def room_fields(session: Session, room: RoomState) -> dict[str, Any]:
    directory = session.access.directory
    return {
        "id": room.id,
        "ref": session.ref(CHANNEL_REF, room.id),
        "web_url": session.web_url(f"/chat/{room.id}"),
        "kind": room.kind,
        "name": room.name or label_of(session.access, room),
        "project": room.project_id and directory.projects[room.project_id].prefix,
        "members": sorted(map(directory.name_of, room.members)),
        "topic": await session.snapshot.open(room.topic, ROOMS.stream()) if room.topic else "",
        "archived": room.archived,
        "created_at": room.created_at,
    }


def path_of(message: MessageState) -> str:
    return f"/chat/{message.room}/{message.number}"


async def show_messages(session: Session, messages: Sequence[MessageState]) -> list[Message]:
    cited = [card for message in messages for card in message.cards]
    cards = await describe(session, cited) if cited else {}
    return [await _show(session, message, cards) for message in messages]


async def show_message(session: Session, message: MessageState) -> Message:
    return (await show_messages(session, [message]))[0]


async def _show(
    session: Session, message: MessageState, cards: Mapping[Target, Described]
) -> Message:
    name_of, open_text = session.access.directory.name_of, session.snapshot.open
    words, stream = message.words, MESSAGE.stream(message.stream_id)
    address = session.web_url(path_of(message))
    body = await open_text(words.body, stream) if words else ""
    # What it named is part of what it said.
    named = words if body != ERASED_TEXT else None
    files = [
        ChatFile(file.id, f"{address}/{file.id}", await open_text(file.name, stream), file.size)
        for file in message.files
    ]
    return Message(
        id=message.id,
        ref=session.ref(MESSAGE_REF, message.id),
        web_url=address,
        room=message.room,
        direct=session.access.directory.rooms.register[message.room].kind == "direct",
        number=message.number,
        thread=message_id(message.room, message.root) if message.root else None,
        author=name_of(message.author),
        body=body,
        deleted=words is None,
        created_at=message.created_at,
        edited_at=message.edited_at,
        mentions=[name_of(person) for person in named.mentions] if named else [],
        cards=[
            show_reference(session, one, cards[one])
            for one in message.cards
            if named and one in cards
        ],
        attachments=[file for file in files if file.name != ERASED_TEXT],
        reactions=[
            Reaction(emoji, list(map(name_of, people)))
            for emoji, people in message.reactions.items()
        ],
        reply_count=message.replies,
        repliers=list(map(name_of, message.repliers)),
        last_reply_at=message.last_reply_at,
    )


async def show_outcome(session: Session, message: MessageState) -> Message:
    """A replay shows the message as it is now, so a receipt never serves what was taken back."""
    if session.is_replay:
        now = await session.snapshot.load(MESSAGE, message.stream_id)
        assert now is not None
        message = now
    return await show_message(session, message)
