"""Turns the fields of an operation's input into a verb's arguments and options."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Collection
from functools import partial
from typing import Any

import msgspec
from msgspec import inspect

from cli import inference
from domain.fields import fields_of, unwrapped
from domain.operations import Operation

AnyOperation = Operation[Any, Any, Any]

_PROSE = ("body", "task", "summary", "message", "note")
# Under one of those names, a shorter field is a single line, or an id.
_LONG_TEXT = 4000
# As `gh` has them.
_SHORT = {
    "title": ["-t"],
    "body": ["-b"],
    "base": ["-B"],
    "head": ["-H"],
    "label": ["-l"],
    "limit": ["-L"],
    "state": ["-s"],
}


def add_fields(
    parser: ArgumentParser, operation: AnyOperation, without: Collection[str] = ()
) -> None:
    fields, text = fields_of(operation.input), long_text_of(operation)
    rest = [name for name in fields if name not in (*operation.positionals, "project", *without)]
    has_checkout = inference.takes_repo_from_checkout(operation)
    may_shift = has_checkout and "repo" in operation.positionals
    for name in (*operation.positionals, *rest):
        place: Any = parser
        options = _options(fields[name])
        # The project has other sources, so it is never required on the command line.
        is_required = fields[name].required and name != "project"
        if name == "repo" and has_checkout:
            is_required, options["help"] = False, "The repository (default: this checkout's)"
        if name == "number" and inference.takes_number_from_branch(operation):
            is_required = False
            options["help"] += " (default: the current branch's)"
        if name == text:
            place = parser.add_mutually_exclusive_group(required=is_required and not may_shift)
            is_required = False

        if name in rest:
            flags = [*_SHORT.get(name, ()), "--" + name.replace("_", "-")]
            place.add_argument(*flags, required=is_required, **options)
        elif may_shift:
            # Which word is whose is known only once all are counted.
            shown = {"metavar": name.upper()} if is_required else {}
            add_optional_argument(place, name, help=options["help"], default=SUPPRESS, **shown)
        elif is_required:
            place.add_argument(name, metavar=name.upper(), **options)
        else:
            add_optional_argument(place, name, **options)
        if name == text:
            _add_text_sources(place, name)
    if may_shift:
        parser.add_argument(
            "-R", "--repo", dest="named_repo", metavar="REPO", help="In place of the argument"
        )
        parser.set_defaults(settle=partial(_shift, parser, operation))
    if operation.cli in inference.LISTS:
        description = "In a checkout, list those of every repository"
        parser.add_argument("--all-repos", action="store_true", default=SUPPRESS, help=description)


def long_text_of(operation: AnyOperation) -> str | None:
    """The field that may come from a file or an editor."""
    for name, field in fields_of(operation.input).items():
        if (
            name in _PROSE
            and (getattr(unwrapped(field.type)[0], "max_length", 0) or 0) >= _LONG_TEXT
        ):
            return name
    return None


def add_optional_argument(place: Any, name: str, **options: Any) -> None:
    options.setdefault("metavar", f"[{name.upper()}]")
    # Left at "?", it would match nothing at the first option, and be refused after it.
    place.add_argument(name, nargs="?", **options).nargs = None


def _add_text_sources(place: Any, name: str) -> None:
    from_file = f"Read the {name} from a file, or with - from standard input"
    place.add_argument(
        f"--{name}-file", dest="text_file", metavar="FILE", help=from_file, default=SUPPRESS
    )
    from_editor = f"Write the {name} in your editor (VISUAL or EDITOR)"
    place.add_argument("--editor", action="store_true", help=from_editor, default=SUPPRESS)


def _options(field: inspect.Field) -> dict[str, Any]:
    kind, description = unwrapped(field.type)
    if isinstance(kind, inspect.LiteralType):
        description = description or f"One of {', '.join(map(str, kind.values))}"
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


def _shift(parser: ArgumentParser, operation: AnyOperation, arguments: Namespace) -> None:
    """Gives each word to its argument. With a word too few, the one left out is the repository."""
    fields, given = fields_of(operation.input), vars(arguments)
    words = [given.pop(name) for name in operation.positionals if name in given]
    elsewhere = long_text_of(operation) if given.keys() & {"text_file", "editor"} else None
    names = [name for name in operation.positionals if name != elsewhere]
    required = [name for name in names if fields[name].required]
    if named := given.pop("named_repo"):
        words.insert(0, named)
    elif len(words) < len(required) and not _starts_with_repo(words, names):
        names.remove("repo")
    if len(words) > len(names):
        parser.error(f"too many arguments: {' '.join(words[len(names) :])}")

    excused = ("number",) if inference.takes_number_from_branch(operation) else ()
    if missing := [
        name for name in names[len(words) :] if name in required and name not in excused
    ]:
        parser.error(f"the following arguments are required: {', '.join(missing).upper()}")
    for name, word in zip(names, words, strict=False):
        given[name] = _converted(parser, fields[name], word)


def _starts_with_repo(words: list[str], names: list[str]) -> bool:
    """Before a number, it cannot be mistaken, so something else is what is missing."""
    return bool(words) and "number" in names and not words[0].removeprefix("#").isdecimal()


def _converted(parser: ArgumentParser, field: inspect.Field, word: str) -> object:
    options = _options(field)
    if options.get("type") is int:
        if not word.removeprefix("#").isdecimal():
            parser.error(f"{field.name.upper()} must be a number, not {word!r}")
        return word.removeprefix("#")
    if choices := options.get("choices"):
        if word.lower() not in choices:
            parser.error(f"{field.name.upper()} must be one of {', '.join(choices)}, not {word!r}")
        return word.lower()
    return [word] if options.get("action") == "append" else word
