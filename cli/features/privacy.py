"""`myelin privacy`: what is held about you, its export, and its erasure."""

import sys
import time
from argparse import Namespace
from functools import partial

import msgspec

from cli.connection import connect
from cli.derived import AnyOperation, add_verb, send
from cli.files import read_named
from cli.layout import Group, Layout
from cli.output import print_json, print_result
from cli.verbs import Verbs
from client.terminal import inert
from domain.errors import Invalid, Refusal
from domain.privacy import operations
from domain.privacy.certificates import Certificate
from domain.privacy.operations import AgentData, ExportMine, Holding, NameRequest, PrivacyRequest
from domain.tokens.model import ACCOUNT_SCOPE

PRIVACY_VERBS = Group("privacy", "See, export and erase what is held about you")
AGENT_DATA_VERBS = Group("privacy agent-data", "See and erase what your agents' work left")
REQUEST_VERBS = Group("privacy request", "Erase a scope, and keep the certificate")

HOLDING = Layout(Holding, ("scope", "events", "holds"), "")
AGENT_DATA = Layout(AgentData, (), "")
REQUEST = Layout(PrivacyRequest, ("id", "scope", "status", "requested_at"), "")

WAIT_SECONDS = 15


def add_verbs(verbs: Verbs) -> None:
    for erasing in (operations.REQUEST_ERASURE, operations.ERASE_AGENT_DATA):
        add_verb(verbs, erasing, partial(_erase, erasing))
    add_verb(verbs, operations.SHOW_CERTIFICATE, _certificate)
    verbs.add_client("privacy export", operations.EXPORT_MINE.help, _export)
    verify = verbs.add_client("privacy verify", "Check a certificate, offline", _verify)
    verify.add_argument("file", metavar="FILE", help="Or - for standard input")
    verify.add_argument("--key", metavar="FINGERPRINT", help="The key that must have signed it")


def _erase(operation: AnyOperation, arguments: Namespace) -> None:
    connection, deadline = connect(arguments), time.monotonic() + WAIT_SECONDS
    request = msgspec.json.decode(send(connection, operation, arguments), type=PrivacyRequest)
    if request.scope == ACCOUNT_SCOPE and request.requested_by == request.user:
        words = (
            f"Your account is being erased. Keep this link to its certificate: {request.web_url}"
        )
        print_result(arguments, request, words)
        return
    while request.status == "pending" and time.monotonic() < deadline:
        time.sleep(0.1)
        request = connection.client.call(operations.SHOW_REQUEST, NameRequest(request.id))
    next_steps = {
        "pending": f"Erasing {request.scope}. Follow it with: myelin privacy request status",
        "completed": f"Erased {request.scope}. For the proof: myelin privacy request certificate",
    }
    print_result(arguments, request, f"{next_steps[request.status]} {request.id}")


def _certificate(arguments: Namespace) -> None:
    """As JSON in any case, since that is what is kept and checked."""
    print_json(send(connect(arguments), operations.SHOW_CERTIFICATE, arguments))


def _export(arguments: Namespace) -> None:
    client, cursor, encoder = connect(arguments).client, "0", msgspec.json.Encoder()
    while cursor:
        page = client.call(operations.EXPORT_MINE, ExportMine(cursor))
        sys.stdout.write(inert(encoder.encode_lines(page.items).decode()))
        cursor = page.next_cursor or ""


def _verify(arguments: Namespace) -> None:
    content = read_named(arguments.file)
    try:
        certificate = msgspec.json.decode(content.decode("utf-8-sig"), type=Certificate)
    except ValueError as error:
        raise Invalid(f"That is not a certificate: {error}") from None
    signer, statement = certificate.signature.key_fingerprint, certificate.statement
    if not certificate.is_genuine:
        raise Refusal("The certificate has been changed since it was signed")
    if arguments.key and arguments.key.strip().lower() != signer:
        raise Refusal(f"The certificate is signed by another key, {signer}")
    lines = [
        f"Signed by the key {signer}, for {statement.organisation}",
        *(
            f"Erased {each.scope} in {sum(each.events.values()):,} events"
            for each in statement.erased
        ),
        *(f"Not reached: the backup in {place}" for place in statement.unreached_backups),
    ]
    print_result(arguments, certificate, "\n".join(lines))
