"""YAML as GitHub reads it: the core schema of version 1.2, with anchors and without merge keys."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

import yaml

from domain.workflows.model import Data, Place, Text, WorkflowError
from domain.workflows.templates import as_condition, parts_of
from domain.workflows.values import Value, parse_number, to_text

MAX_FILE_BYTES = 512 << 10
MAX_DEPTH = 40
# With every alias written out, counting each value as its text and `_VALUE_BYTES`.
MAX_EXPANDED_BYTES = 2 << 20
_VALUE_BYTES = 40

_WORDS: dict[str, Value] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}


@dataclass
class Element:
    """A scalar, a list of elements or a dict of them. One under a key has that key's line."""

    value: Value
    place: Place
    weight: int = _VALUE_BYTES
    height: int = 0
    key: str = "This"

    def error(self, message: str) -> WorkflowError:
        return WorkflowError(self.place, message)

    def mapping(self, known: Collection[str] | None = None) -> dict[str, "Element"]:
        if self.value is not None and not isinstance(self.value, dict):
            raise self.error(f"{self.key} must be a mapping of keys to values")
        entries: dict[str, Element] = self.value or {}
        for key, entry in entries.items():
            if known is not None and key not in known:
                hint = "".join(f"; did you mean {n}?" for n in get_close_matches(key, known, 1))
                raise entry.error(f"{key[:80]} is not a key that belongs here{hint}")
        return entries

    def sequence(self) -> list["Element"]:
        """One value stands for a list of one."""
        if isinstance(self.value, list):
            return self.value
        return [] if self.value is None else [self]

    def string(self) -> str:
        if isinstance(self.value, list | dict):
            raise self.error(f"{self.key} must be a single value")
        return to_text(self.value)

    def strings(self) -> tuple[str, ...]:
        return tuple(item.string() for item in self.sequence())

    def text(self) -> Text:
        text = Text(self.string(), self.place)
        parts_of(text)
        return text

    def condition(self) -> Text:
        text = Text(self.string(), self.place)
        parts_of(as_condition(text))
        return text

    def texts(self) -> dict[str, Text]:
        return {key: entry.text() for key, entry in self.mapping().items()}

    def data(self) -> Data:
        return Data(self._plain(), self.place)

    def _plain(self) -> Value:
        if isinstance(self.value, list):
            return [item._plain() for item in self.value]
        if isinstance(self.value, dict):
            return {key: entry._plain() for key, entry in self.value.items()}
        return self.text().value if isinstance(self.value, str) else self.value


def read_document(file: str, content: bytes) -> Element:
    start = Place(file, 1)
    if len(content) > MAX_FILE_BYTES:
        raise WorkflowError(start, f"The file is over {MAX_FILE_BYTES >> 10} KiB")
    try:
        return _Composer(file, yaml.parse(content, yaml.CBaseLoader)).document()
    except yaml.MarkedYAMLError as error:
        place = Place(file, error.problem_mark.line + 1) if error.problem_mark else start
        raise WorkflowError(
            place, f"This is not YAML: {error.problem}{_hint(content, place)}"
        ) from None
    except yaml.reader.ReaderError as error:
        place = Place(file, content.count(b"\n", 0, error.position) + 1)
        raise WorkflowError(place, f"This is not text in UTF-8: {error.reason}") from None


def _hint(content: bytes, place: Place) -> str:
    """For the causes that cannot be seen in an editor, on that line or the one before."""
    lines = content.split(b"\n")[max(0, place.line - 2) : place.line]
    if any(line.lstrip(b" ").startswith(b"\t") for line in lines):
        return "; indent with spaces, not tabs"
    if any("\N{NO-BREAK SPACE}".encode() in line for line in lines):
        return "; there is a no-break space here or on the line before"
    return ""


class _Composer:
    def __init__(self, file: str, events: Iterator[yaml.Event]) -> None:
        self._file = file
        self._events = events
        self._anchors: dict[str, Element] = {}

    def document(self) -> Element:
        roots = (self._element(e, 0) for e in self._events if isinstance(e, yaml.NodeEvent))
        first = next(roots, Element(None, Place(self._file, 1)))
        for root in roots:
            if root.value is not None:
                raise root.error("A second document begins here, and a file may hold only one")
        first.key = "The file"
        return first

    def _element(self, event: yaml.NodeEvent, depth: int) -> Element:
        assert event.start_mark
        place = Place(self._file, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise WorkflowError(place, f"No anchor &{event.anchor} comes before this alias")
            aliased = self._anchors[event.anchor]
            element = Element(aliased.value, place, aliased.weight, aliased.height)
        elif isinstance(event, yaml.ScalarEvent):
            element = Element(_scalar(event, place), place, _VALUE_BYTES + len(event.value))
        else:
            element = Element({} if isinstance(event, yaml.MappingStartEvent) else [], place)
        if depth + element.height > MAX_DEPTH:
            raise element.error(f"The file may be nested {MAX_DEPTH} deep")
        if isinstance(event, yaml.CollectionStartEvent):
            self._fill(element, depth + 1)
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self._anchors[event.anchor] = element
        return element

    def _fill(self, parent: Element, depth: int) -> None:
        key = None
        while isinstance(event := next(self._events), yaml.NodeEvent):
            child = self._element(event, depth)
            parent.weight += child.weight
            parent.height = max(parent.height, child.height + 1)
            if parent.weight > MAX_EXPANDED_BYTES:
                raise child.error("The file is too large once its aliases are written out")
            if isinstance(parent.value, list):
                parent.value.append(child)
            elif key is None:
                key = child
            else:
                child.key, child.place, key = key.string(), key.place, None
                if child.key in parent.value:
                    raise child.error(f"{child.key[:80]} is given twice")
                if child.key == "<<":
                    raise child.error("Workflows have anchors and aliases, but no merge key <<")
                parent.value[child.key] = child


def _scalar(event: yaml.ScalarEvent, place: Place) -> Value:
    text: str = event.value
    if "\0" in text:
        raise WorkflowError(place, "A value cannot hold a NUL character")
    if event.tag and not event.tag.startswith("tag:yaml.org,2002:"):
        raise WorkflowError(place, "A value that starts with ! must be in quotes")
    if event.style or event.tag == "tag:yaml.org,2002:str":
        return text
    if text in _WORDS:
        return _WORDS[text]
    number = parse_number(text)
    return number if number is not None and math.isfinite(number) else text
