"""JSON Schemas, checked without ever fetching one."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from referencing import Resource
    from referencing._core import Resolver


def mismatch(value: Any, schema: dict[str, Any]) -> str | None:
    """Where the value breaks the schema, and how. It may quote the value."""
    # The import takes a tenth of a second.
    from jsonschema import Draft202012Validator as Validator
    from jsonschema.exceptions import best_match
    from referencing import Registry

    # Given no registry, it would fetch any address in a `$ref`.
    validator = Validator(schema, registry=Registry(), format_checker=Validator.FORMAT_CHECKER)
    try:
        error = best_match(validator.iter_errors(value))
    except RecursionError:
        return "$: it is nested too deeply, or its schema refers to itself without end"
    return error and f"{error.json_path}: {error.message[:500]}"


def flaw_in(schema: Any) -> tuple[list[str | int], str] | None:
    """The path to what is wrong with a schema, and what that is."""
    from jsonschema import Draft202012Validator, SchemaError
    from referencing import Registry
    from referencing.jsonschema import DRAFT202012

    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        return list(error.absolute_path), error.message[:300]
    root = DRAFT202012.create_resource(schema)
    for ref in _unresolved(root, Registry().resolver_with_root(root)):
        return [], f"{ref[:80]} leads to nothing inside this schema"
    return None


def _unresolved(resource: "Resource[Any]", resolver: "Resolver[Any]") -> Iterator[str]:
    from referencing.exceptions import Unresolvable

    contents = resource.contents if isinstance(resource.contents, dict) else {}
    for ref in (contents[word] for word in ("$ref", "$dynamicRef") if word in contents):
        try:
            resolver.lookup(ref)
        except (Unresolvable, ValueError):
            yield ref
    for inner in resource.subresources():
        yield from _unresolved(inner, resolver.in_subresource(inner))
