import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

from cli.attachments import add_download_verb, read_attachment
from cli.derived import (
    add_verb,
    add_worded_verbs,
    run_operation,
    run_printing,
)
from cli.layout import Group, Layout
from cli.output import print_cursor
from cli.verbs import Verbs
from client.api import Client
from client.terminal import inert
from domain.chat import message_operations as operations
from domain.chat import views
from domain.inputs import parse_input

CHAT_VERBS = Group("chat", "Talk in rooms, threads and direct conversations")

ROOM = Layout(views.Room, (), "#{name} is {id}: {web_url}")
LISTED_ROOM = Layout(views.ListedRoom, ("id", "project", "name", "unread", "mentions", "topic"), "")
MEMBER = Layout(views.Member, ("name", "online"), "")
MESSAGE = Layout(views.Message, (), "Sent {id}: {web_url}")
READ_MARK = Layout(views.ReadMark, (), "Read through message {read_through}")


def add_verbs(verbs: Verbs) -> None:
    for operation in (operations.READ_MESSAGES, operations.READ_THREAD):
        add_verb(verbs, operation, partial(run_printing, operation, _print_history))
    parser = add_verb(verbs, operations.UPLOAD, _upload, without=("files",))
    parser.add_argument("paths", metavar="FILE", type=Path, nargs="+", help="A file to send")
    add_download_verb(verbs, operations.READ_FILE)
    edit = partial(run_operation, operations.EDIT_MESSAGE, done="Edited {id}")
    add_verb(verbs, operations.EDIT_MESSAGE, edit, present=_present_body)
    add_worded_verbs(
        verbs,
        {
            operations.DELETE_MESSAGE: "Deleted {id}",
            operations.REACT: "Reacted to {id}",
            operations.UNREACT: "Took the reaction to {id} back",
        },
    )


def _present_body(client: Client, arguments: Namespace) -> dict[str, object]:
    request = parse_input(operations.VIEW_MESSAGE.input, {"message": arguments.message})
    return {"body": client.call(operations.VIEW_MESSAGE, request).body}


def _upload(arguments: Namespace) -> None:
    arguments.files = [
        {"name": path.name, "content": read_attachment(path)} for path in arguments.paths
    ]
    run_operation(operations.UPLOAD, arguments)


def _print_history(history: views.History) -> None:
    if messages := [history.root, *history.items] if history.root else history.items:
        print("\n\n".join(map(_transcript, messages)))
    else:
        print("Nothing has been said yet", file=sys.stderr)
    for which, cursor in (("earlier", history.next_cursor), ("later", history.later_cursor)):
        if cursor:
            print_cursor(cursor, f"{which} ones")


def _transcript(message: views.Message) -> str:
    when = f"{message.created_at.astimezone():%Y-%m-%d %H:%M}"
    notes = [
        ", edited" if message.edited_at else "",
        ", deleted" if message.deleted else "",
        f", in the thread of {message.thread}" if message.thread else "",
        f", replies: {message.reply_count}" if message.reply_count else "",
    ]
    lines = [
        *message.body.splitlines(),
        *(f"→ {card.label}{_state(card.state)}: {card.title}" for card in message.cards),
        *(f"Attached: {file.name} ({file.id})" for file in message.attachments),
        *(f"{each.emoji} {', '.join(each.people)}" for each in message.reactions),
    ]
    # Indented, so that a message cannot pass for another's heading.
    heading = f"{message.author}, {when}{''.join(notes)} ({message.id})"
    return inert("\n".join([heading, *(f"  {line}" for line in lines)]))


def _state(state: str | None) -> str:
    return f" ({state})" if state else ""
