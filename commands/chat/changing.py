"""Editing, deleting and reacting."""

from commands.blobs import release
from commands.chat.notices import announce_words, read_words, settle_thread
from commands.chat.posting import change_message
from commands.chat.presenting import load_message, show_outcome
from commands.handlers import decides
from commands.transaction import Transaction
from domain.chat import messages
from domain.chat.locating import (
    MessageKey,
    NameMessage,
    may_moderate,
    no_such_message,
    require_in_use,
    require_voice,
)
from domain.chat.message_operations import (
    DELETE_MESSAGE,
    EDIT_MESSAGE,
    REACT,
    UNREACT,
    React,
    Write,
)
from domain.chat.messages import MAX_EMOJI, MESSAGE, MESSAGE_REF, MessageState
from domain.chat.reactions import emoji_named
from domain.errors import Forbidden, TooLarge


async def _standing(tx: Transaction, key: MessageKey) -> MessageState:
    message = await load_message(tx, key)
    if message.words is None:
        raise no_such_message(key.asked_as)
    return message


@decides(EDIT_MESSAGE, present=show_outcome)
async def edit(tx: Transaction, key: MessageKey, request: Write) -> MessageState:
    require_voice(tx.access, key.room)
    message = await _standing(tx, key)
    if message.author != tx.access.person.id:
        raise Forbidden("Only its author may edit a message")
    assert message.words
    if request.body != await tx.open(message.words.body, MESSAGE, key.stream_id):
        words = read_words(tx, key.room, key.stream_id, request.body)
        message = await change_message(tx, message, messages.MessageEdited(words))
        await announce_words(tx, key.room, message)
    return message


@decides(DELETE_MESSAGE, present=show_outcome)
async def delete(tx: Transaction, key: MessageKey, _: NameMessage) -> MessageState:
    """Whoever can still read their words may take them back, even from an archived room."""
    message = await _standing(tx, key)
    if not tx.access.answers_for(message.author) and not may_moderate(tx.access, key.room):
        raise Forbidden("Only its author or a maintainer may delete a message")
    deleted = await change_message(tx, message, messages.MessageDeleted())
    await release(tx, tx.ref(MESSAGE_REF, message.id), (file.blob for file in message.files))
    await announce_words(tx, key.room, deleted)
    if message.root:
        root = await load_message(tx, key._replace(number=message.root))
        await settle_thread(tx, await change_message(tx, root, messages.ThreadShrank()))
    return deleted


@decides(REACT, present=show_outcome)
async def react(tx: Transaction, key: MessageKey, request: React) -> MessageState:
    require_in_use(key.room)
    message, emoji = await _standing(tx, key), emoji_named(request.emoji)
    if tx.access.person.id in message.reactions.get(emoji, ()):
        return message
    if emoji not in message.reactions and len(message.reactions) >= MAX_EMOJI:
        raise TooLarge(f"A message may have at most {MAX_EMOJI} different reactions")
    return await change_message(tx, message, messages.ReactionAdded(emoji))


@decides(UNREACT, present=show_outcome)
async def unreact(tx: Transaction, key: MessageKey, request: React) -> MessageState:
    message, emoji = await _standing(tx, key), emoji_named(request.emoji)
    if tx.access.person.id not in message.reactions.get(emoji, ()):
        return message
    return await change_message(tx, message, messages.ReactionRemoved(emoji))
