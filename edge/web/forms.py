"""For a page with several forms, which each name their `action` and post to the page itself."""

from collections.abc import Mapping
from typing import Any

import msgspec

from domain.errors import Invalid, Refusal
from domain.operations import Command
from edge.web.visit import Visit

Actions = Mapping[str, Command[Any, Any, Any]]


async def submit(visit: Visit, actions: Actions, **given: object) -> tuple[Any, Refusal | None]:
    """The command's output, or else why it was refused. A GET has neither."""
    if visit.request.method != "POST":
        return None, None
    command = actions.get(visit.form.get("action", ""))
    if command is None:
        return None, Invalid("This form is not one of this page's")
    names = command.input.__struct_fields__
    fields = visit.posted(*names) | {name: given[name] for name in names if name in given}
    try:
        return await visit.execute(command, **fields), None
    except Refusal as refusal:
        return None, refusal


async def submit_with_json(
    visit: Visit, actions: Actions, field: str, **given: object
) -> tuple[Any, Refusal | None]:
    """As `submit`, where one field is typed as JSON."""
    try:
        value = msgspec.json.decode(visit.form.get(field, "").strip() or "{}")
    except (msgspec.DecodeError, RecursionError) as error:
        return None, Invalid(f"{field} must be JSON: {str(error)[:100]}")
    return await submit(visit, actions, **given, **{field: value})
