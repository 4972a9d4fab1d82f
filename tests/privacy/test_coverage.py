"""A new feature cannot keep people's text where no erasure reaches it."""

import re

from msgspec import inspect

from domain.catalogue import OPERATIONS
from domain.discovery import modules_in
from domain.events import Event
from domain.fields import fields_of, unwrapped
from domain.operations import Command
from domain.privacy.holders import HOLDERS
from tests.privacy.clear_fields import IDENTIFIERS, REVIEWED, TAKES_NO_PROSE
from tests.support.server import ROOT

# No name, ref or path is as long.
PROSE_LENGTH = 5000


def descendants(kind):
    return [each for child in kind.__subclasses__() for each in (child, *descendants(child))]


def clear_text_in(shape, place, seen):
    """Each `Struct.field` beneath the shape that can hold any string."""
    match shape:
        case inspect.StrType() | inspect.AnyType():
            yield place
        case inspect.StructType() | inspect.NamedTupleType() if shape.cls not in seen:
            seen.add(shape.cls)
            for field in shape.fields:
                yield from clear_text_in(field.type, f"{shape.cls.__name__}.{field.name}", seen)
        case _:
            for inner in ("type", "item_type", "key_type", "value_type", "types", "item_types"):
                held = getattr(shape, inner, ())
                for each in held if isinstance(held, tuple) else [held]:
                    yield from clear_text_in(each, place, seen)


def test_every_sealed_scope_has_a_holder():
    commands = [operation for operation in OPERATIONS if isinstance(operation, Command)]
    assert {command.seals for command in commands} - {None} <= HOLDERS.keys()


def test_the_manual_lists_each_scope_once():
    manual = (ROOT / "docs" / "privacy.md").read_text()
    table = manual.partition("## Scopes")[2].partition("## ")[0]
    assert sorted(re.findall(r"^\| `(\S+)`", table, re.MULTILINE)) == sorted(HOLDERS)


def test_no_event_has_a_string_that_nobody_has_judged():
    modules_in("domain")
    events, seen = (
        [each for each in descendants(Event) if each.__module__.startswith("domain.")],
        set(),
    )
    places = {
        place
        for shape in inspect.multi_type_info(events)
        for place in clear_text_in(shape, "", seen)
    }
    unjudged = {place for place in places - REVIEWED if place.partition(".")[2] not in IDENTIFIERS}
    assert not unjudged, "make these Sealed, or say in clear_fields.py why they need not be"
    assert not REVIEWED - places


def test_a_command_that_takes_prose_seals_it():
    def takes_prose(command):
        shapes = (unwrapped(field.type)[0] for field in fields_of(command.input).values())
        texts = (shape for shape in shapes if isinstance(shape, inspect.StrType))
        return any((text.max_length or 0) >= PROSE_LENGTH for text in texts)

    commands = [operation for operation in OPERATIONS if isinstance(operation, Command)]
    unsealed = {command.name for command in commands if takes_prose(command) and not command.seals}
    assert unsealed == TAKES_NO_PROSE
