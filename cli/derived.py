"""The verbs that the catalogue declares, and the pieces of them that hand-written verbs reuse."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any

import msgspec

from cli.connection import Connection, active_project, connect
from cli.files import read_text
from cli.inference import fill_in
from cli.options import add_fields, long_text_of
from cli.output import print_json, print_output, print_result, wants_json
from cli.verbs import Run, Verbs
from client.api import Client
from client.terminal import inert
from domain.discovery import declared_in
from domain.errors import Conflict, Invalid
from domain.inputs import parse_input
from domain.operations import Operation
from domain.projects.operations import LIST_PROJECTS, ListProjects

AnyOperation = Operation[Any, Any, Any]
# For --editor in a verb that changes a text: that field as it is now, and any revision of it.
ReadPresent = Callable[[Client, Namespace], dict[str, Any]]

_SHOWING = (" view", " show", " get")


def add_declared_verbs(verbs: Verbs, module: ModuleType) -> None:
    for operation in declared_in([module], Operation):
        if operation.cli:
            add_verb(verbs, operation)


def add_worded_verbs(verbs: Verbs, done: Mapping[AnyOperation, str]) -> None:
    """For commands that say what they did in other words than their output's layout."""
    for operation, words in done.items():
        add_verb(verbs, operation, partial(run_operation, operation, done=words))


def add_described_verbs(
    verbs: Verbs, describers: Mapping[AnyOperation, Callable[[Any], str]]
) -> None:
    """For those whose output is put into words by a function, and not by a layout."""
    for operation, describe in describers.items():
        add_verb(verbs, operation, partial(_run_described, operation, describe))


def _run_described(
    operation: AnyOperation, describe: Callable[[Any], str], arguments: Namespace
) -> None:
    run_printing(operation, lambda output: print(inert(describe(output))), arguments)


def run_printing(
    operation: AnyOperation, print_it: Callable[[Any], None], arguments: Namespace
) -> None:
    print_response(operation, send(connect(arguments), operation, arguments), arguments, print_it)


def add_verb(
    verbs: Verbs,
    operation: AnyOperation,
    run: Run | None = None,
    without: Collection[str] = (),
    present: ReadPresent | None = None,
) -> ArgumentParser:
    assert operation.cli
    parser = verbs.add_client(
        operation.cli, operation.help, run or partial(run_operation, operation)
    )
    if verbs.may_run(operation.cli):
        add_fields(parser, operation, without)
        parser.set_defaults(read_present=present)
        if operation.cli.endswith(_SHOWING) and hasattr(operation.output, "web_url"):
            parser.add_argument(
                "-w",
                "--web",
                help="Open its page",
                action="store_const",
                dest="run_verb",
                const=partial(_open_page, operation),
            )
    return parser


def run_operation(operation: AnyOperation, arguments: Namespace, done: str | None = None) -> None:
    show(operation, send(connect(arguments), operation, arguments), arguments, done)


def send(connection: Connection, operation: AnyOperation, arguments: Namespace) -> bytes:
    fill_in(connection, operation, arguments)
    declared = {field.name: field for field in msgspec.structs.fields(operation.input)}
    fields = {name: value for name, value in vars(arguments).items() if name in declared}
    if "project" in declared:
        if declared["project"].required:
            fields["project"] = required_project(connection, arguments)
        elif project := active_project(connection, arguments):
            fields["project"] = project
    with _long_text(connection.client, operation, arguments) as text:
        request = parse_input(operation.input, text | fields)
        key = getattr(arguments, "idempotency_key", None)
        return connection.client.send(operation, request, key)


@contextmanager
def _long_text(
    client: Client, operation: AnyOperation, arguments: Namespace
) -> Iterator[dict[str, Any]]:
    name = long_text_of(operation) or ""
    if hasattr(arguments, "text_file"):
        yield {name: read_text(arguments.text_file)}
    elif hasattr(arguments, "editor"):
        from cli.editor import drafted

        read: ReadPresent = arguments.read_present or (lambda *_: {name: ""})
        before = read(client, arguments)
        # It would not outlast the writing.
        client.close()
        with drafted(name, before[name]) as text:
            # Given a revision, the Edge refuses or merges by itself.
            if len(before) == 1 and read(client, arguments) != before:
                raise Conflict(f"The {name} was changed while you were editing it")
            yield before | {name: text}
    else:
        yield {}


def show(
    operation: AnyOperation, response: bytes, arguments: Namespace, done: str | None = None
) -> None:
    print_response(operation, response, arguments, partial(print_output, operation, done=done))


def print_response(
    operation: AnyOperation, response: bytes, arguments: Namespace, print_it: Callable[[Any], None]
) -> None:
    if wants_json(arguments):
        print_json(response)
    else:
        print_it(msgspec.json.decode(response, type=operation.output))


def _open_page(operation: AnyOperation, arguments: Namespace) -> None:
    import webbrowser

    address = msgspec.json.decode(send(connect(arguments), operation, arguments))["web_url"]
    print_result(arguments, {"web_url": address}, address)
    # The address is the Edge's word, and a browser would hand another scheme to any program.
    if address.startswith(("http://", "https://")):
        webbrowser.open(address)


def required_project(connection: Connection, arguments: Namespace) -> str:
    return active_project(connection, arguments) or _only_project(connection.client)


def _only_project(client: Client) -> str:
    prefixes = [project.prefix for project in client.call(LIST_PROJECTS, ListProjects(10)).items]
    if not prefixes:
        raise Invalid(
            "You are in no project yet. Ask a maintainer to add you to one, or create one: "
            'myelin project create "NAME" --prefix DX'
        )
    if len(prefixes) > 1:
        raise Invalid(
            "Name a project with --project, MYELIN_PROJECT or `myelin context use --project`: "
            + ", ".join(prefixes)
        )
    return prefixes[0]
