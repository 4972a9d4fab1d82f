"""Attached files, from the disk and to it."""

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

import msgspec

from cli.connection import connect
from cli.derived import AnyOperation, add_verb, send, show
from cli.output import wants_json
from cli.verbs import Verbs
from client.terminal import inert
from domain.attachments import ATTACHMENT_TOO_LARGE, MAX_ATTACHMENT_BYTES, AttachmentContent
from domain.errors import Invalid, TooLarge


def read_attachment(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_ATTACHMENT_BYTES + 1)
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}") from None
    if len(content) > MAX_ATTACHMENT_BYTES:
        raise TooLarge(ATTACHMENT_TOO_LARGE)
    return content


def add_download_verb(verbs: Verbs, operation: AnyOperation) -> None:
    parser = add_verb(verbs, operation, partial(_download, operation))
    parser.add_argument(
        "--output", metavar="FILE", help="A new file, or - for standard output (default: its name)"
    )


def _download(operation: AnyOperation, arguments: Namespace) -> None:
    response = send(connect(arguments), operation, arguments)
    if wants_json(arguments):
        return show(operation, response, arguments)
    file = msgspec.json.decode(response, type=AttachmentContent)
    if arguments.output == "-":
        sys.stdout.buffer.write(file.content)
        return None
    # Someone else chose the name, so it makes no hidden file, which a shell or tool might run.
    path = Path(arguments.output or Path(file.name).name.lstrip("."))
    try:
        with path.open("xb") as output:
            output.write(file.content)
    except OSError as error:
        raise Invalid(f"Cannot write {path}: {error.strerror}; choose with --output") from None
    return print(inert(str(path)))
