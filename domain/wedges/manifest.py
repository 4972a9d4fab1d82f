"""Reads a wedge's folder. Every error names a file and a line."""

import posixpath
import re
from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from domain.connections.envelopes import ACTION_PATTERN, Envelope
from domain.errors import Invalid, NotFound
from domain.hosted.model import (
    DEFAULT_MINUTES,
    DEFAULT_TURNS,
    MAX_BUDGET,
    MAX_MINUTES,
    MAX_TURNS,
    Limits,
)
from domain.hosted.scripts import read_script
from domain.tools.catalogue import find_tool
from domain.wedges.definition import Definition, TaskType
from domain.wedges.schemas import flaw_in
from domain.workflows.document import Element, read_document

MANIFEST = "wedge.yaml"
MAX_FILES = 100
# Instructions and knowledge are in every prompt.
MAX_PROMPT_BYTES = 200 << 10
MAX_FILES_BYTES = 512 << 10
MAX_ENTRIES = 100

_NAME = re.compile(r"[a-z0-9](?:[a-z0-9_-]{0,37}[a-z0-9])?")
_FILE_KEYS = ("instructions", "knowledge", "files", "script")
_KEYS = (
    *("name", "description", *_FILE_KEYS, "tools", "connections", "sandbox", "stages"),
    *("budget", "envelopes", "tasks"),
)
_CALLING = "connections.call"

Keys = dict[str, Element]


class Manifest:
    """First `paths` says which files are wanted; `define` is then given those that exist."""

    def __init__(self, file: str, content: bytes) -> None:
        self._root = read_document(file, content)
        self._keys = self._root.mapping(_KEYS)

    def paths(self) -> list[str]:
        named = [item for key in _FILE_KEYS for item in self._items(key)]
        if len(named) > MAX_FILES:
            raise named[MAX_FILES].error(f"A wedge may name {MAX_FILES} files")
        return [_path(item) for item in named]

    def define(self, files: Mapping[str, bytes]) -> Definition:
        keys = self._keys
        instructions, knowledge = self._items("instructions"), self._items("knowledge")
        _require_within(
            [*instructions, *knowledge], files, MAX_PROMPT_BYTES, "instructions and knowledge"
        )
        _require_within(self._items("files"), files, MAX_FILES_BYTES, "files")
        connections = tuple(
            dict.fromkeys(item.string().lower() for item in self._items("connections"))
        )
        tools = {_tool(item) for item in self._items("tools")} | (
            {_CALLING} if connections else set()
        )
        has_sandbox = "sandbox" in keys and _typed(keys["sandbox"], bool)
        if self._items("files") and not has_sandbox:
            raise keys["files"].error("files are for commands, so they need sandbox: true")
        return Definition(
            name=_name(_needed(self._root, "name")),
            description=keys["description"].string().strip() if "description" in keys else "",
            instructions="\n\n".join(_texts(instructions, files).values()),
            knowledge=_texts(knowledge, files),
            files=_texts(self._items("files"), files),
            tools=tuple(sorted(tools)),
            connections=connections,
            has_sandbox=has_sandbox,
            stages=_unique(self._items("stages")),
            limits=_limits(_needed(self._root, "budget")),
            envelopes=_envelopes(self._items("envelopes"), connections),
            tasks=_task_types(_needed(self._root, "tasks")),
            script=_script(self._items("script"), files),
        )

    def _items(self, key: str) -> list[Element]:
        items = self._keys[key].sequence() if key in self._keys else []
        if len(items) > MAX_ENTRIES:
            raise self._keys[key].error(f"{key} may have {MAX_ENTRIES} entries")
        return items


def _needed(parent: Element, key: str) -> Element:
    found = parent.mapping().get(key)
    if found is None or found.value is None:
        raise (found or parent).error(f"{key} is required")
    return found


def _plain(element: Element) -> Any:
    if isinstance(element.value, list):
        return [_plain(item) for item in element.value]
    if isinstance(element.value, dict):
        return {key: _plain(entry) for key, entry in element.value.items()}
    # The reader's numbers are all floats.
    is_whole = isinstance(element.value, float) and element.value.is_integer()
    return int(element.value) if is_whole else element.value


