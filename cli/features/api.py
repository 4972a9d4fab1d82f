"""`myelin api`: any request to the JSON API, signed in as other verbs are."""

from argparse import Namespace
from typing import Any
from urllib.parse import parse_qs, quote, urlencode, urlsplit

import msgspec

from cli.connection import connect
from cli.files import read_text
from cli.output import print_json
from cli.verbs import Verbs
from client.api import Client
from client.terminal import inert
from domain.errors import Invalid
from domain.operations import API_ROOT

Fields = dict[str, Any]


class _Page(msgspec.Struct):
    items: list[msgspec.Raw]
    next_cursor: str | None = None


def add_verbs(verbs: Verbs) -> None:
    parser = verbs.add_client("api", "Send a request to the JSON API", _send)
    add = parser.add_argument
    add("path", help=f"What follows {API_ROOT}/, such as projects/DX/issues")
    methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
    add("-X", "--method", choices=methods, type=str.upper, default="GET", help="Default: GET")
    add("-f", "--field", action="append", default=[], metavar="NAME=TEXT", help="A text field")
    add("-F", "--json-field", action="append", default=[], metavar="NAME=JSON", help="Any other")
    add("--input", metavar="FILE", help="A JSON object of fields, or - for standard input")
    add("--paginate", action="store_true", help="Print all items of a list, one on each line")


def _send(arguments: Namespace) -> None:
    address = urlsplit(arguments.path)
    if address.scheme or address.netloc:
        raise Invalid("Give a path such as projects/DX/issues. The server is chosen with --edge")
    path = f"/{address.path.lstrip('/')}".removeprefix(API_ROOT)
    path = API_ROOT + quote(path, safe="/%")
    query, fields = parse_qs(address.query, keep_blank_values=True), _fields(arguments)
    if arguments.paginate and arguments.method != "GET":
        raise Invalid("--paginate is for reading a list, with GET")

    client = connect(arguments).client
    if arguments.paginate:
        _print_every_item(client, path, query | fields)
    elif arguments.method == "GET":
        print_json(client.request("GET", _target(path, query | fields), None, None))
    else:
        body, key = msgspec.json.encode(fields), getattr(arguments, "idempotency_key", None)
        print_json(client.request(arguments.method, _target(path, query), body, key))


def _fields(arguments: Namespace) -> Fields:
    fields = _read_object(arguments.input) if arguments.input else {}
    fields |= dict(map(_split, arguments.field))
    for name, text in map(_split, arguments.json_field):
        try:
            fields[name] = msgspec.json.decode(text)
        except msgspec.DecodeError:
            raise Invalid(f"The value of {name} is not JSON. For text, use -f") from None
    return fields


def _split(pair: str) -> tuple[str, str]:
    name, equals, value = pair.partition("=")
    if not (name and equals):
        raise Invalid(f"Write a field as NAME=VALUE, not {pair}")
    return name, value


def _read_object(name: str) -> Fields:
    try:
        return msgspec.json.decode(read_text(name), type=Fields)
    except msgspec.DecodeError as error:
        raise Invalid(f"{name} must hold one JSON object: {error}") from None


def _target(path: str, query: Fields) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return f"{path}?{urlencode(given, doseq=True)}"


def _print_every_item(client: Client, path: str, query: Fields) -> None:
    while True:
        response = client.request("GET", _target(path, query), None, None)
        try:
            page = msgspec.json.decode(response, type=_Page)
        except msgspec.ValidationError:
            raise Invalid("This is not a list, so leave out --paginate") from None
        for item in page.items:
            print(inert(bytes(item).decode()))
        if not page.next_cursor:
            return
        query = query | {"cursor": page.next_cursor}
