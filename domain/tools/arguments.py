"""A tool's arguments: their schema, and their way into the operation's input."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, NamedTuple

from msgspec import NODEFAULT, Meta, inspect

from domain.errors import Invalid
from domain.fields import fields_of, unwrapped
from domain.inputs import Input, about, parse_input
from domain.refs import Organisation
from domain.tools.catalogue import TOOLS, Declared
from domain.tools.operations import ToolView

DEFAULT_LIMIT = 25
MAX_LIMIT = 100

_JSON_TYPES: dict[type, str] = {
    inspect.StrType: "string",
    inspect.IntType: "integer",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
    inspect.DictType: "object",
}
_WITHIN_REPO = re.compile(
    r"git/(?P<kind>pr|comment|review|commit|ref)/(?P<repo>[^:]+):(?P<rest>.+)"
)
_WITHIN_ISSUE = re.compile(r"issue/(?:comment|relation|attachment)/(?P<key>[^/]+)/.+")


class _Extras(Input, frozen=True):
    idempotency_key: Annotated[
        Annotated[str, Meta(min_length=1, max_length=255)] | None,
        about("Repeat it to retry safely, or to learn what became of a gated call"),
    ] = None
    offset: Annotated[int, Meta(ge=0), about("The `next_offset` of a text's previous part")] = 0


class Arguments(NamedTuple):
    request: Input
    idempotency_key: str | None
    offset: int


def _extras_of(declared: Declared) -> list[str]:
    has = {"idempotency_key": declared.mutates, "offset": declared.tool.long_text}
    return [name for name in has if has[name]]


@cache
def input_schema(name: str) -> dict[str, Any]:
    """Types and meanings alone. A model pays for every word, and a refusal explains the rest."""
    declared = TOOLS[name]
    known = fields_of(declared.operation.input) | fields_of(_Extras)
    fields = [known[field] for field in (*declared.tool.fields, *_extras_of(declared))]
    return {
        "type": "object",
        "properties": {field.name: _describe(field) for field in fields},
        "required": [field.name for field in fields if field.required],
        "additionalProperties": False,
    }


def view_of(declared: Declared) -> ToolView:
    tool = declared.tool
    return ToolView(
        name=declared.name,
        mcp_name=declared.mcp_name,
        description=tool.help or declared.operation.help,
        capability=declared.operation.capability.name,
        mutates=declared.mutates,
        approval="always" if tool.gate else "sometimes" if declared.mutates else "never",
        input_schema=input_schema(declared.name),
    )


def _describe(field: inspect.Field) -> dict[str, Any]:
    kind, description = unwrapped(field.type)
    schema = _shape(kind) | ({"description": description} if description else {})
    if field.name == "limit":
        return schema | {"default": DEFAULT_LIMIT, "maximum": MAX_LIMIT}
    has_default = field.default and field.default is not NODEFAULT
    return schema | ({"default": field.default} if has_default else {})


def _shape(kind: inspect.Type) -> dict[str, Any]:
    if isinstance(kind, inspect.LiteralType):
        return {"type": "string", "enum": list(kind.values)}
    if isinstance(kind, inspect.CollectionType):
        return {"type": "array", "items": _shape(unwrapped(kind.item_type)[0])}
    return {"type": _JSON_TYPES[type(kind)]}


def parse_arguments(
    organisation: Organisation | None, declared: Declared, arguments: Mapping[str, Any]
) -> Arguments:
    # Models often send null for what they mean to leave out.
    given = {name: value for name, value in arguments.items() if value is not None}
    extras = {name: given.pop(name) for name in _extras_of(declared) if name in given}
    if unknown := given.keys() - set(declared.tool.fields):
        known = ", ".join(input_schema(declared.name)["properties"]) or "none"
        raise Invalid(
            f"{min(unknown)[:60]!a} is not an argument of {declared.name}; it has {known}"
        )
    if organisation:
        given |= _unpacked(organisation, declared, given)
    if "limit" in declared.tool.fields:
        given.setdefault("limit", DEFAULT_LIMIT)
    request, parsed = parse_input(declared.operation.input, given), parse_input(_Extras, extras)
    if getattr(request, "limit", 0) > MAX_LIMIT and "limit" in given:
        raise Invalid(f"limit must be at most {MAX_LIMIT}")
    return Arguments(request, parsed.idempotency_key, parsed.offset)


def _unpacked(
    organisation: Organisation, declared: Declared, given: Mapping[str, Any]
) -> dict[str, str]:
    """Lets the ref of a part, as a search gives it, stand where a tool wants the whole."""
    own, parts = f"myelin://{organisation.name}/", {}
    repo, ref, key = (str(given.get(name)).removeprefix(own) for name in ("repo", "ref", "key"))
    if found := _WITHIN_REPO.fullmatch(repo):
        is_code = found["kind"] in ("commit", "ref")
        name, value = ("ref", found["rest"]) if is_code else ("number", found["rest"].split(":")[0])
        parts = {"repo": found["repo"]} | ({} if name in given else {name: value})
    if (found := _WITHIN_REPO.fullmatch(ref)) and found["kind"] in ("commit", "ref"):
        parts["ref"] = found["rest"]
    if found := _WITHIN_ISSUE.fullmatch(key):
        parts["key"] = found["key"]
    return {name: value for name, value in parts.items() if name in declared.tool.fields}