def _typed(element: Element, kind: Any) -> Any:
    try:
        return msgspec.convert(_plain(element), kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, field = str(error).removesuffix("`").partition(" - at `$.")
        blamed = element.mapping()[field] if field else element
        problem += "`" * (problem.count("`") % 2)
        raise blamed.error(f"{blamed.key}: {problem}".removeprefix("This: ")) from None


def _name(element: Element, text: str | None = None) -> str:
    name = (element.string() if text is None else text).strip().lower()
    if not _NAME.fullmatch(name):
        raise element.error(
            f"{name[:60]!r} must be 1 to 39 letters, digits, hyphens or underscores"
        )
    return name


def _unique(items: list[Element]) -> tuple[str, ...]:
    names: list[str] = []
    for item in items:
        if _name(item) in names:
            raise item.error(f"{_name(item)} is given twice")
        names.append(_name(item))
    return tuple(names)


def _path(item: Element) -> str:
    path = posixpath.normpath(item.string().strip())
    if path.split("/")[0] in ("", ".", "..") or not path.isprintable() or len(path) > 200:
        raise item.error("This must be the path of a file inside the wedge's folder")
    return path


def _require_within(
    items: list[Element], files: Mapping[str, bytes], limit: int, what: str
) -> None:
    total = 0
    for item in items:
        if _path(item) not in files:
            raise item.error(f"The folder has no file {_path(item)}; a link does not count")
        total += len(files[_path(item)])
        if total > limit:
            raise item.error(f"A wedge's {what} may have {limit >> 10} KiB in all")


def _texts(items: list[Element], files: Mapping[str, bytes]) -> dict[str, str]:
    texts = {}
    for item in items:
        try:
            text = files[_path(item)].decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError:
            text = None
        if text is None or "\0" in text:
            raise item.error(f"{_path(item)} must be text in UTF-8; save it in that encoding")
        texts[_path(item)] = text
    return texts


def _script(items: list[Element], files: Mapping[str, bytes]) -> str:
    if not items:
        return ""
    if len(items) > 1:
        raise items[1].error("A wedge may have one script")
    _require_within(items, files, MAX_FILES_BYTES, "script")
    (script,) = _texts(items, files).values()
    try:
        read_script(script)
    except Invalid as fault:
        raise items[0].error(str(fault)) from None
    return script


def _tool(item: Element) -> str:
    try:
        return find_tool(item.string()).name
    except NotFound as unknown:
        raise item.error(str(unknown)) from None


def _limits(budget: Element) -> Limits:
    keys = budget.mapping(("minor_units", "turns", "minutes"))
    _needed(budget, "minor_units")

    def number(key: str, default: int, most: int) -> int:
        value: int = _typed(keys[key], int) if key in keys else default
        if not 1 <= value <= most:
            raise keys[key].error(f"{key} must be from 1 to {most:,}")
        return value

    return Limits(
        number("minor_units", 0, MAX_BUDGET),
        number("turns", DEFAULT_TURNS, MAX_TURNS),
        number("minutes", DEFAULT_MINUTES, MAX_MINUTES) * 60,
    )


def _envelopes(items: list[Element], connections: Collection[str]) -> tuple[Envelope, ...]:
    envelopes = []
    for item in items:
        keys = item.mapping(Envelope.__struct_fields__)
        if "action" in keys and not re.fullmatch(ACTION_PATTERN, keys["action"].string()):
            raise keys["action"].error("action must be like POST /refunds, or SEND *@example.com")
        envelope: Envelope = _typed(item, Envelope)
        if envelope.connection.lower() not in connections:
            raise keys["connection"].error(
                f"{envelope.connection[:60]} is not among the connections"
            )
        envelopes.append(msgspec.structs.replace(envelope, name=_name(keys["name"])))
    _unique([item.mapping()["name"] for item in items])
    return tuple(envelopes)


def _task_types(tasks: Element) -> dict[str, TaskType]:
    if not 0 < len(tasks.mapping()) <= MAX_ENTRIES:
        raise tasks.error(f"A wedge must have 1 to {MAX_ENTRIES} types of task")
    types = {}
    for key, task in tasks.mapping().items():
        task.mapping(("instructions", "input", "output"))
        if _name(task, key) in types:
            raise task.error(f"{key} is given twice")
        types[_name(task, key)] = TaskType(
            _needed(task, "instructions").string().strip(),
            _schema(_needed(task, "input")),
            _schema(_needed(task, "output")),
        )
    return types


def _schema(element: Element) -> dict[str, Any]:
    element.mapping()
    schema: dict[str, Any] = _plain(element)
    if flaw := flaw_in(schema):
        blamed = element
        for step in flaw[0]:
            blamed = blamed.sequence()[step] if isinstance(step, int) else blamed.mapping()[step]
        raise blamed.error(f"This is not valid in a JSON Schema: {flaw[1]}")
    if element.key == "input" and schema.get("type", "object") != "object":
        raise element.error("A task's input is an object, so its type must be object")
    return schema
