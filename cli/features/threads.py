import sys
from argparse import Namespace
from functools import partial

from cli.connection import connect
from cli.derived import add_described_verbs, add_verb, run_printing
from cli.layout import Group, Layout
from cli.output import print_cursor
from cli.verbs import Verbs
from client.terminal import inert
from domain.threads.operations import (
    READ_HISTORY,
    START_THREAD,
    Conversation,
    StartedThread,
    Thread,
    ThreadMessage,
)

THREAD_VERBS = Group("agent thread", "Keep a problem private with one of your agents")

THREAD = Layout(
    Thread, ("id", "agent", "messages", "ends_at", "name"), "Thread {id} has ended and is shredded"
)
THREAD_MESSAGE = Layout(ThreadMessage, (), "Sent message {number}")


def add_verbs(verbs: Verbs) -> None:
    add_described_verbs(verbs, {START_THREAD: _started_text})
    add_verb(verbs, READ_HISTORY, partial(run_printing, READ_HISTORY, _print_history))
    ssh = verbs.add_client("agent thread ssh", "Open a shell in a thread's workspace", _ssh)
    ssh.add_argument("thread", metavar="THREAD", help="The thread's id or ref")
    ssh.add_argument("-t", "--tty", action="store_true", help="Give the command a terminal")
    # With "*", it would match nothing at the first option, and be refused after it.
    command = ssh.add_argument(
        "command", metavar="COMMAND", nargs="+", help="Optional, after --: run this, as `ssh` would"
    )
    command.required = False
    ssh.set_defaults(passed_on=[])


def _started_text(thread: StartedThread) -> str:
    lines = [
        f"Started a private thread with {thread.agent}: {thread.id}",
        f"It will be shredded on {thread.ends_at.astimezone():%Y-%m-%d at %H:%M}.",
        "Its workspace reaches the internet, so the agent can send what is in the thread anywhere."
        if thread.network
        else "Its workspace has no network.",
    ]
    if thread.tools_lent:
        lent = ", ".join(thread.tools_lent)
        lines.append(f"Until its last thread ends, the agent is lent {lent}.")
    return "\n".join(lines)


def _print_history(conversation: Conversation) -> None:
    if conversation.items:
        print("\n\n".join(map(_transcript, conversation.items)))
    else:
        print("Nothing has been said yet", file=sys.stderr)
    if cursor := conversation.next_cursor:
        print_cursor(cursor, "earlier ones")


def _transcript(message: ThreadMessage) -> str:
    heading = f"{message.author}, {message.created_at.astimezone():%Y-%m-%d %H:%M}"
    # Indented, so that a message cannot pass for another's heading.
    return inert("\n".join([heading, *(f"  {line}" for line in message.body.splitlines())]))


def _ssh(arguments: Namespace) -> None:
    from client.shell import open_shell

    command = [*(arguments.command or ()), *arguments.passed_on]
    sys.exit(open_shell(connect(arguments).client, arguments.thread, command, arguments.tty))
