"""`myelin connection` and `myelin webhook`."""

from argparse import Namespace
from functools import partial

import msgspec

from cli.connection import connect
from cli.derived import (
    AnyOperation,
    add_verb,
    add_worded_verbs,
    print_response,
    run_operation,
    send,
)
from cli.layout import Group, Layout
from cli.output import details
from cli.secrets import read_secret
from cli.verbs import Verbs
from client.terminal import inert
from domain.connections import operations
from domain.connections.operations import Action, Connection
from domain.errors import Refusal
from domain.webhooks.operations import REMOVE_WEBHOOK, Delivery, Webhook

CONNECTION_VERBS = Group("connection", "Let agents reach outside services without their secrets")
WEBHOOK_VERBS = Group("webhook", "Post a project's events to other services")

CONNECTION = Layout(Connection, ("name", "project", "url", "auth", "secret_set_at"), "Saved {name}")
ACTION = Layout(
    Action, ("number", "connection", "summary", "status", "asked_by", "approved_by"), ""
)
WEBHOOK = Layout(Webhook, ("id", "url", "events"), "Added {id}. Check its signatures with {secret}")
DELIVERY = Layout(
    Delivery, ("number", "event", "status", "last_answer", "queued_at"), "Queued as {number}"
)


def add_verbs(verbs: Verbs) -> None:
    for operation in (operations.ADD_CONNECTION, operations.REPLACE_SECRET):
        add_verb(verbs, operation, partial(_with_secret, operation), without=("secret",))
    call = add_verb(verbs, operations.CALL, partial(_action, operations.CALL), without=("body",))
    call.add_argument("--body", metavar="JSON", help="For mail: to, subject and text")
    add_verb(verbs, operations.SHOW_ACTION, partial(_action, operations.SHOW_ACTION))
    add_worded_verbs(
        verbs, {operations.REMOVE_CONNECTION: "Removed {name}", REMOVE_WEBHOOK: "Removed {id}"}
    )


def _with_secret(operation: AnyOperation, arguments: Namespace) -> None:
    url = getattr(arguments, "url", "")
    is_open_mail = url.lower().startswith("smtp") and "@" not in url
    if getattr(arguments, "auth", "") != "none" and not is_open_mail:
        arguments.secret = read_secret("Secret")
    run_operation(operation, arguments)


def _action(operation: AnyOperation, arguments: Namespace) -> None:
    response = send(connect(arguments), operation, arguments)
    action = msgspec.json.decode(response, type=Action)
    print_response(operation, response, arguments, _print_action)
    if operation is operations.CALL and action.status not in ("done", "pending"):
        raise Refusal(f"The call is {action.status}")


def _print_action(action: Action) -> None:
    is_waiting = action.gate and action.status in ("pending", "unknown")
    heading = {
        "call": f"{action.number}, {action.summary} through {action.connection}",
        "status": f"{action.status}{': ' * bool(action.reason)}{action.reason}",
        "approved by": action.approved_by
        or (action.envelope and f"the envelope {action.envelope}"),
        "next": f"myelin agent approve {action.gate}" if is_waiting else None,
        "subject": action.request.subject,
        "answer": action.reply and action.reply.status,
    }
    parts = (details(heading), action.request.body, action.reply.body if action.reply else "")
    print(inert("\n\n".join(filter(None, parts))))
