"""The verbs that the catalogue declares, and the pieces of them that hand-written verbs reuse."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Collection, Mapping
from functools import partial
from types import ModuleType
from typing import Any

import msgspec
from msgspec import inspect

from cli.connection import Connection, active_project, connect
from cli.files import read_text
from cli.output import print_json, print_output
from cli.verbs import Run, Verbs
from client.api import Client
from domain.discovery import declared_in
from domain.errors import Invalid
from domain.fields import fields_of, unwrapped
from domain.inputs import parse_input
from domain.operations import Operation
from domain.projects.operations import LIST_PROJECTS, ListProjects

AnyOperation = Operation[Any, Any, Any]


def add_declared_verbs(verbs: Verbs, module: ModuleType) -> None:
    for operation in declared_in([module], Operation):
        if operation.cli:
            add_verb(verbs, operation, partial(run_operation, operation))


def add_worded_verbs(verbs: Verbs, done: Mapping[AnyOperation, str]) -> None:
    """For commands that say what they did in other words than their output's layout."""
    for operation, words in done.items():
        add_verb(verbs, operation, partial(run_operation, operation, done=words))


def add_verb(
    verbs: Verbs, operation: AnyOperation, run: Run, without: Collection[str] = ()
) -> ArgumentParser:
    assert operation.cli
    parser = verbs.add_client(operation.cli, operation.help, run)
    if verbs.may_run(operation.cli):
        add_fields(parser, operation, without)
    return parser


def add_fields(
    parser: ArgumentParser, operation: AnyOperation, without: Collection[str] = ()
) -> None:
    fields = fields_of(operation.input)
    rest = [name for name in fields if name not in (*operation.positionals, "project", *without)]
    for name in (*operation.positionals, *rest):
        place: Any = parser
        # The project has other sources, so it is never required on the command line.
        is_required = fields[name].required and name != "project"
        if name == "body":
            place, is_required = parser.add_mutually_exclusive_group(required=is_required), False
        options = _options(fields[name])
        if name in rest:
            place.add_argument("--" + name.replace("_", "-"), required=is_required, **options)
        elif is_required:
            place.add_argument(name, metavar=name.upper(), **options)
        else:
            optional = place.add_argument(name, metavar=f"[{name.upper()}]", nargs="?", **options)
            # Left at "?", it would match nothing at the first option, and be refused after it.
            optional.nargs = None
        if name == "body":
            description = "Read the body from a file, or with - from standard input"
            place.add_argument("--body-file", metavar="FILE", help=description, default=SUPPRESS)
        # An edit would begin from an empty file, and so invite losing the present text.
        if name == "body" and operation.routes[0].method == "POST":
            description = "Write the body in your editor (VISUAL or EDITOR)"
            place.add_argument("--editor", action="store_true", help=description)


def _options(field: inspect.Field) -> dict[str, Any]:
    kind, description = unwrapped(field.type)
    if field.default and field.default is not msgspec.NODEFAULT:
        description += f" (default: {field.default})"

    options: dict[str, Any] = {"help": description.replace("%", "%%"), "default": SUPPRESS}
    match kind:
        case inspect.BoolType():
            options["action"] = "store_true" if field.default is False else BooleanOptionalAction
        case inspect.IntType():
            options |= {"type": int}
        case inspect.LiteralType():
            options |= {"choices": kind.values, "type": str.lower}
        case inspect.CollectionType():
            options["action"] = "append"
    return options


def run_operation(operation: AnyOperation, arguments: Namespace, done: str | None = None) -> None:
    show(operation, send(connect(arguments), operation, arguments), arguments, done)


def send(connection: Connection, operation: AnyOperation, arguments: Namespace) -> bytes:
    if getattr(arguments, "editor", False):
        from cli.editor import drafted

        with drafted() as draft:
            saved = vars(arguments) | {"editor": False, "body_file": str(draft)}
            return send(connection, operation, Namespace(**saved))
    declared = {field.name: field for field in msgspec.structs.fields(operation.input)}
    fields = {name: value for name, value in vars(arguments).items() if name in declared}
    if hasattr(arguments, "body_file"):
        fields["body"] = read_text(arguments.body_file)
    if "project" in declared:
        if declared["project"].required:
            fields["project"] = required_project(connection, arguments)
        elif project := active_project(connection, arguments):
            fields["project"] = project
    request = parse_input(operation.input, fields)
    return connection.client.send(operation, request, getattr(arguments, "idempotency_key", None))


def show(
    operation: AnyOperation, response: bytes, arguments: Namespace, done: str | None = None
) -> None:
    if getattr(arguments, "json", False):
        print_json(response)
    else:
        print_output(operation, msgspec.json.decode(response, type=operation.output), done)


def required_project(connection: Connection, arguments: Namespace) -> str:
    return active_project(connection, arguments) or _only_project(connection.client)


def _only_project(client: Client) -> str:
    prefixes = [project.prefix for project in client.call(LIST_PROJECTS, ListProjects(10)).items]
    if not prefixes:
        raise Invalid(
            'You have no project yet. Create one: myelin project create "NAME" --prefix DX'
        )
    if len(prefixes) > 1:
        raise Invalid(
            "Name a project with --project, MYELIN_PROJECT or `myelin context use --project`: "
            + ", ".join(prefixes)
        )
    return prefixes[0]
