"""Whether an event starts a workflow, and with which inputs."""

import re
from collections.abc import Mapping
from typing import Any

from domain.ci.events import Origin
from domain.errors import Invalid
from domain.git.names import TAGS
from domain.workflows.filters import takes_ref
from domain.workflows.model import DispatchInput, Trigger, Workflow
from domain.workflows.values import parse_number, to_text

DEFAULT_PULL_ACTIONS = ("opened", "synchronize", "reopened")

_SKIP = re.compile(r"\[(skip ci|ci skip|no ci|skip actions|actions skip)\]", re.IGNORECASE)
_SWITCHES = {"true": True, "false": False, "": False}


def is_started_by(workflow: Workflow, origin: Origin) -> bool:
    """By a push, a pull request or the merge queue, leaving aside any filter of paths."""
    if origin.event != "merge_group" and _SKIP.search(origin.message):
        return False
    if workflow.triggers is None:
        # It fails, so that the mistake is seen.
        return origin.event != "pull_request"
    trigger = workflow.triggers.get(origin.event)
    if trigger is None or not takes_ref(trigger, origin.source_ref):
        return False
    return origin.event != "pull_request" or origin.action in (
        trigger.types or DEFAULT_PULL_ACTIONS
    )


def path_trigger(workflow: Workflow, origin: Origin) -> Trigger | None:
    """The trigger, if it is one whose paths must be looked at."""
    trigger = (workflow.triggers or {}).get(origin.event)
    return trigger if trigger and trigger.paths and not origin.ref.startswith(TAGS) else None


def fill_inputs(trigger: Trigger, given: Mapping[str, Any]) -> dict[str, Any]:
    declared = {each.name: each for each in trigger.inputs}
    if unknown := given.keys() - declared.keys():
        known = ", ".join(declared) or "none"
        raise Invalid(f"The workflow has no input {min(unknown)[:80]}; it has {known}")
    return {
        name: _typed(each, to_text(given[name]) if name in given else _default(each))
        for name, each in declared.items()
    }


def _default(declared: DispatchInput) -> str:
    return declared.default or next(iter(declared.options), "")


def _typed(declared: DispatchInput, text: str) -> object:
    name, word = declared.name, text.strip().lower()
    if declared.type == "boolean":
        if word not in _SWITCHES:
            raise Invalid(f"The input {name} must be true or false")
        return _SWITCHES[word]
    if declared.required and not word:
        raise Invalid(f"The input {name} is required")
    if declared.type == "choice" and text not in declared.options:
        raise Invalid(f"The input {name} must be one of {', '.join(declared.options)}")
    if declared.type == "number" and word:
        if (number := parse_number(word)) is None or abs(number) == float("inf"):
            raise Invalid(f"The input {name} must be a number")
        return number
    return text
