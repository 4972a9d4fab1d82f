"""`myelin audit`: the export, its verification, and replays."""

import sys
import time
from argparse import Namespace

from cli.connection import connect
from cli.derived import print_response
from cli.files import open_named
from cli.layout import Group, Layout
from cli.output import ProgressLine, details, print_result
from cli.tables import print_table
from cli.verbs import Verbs
from client.terminal import inert
from domain.audit.chain import SignedCheckpoint, Verdict
from domain.audit.exports import as_lines, read_checkpoint, verify_export, written_lines
from domain.audit.operations import (
    EXPORT_EVENTS,
    LOOK_BACK,
    SHOW_REPLAY,
    SIGN_CHECKPOINT,
    START_REPLAY,
    VERIFY,
    AsItWas,
    Entry,
    ExportEvents,
    LookBack,
    Nothing,
    Verify,
)
from domain.errors import Invalid, Refusal
from domain.inputs import parse_input

AUDIT_VERBS = Group("audit", "Read, export and check the organisation's log")
ENTRY = Layout(Entry, ("position", "at", "actor", "delegator", "name", "subject", "cause"), "")

VERIFY_SECONDS = 3600


def add_verbs(verbs: Verbs) -> None:
    verbs.add_client("audit checkpoint", SIGN_CHECKPOINT.help, _checkpoint)
    verbs.add_client("audit export", EXPORT_EVENTS.help, _export)

    verify = verbs.add_client("audit verify", VERIFY.help, _verify)
    offline = "An export to check offline, or - for standard input (default: the live log)"
    verify.add_argument("file", metavar="FILE", nargs="?", help=offline)
    earlier = "A checkpoint or export that you kept, which the log must still agree with"
    verify.add_argument("--checkpoint", metavar="FILE", help=earlier)
    verify.add_argument("--key", metavar="FINGERPRINT", help="The key that must have signed FILE")

    replay = verbs.add_client("audit replay", START_REPLAY.help, _replay)
    replay.add_argument("--at", nargs=2, metavar=("TIME", "REF"), help=f"Instead: {LOOK_BACK.help}")


def _checkpoint(arguments: Namespace) -> None:
    signed = connect(arguments).client.call(SIGN_CHECKPOINT, Nothing())
    sys.stdout.buffer.write(as_lines([signed]))


def _export(arguments: Namespace) -> None:
    client, output, progress = connect(arguments).client, sys.stdout.buffer, ProgressLine()
    signed = client.call(SIGN_CHECKPOINT, Nothing())
    output.write(as_lines([signed]))
    end, cursor = signed.checkpoint.position, "0"
    while cursor:
        page = client.call(EXPORT_EVENTS, ExportEvents(end, cursor))
        lines, cursor = as_lines(page.items), page.next_cursor or ""
        if sys.stdout.isatty():
            output.write(inert(lines.decode()).encode())
        else:
            output.write(lines)
            progress(f"{int(cursor or end):,} of {end:,} events", int(cursor or end), end)


def _kept_checkpoint(name: str) -> SignedCheckpoint:
    with open_named(name) as file:
        return read_checkpoint(next(written_lines(file), b""))


def _verify(arguments: Namespace) -> None:
    kept = _kept_checkpoint(arguments.checkpoint) if arguments.checkpoint else None
    if arguments.file:
        with open_named(arguments.file) as file:
            key = arguments.key and arguments.key.strip().lower()
            verdict = verify_export(file, [kept] if kept else [], key)
    elif arguments.key:
        raise Invalid("--key goes with the FILE of an export")
    else:
        client = connect(arguments).client
        client.be_patient(VERIFY_SECONDS)
        verdict = client.call(VERIFY, Verify(kept))
    is_pinned = bool(arguments.key or kept or not arguments.file)
    _conclude(arguments, verdict, _in_words(verdict, is_pinned), verdict.fault is None)


def _in_words(verdict: Verdict, is_pinned: bool) -> str:
    if verdict.fault:
        return verdict.fault.message
    words = f"All {verdict.events:,} events are whole and in order, signed by the key "
    advice = "\nCheck that this is the key which `myelin audit verify` shows, or give it in --key."
    return f"{words}{verdict.key_fingerprint}{'' if is_pinned else advice}"


def _conclude(arguments: Namespace, result: object, words: str, is_sound: bool) -> None:
    print_result(arguments, result, words)
    if not is_sound:
        raise SystemExit(1)


def _replay(arguments: Namespace) -> None:
    client = connect(arguments).client
    if arguments.at:
        request = parse_input(LookBack, dict(zip(("at", "ref"), arguments.at, strict=True)))
        print_response(LOOK_BACK, client.send(LOOK_BACK, request), arguments, _print_past)
        return
    replay = client.call(START_REPLAY, Nothing(), getattr(arguments, "idempotency_key", None))
    print(f"Replaying {replay.position:,} events", file=sys.stderr)
    while replay.findings is None:
        time.sleep(0.25)
        replay = client.call(SHOW_REPLAY, Nothing())
    found = replay.findings
    if found.error:
        raise Refusal(f"The read models cannot be made from the log: {found.error}")
    summary = f"{found.events:,} events gave {found.rows:,} rows in {found.seconds:.1f} s"
    lines = [
        f"{each.table}: {each.missing:,} rows are missing, and {each.unexpected:,} unexpected"
        for each in found.differences
    ]
    verdict = "They differ: run `myelin projection rebuild`" if lines else "The live ones are equal"
    _conclude(arguments, replay, "\n".join([f"{summary}. {verdict}.", *lines]), not lines)


def _print_past(past: AsItWas) -> None:
    body = past.fields.pop("body", None)
    print(inert(details({"ref": past.ref, "at": past.at, **past.fields})))
    if body:
        print(f"\n{inert(str(body))}")
    if past.items:
        print()
        print_table(list(past.items[0]), [list(item.values()) for item in past.items])
