"""Prints responses. Users' text is shown as text: nothing in it can steer the terminal."""

import shlex
import sys
from argparse import Namespace
from collections.abc import Mapping
from datetime import datetime
from importlib import import_module
from typing import Any

import msgspec

from cli.index import load_index
from cli.layout import Layout, full_name
from cli.tables import print_table
from client.terminal import inert
from domain.discovery import declared_in
from domain.operations import Command, Operation, Page


def wants_json(arguments: Namespace) -> bool:
    return getattr(arguments, "json", False)


def print_json(response: bytes) -> None:
    # The escapes that `inert` writes are also JSON's.
    print(inert(msgspec.json.format(response).decode()))


def report_error(code: str, message: str, as_json: bool) -> None:
    if as_json:
        print_json(msgspec.json.encode({"error": {"code": code, "message": message}}))
    print(f"myelin: {inert(message)}", file=sys.stderr)


def print_result(arguments: Namespace, result: object, text: str) -> None:
    """For a verb whose result is its own, and not the API's."""
    if wants_json(arguments):
        print_json(msgspec.json.encode(result))
    else:
        print(inert(text))


class ProgressLine:
    """For each stage, one line that is rewritten on a terminal, and at most twenty in a log."""

    def __init__(self) -> None:
        self._twentieths = 0

    def __call__(self, text: str, step: int, steps: int) -> None:
        is_last, twentieths = step >= steps, step * 20 // steps
        if sys.stderr.isatty():
            print(f"\r{text}", end="\n" if is_last else "", file=sys.stderr, flush=True)
        elif twentieths > self._twentieths:
            print(text, file=sys.stderr, flush=True)
        self._twentieths = 0 if is_last else twentieths


def details(fields: Mapping[str, object]) -> str:
    """A line for each field that has a value."""
    width = max(map(len, fields)) + 2
    cells = {name: _text(value) for name, value in fields.items()}
    return "\n".join(
        f"{name + ':':{width}}{text}" for name, text in cells.items() if text not in ("", "-")
    )


def print_output(operation: Operation[Any, Any, Any], output: Any, done: str | None = None) -> None:
    if isinstance(output, Page):
        _print_page(output)
    elif isinstance(operation, Command):
        print(inert((done or _layout(output).done).format_map(_cells(output))))
    else:
        _print_details(output)


def print_cursor(cursor: str, which: str = "more") -> None:
    print(f"There are {which}: add --cursor {inert(shlex.quote(cursor))}", file=sys.stderr)


def _print_page(page: Page[Any]) -> None:
    if not page.items:
        print("Nothing to list", file=sys.stderr)
        return
    columns = _layout(page.items[0]).columns
    print_table(columns, [[_text(getattr(item, name)) for name in columns] for item in page.items])
    if page.next_cursor:
        print_cursor(page.next_cursor)


def _print_details(output: Any) -> None:
    cells = _cells(output)
    body = cells.pop("body", "")
    print(inert(details(cells)))
    if body:
        print(f"\n{inert(body)}")


def _layout(output: object) -> Layout:
    feature = import_module(load_index().layouts[full_name(type(output))])
    layouts = declared_in([feature], Layout)
    return next(layout for layout in layouts if layout.kind is type(output))


def _cells(output: Any) -> dict[str, str]:
    return {name: _text(value) for name, value in msgspec.structs.asdict(output).items()}


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.astimezone().strftime("%Y-%m-%d %H:%M")
    if isinstance(value, dict):
        return msgspec.json.encode(value).decode()
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    return "-" if value is None else str(value)
