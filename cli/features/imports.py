"""`issue import` and `issue export`."""

import os
import sys
import zlib
from argparse import SUPPRESS, Namespace
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import get_args
from uuid import UUID

import msgspec

from cli.connection import Connection, connect
from cli.derived import add_verb, required_project, send
from cli.files import read_named
from cli.output import ProgressLine, print_result
from cli.verbs import Verbs
from client.api import ApiError
from client.terminal import inert
from domain.errors import Invalid, TooLarge
from domain.imports import operations
from domain.imports.exporting import ExportFile, ExportFormat
from domain.imports.operations import EXPORT_ISSUES, IMPORT_BATCH, READ_EXPORT, ImportBatch, Plan
from domain.imports.report import Report, add_up
from domain.imports.text import decode_text

SHOWN_ISSUES, SHOWN_NAMES = 20, 8
_GZIP = 16 + zlib.MAX_WBITS


def add_verbs(verbs: Verbs) -> None:
    parser = verbs.add_client("issue import", "Import issues from Jira, GitHub or Myelin", _import)
    if verbs.may_run("issue import"):
        option = parser.add_argument
        option("--input", required=True, metavar="FILE", help="The export, or - for standard input")
        mode = parser.add_mutually_exclusive_group(required=True)
        mode.add_argument("--dry-run", action="store_true", help="Report, and write nothing")
        mode.add_argument("--run", dest="is_run", action="store_true", help="Import")
        sources, orders = get_args(operations.Source), get_args(operations.DateOrder)
        option("--from", dest="source", choices=sources, type=str.lower, help="Where it is from")
        option("--job", metavar="ID", help="Names the import, such as by a UUID; repeat to resume")
        option("--timezone", default="UTC", help="Of dates that name none (default: UTC)")
        option("--date-order", choices=orders, type=str.lower, help="How to read 03/04/2024")
        option("--user", action="append", default=[], metavar="OLD=NEW", help="Who someone is here")
        option("--users-file", metavar="FILE", help="A line OLD=NEW for each person")
    parser = add_verb(verbs, EXPORT_ISSUES, _export, without=("sort", "limit", "cursor"))
    formats, description = get_args(ExportFormat), "By default the output's ending, or else json"
    parser.add_argument("--format", choices=formats, type=str.lower, help=description)
    parser.add_argument("--output", "-o", metavar="FILE", default=SUPPRESS, help="Write it there")


def _import(arguments: Namespace) -> None:
    connection = connect(arguments)
    arguments.job = arguments.job or _new_job(arguments)
    arguments.project = required_project(connection, arguments)
    arguments.content, arguments.users = _packed(arguments.input), _users(arguments)
    connection.client.be_patient(2 * operations.READING_SECONDS)
    plan = msgspec.json.decode(send(connection, READ_EXPORT, arguments), type=Plan)
    report = plan.report
    if not arguments.dry_run:
        report = add_up([report, *_send_batches(connection, arguments, plan)])
    head = {"job": arguments.job, "format": plan.format, "dry_run": arguments.dry_run}
    result = head | msgspec.structs.asdict(report)
    print_result(arguments, result, "\n".join(_describe(report, plan.format, arguments.dry_run)))


def _key_digest(arguments: Namespace) -> str | None:
    key = getattr(arguments, "idempotency_key", None)
    return key and sha256(os.fsencode(key)).hexdigest()[:32]


def _new_job(arguments: Namespace) -> str:
    """The same key must bring the same input, of which the job is a part."""
    return str(UUID(_key_digest(arguments) or os.urandom(16).hex()))


def _packed(name: str) -> bytes:
    content = read_named(name, operations.MAX_FILE_BYTES + 1)
    if len(content) <= operations.MAX_FILE_BYTES:
        packed = zlib.compress(content, level=3, wbits=_GZIP)
        if len(packed) <= operations.MAX_PACKED_BYTES:
            return packed
    raise TooLarge(operations.FILE_TOO_LARGE)


def _users(arguments: Namespace) -> list[str]:
    listed = decode_text(read_named(arguments.users_file)) if arguments.users_file else ""
    return [*listed.splitlines(), *arguments.user]


def _send_batches(connection: Connection, arguments: Namespace, plan: Plan) -> Iterator[Report]:
    job, key = arguments.job, _key_digest(arguments)
    print(f"Importing {_counted(plan.total, 'issue')} as job {job}", file=sys.stderr)
    issues, links, show_progress = 0, 0, ProgressLine()
    try:
        for index, batch in enumerate(plan.batches):
            fields = msgspec.structs.asdict(batch)
            request = ImportBatch(project=arguments.project, job=job, **fields)
            yield connection.client.call(IMPORT_BATCH, request, key and f"import {key} {index}")
            issues, links = issues + len(batch.records), links + len(batch.links)
            text = f"{issues:,} of {plan.total:,} issues" + (f", {links:,} links" if links else "")
            show_progress(text, index + 1, len(plan.batches))
    except (ApiError, KeyboardInterrupt):
        print(f"\nStopped. To resume, run it again with --job {job}", file=sys.stderr)
        raise


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _some_of(names: list[str]) -> str:
    shown, more = ", ".join(names[:SHOWN_NAMES]), len(names) - SHOWN_NAMES
    return f"{shown} and {more:,} more, which --json lists" if more > 0 else shown


def _describe(report: Report, kind: str, is_dry_run: bool) -> Iterator[str]:
    yield (
        f"{'Would import' if is_dry_run else 'Imported'} {_counted(report.created, 'issue')}, "
        f"{_counted(report.comments, 'comment')} and {_counted(report.links, 'link')} from {kind}"
        + (f"; {report.existing:,} imported before" if report.existing else "")
    )
    for placed in report.issues:
        if placed.outcome == "renumbered" or len(report.issues) <= SHOWN_ISSUES:
            yield f"  {placed.source_id} -> {placed.key} ({placed.outcome})"
    if members := sorted(set(filter(None, report.people.values()))):
        yield f"Authors taken for members: {', '.join(members)}"
    if strangers := sorted(name for name, member in report.people.items() if not member):
        yield f"Authors who are not members (see --user): {_some_of(strangers)}"
    if report.notes:
        yield "\nDropped or changed:"
    for note in report.notes:
        yield f"- {note.message}" + (f" ({_some_of(note.issues)})" if note.issues else "")
    if is_dry_run:
        yield "\nNothing was written. To import, replace --dry-run with --run."


def _export(arguments: Namespace) -> None:
    name = getattr(arguments, "output", "-")
    by_name: ExportFormat = "csv" if name.lower().endswith(".csv") else "json"
    kind = arguments.format or by_name
    # Whole before any of it is written, so that a failure leaves no file that looks complete.
    content = b"".join(_exported(connect(arguments), arguments, ExportFile(kind)))
    if name != "-":
        try:
            Path(name).write_bytes(content)
        except OSError as error:
            raise Invalid(f"Cannot write {name}: {error.strerror}") from None
    elif sys.stdout.isatty():
        print(inert(content.decode()), end="")
    else:
        sys.stdout.buffer.write(content)


def _exported(connection: Connection, arguments: Namespace, file: ExportFile) -> Iterator[bytes]:
    while True:
        response = send(connection, EXPORT_ISSUES, arguments)
        page = msgspec.json.decode(response, type=EXPORT_ISSUES.output)
        yield file.page(page.items)
        if not page.next_cursor:
            yield file.end()
            return
        arguments.cursor = page.next_cursor
