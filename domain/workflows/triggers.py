"""Reads a workflow's `on`."""

from datetime import UTC, datetime
from difflib import get_close_matches
from typing import cast, get_args
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from domain.workflows.document import Element
from domain.workflows.filters import pattern_error
from domain.workflows.model import Cron, DispatchInput, Filter, InputType, Trigger
from domain.workflows.steps import Keys, keys_at, string_at

MAX_CRONS = 20

_BRANCHES, _PATHS = ("branches", "branches-ignore"), ("paths", "paths-ignore")
_KEYS = {
    "push": (*_BRANCHES, *_PATHS, "tags", "tags-ignore"),
    "pull_request": (*_BRANCHES, *_PATHS, "types"),
    "merge_group": (*_BRANCHES, "types"),
    "workflow_dispatch": ("inputs",),
}
SUPPORTED_EVENTS = (*_KEYS, "schedule")
# GitHub has these, and nothing in Myelin sets them off.
_OTHER_EVENTS = (
    *("branch_protection_rule", "check_run", "check_suite", "create", "delete", "deployment"),
    *("deployment_status", "discussion", "discussion_comment", "fork", "gollum", "image_version"),
    *("issue_comment", "issues", "label", "milestone", "page_build", "project", "project_card"),
    *("project_column", "public", "pull_request_review", "pull_request_review_comment"),
    *("pull_request_target", "registry_package", "release", "repository_dispatch", "status"),
    *("watch", "workflow_call", "workflow_run"),
)


def read_triggers(on: Element) -> dict[str, Trigger]:
    if isinstance(on.value, dict):
        events = on.mapping()
    else:
        events = {item.string(): Element(None, item.place) for item in on.sequence()}
    if not events:
        raise on.error("on must name at least one event")
    return {event: _read_trigger(event, element) for event, element in events.items()}


def _read_trigger(event: str, element: Element) -> Trigger:
    if event in _OTHER_EVENTS:
        return Trigger(element.place)
    if event == "schedule":
        if len(element.sequence()) > MAX_CRONS:
            raise element.error(f"A workflow may have {MAX_CRONS} schedules")
        return Trigger(element.place, crons=tuple(map(_read_cron, element.sequence())))
    if event not in _KEYS:
        hint = "".join(f"; did you mean {name}?" for name in get_close_matches(event, _KEYS, 1))
        raise element.error(f"There is no event {event[:80]}{hint}")
    keys = element.mapping(_KEYS[event])
    return Trigger(
        place=element.place,
        types=keys["types"].strings() if "types" in keys else None,
        branches=_read_filter(keys, "branches"),
        tags=_read_filter(keys, "tags"),
        paths=_read_filter(keys, "paths"),
        inputs=tuple(map(_read_input, keys_at(keys, "inputs").values())),
    )


def _read_filter(keys: Keys, name: str) -> Filter | None:
    taking, ignoring = keys.get(name), keys.get(f"{name}-ignore")
    if taking and ignoring:
        raise ignoring.error(f"Use {name} or {name}-ignore, not both")
    if (element := taking or ignoring) is None or element.value is None:
        return None
    for item in element.sequence():
        if error := pattern_error(item.string()):
            raise item.error(error)
    return Filter(element.strings(), ignores=element is ignoring)


def _read_input(element: Element) -> DispatchInput:
    keys = element.mapping(("description", "required", "default", "type", "options"))
    kind = string_at(keys, "type") or "string"
    if kind not in get_args(InputType):
        raise keys["type"].error(f"type must be one of {', '.join(get_args(InputType))}")
    options = keys["options"].strings() if "options" in keys else ()
    if kind == "choice" and not options:
        raise element.error("A choice needs options")
    return DispatchInput(
        name=element.key,
        type=cast(InputType, kind),
        description=string_at(keys, "description"),
        required=string_at(keys, "required") == "true",
        default=string_at(keys, "default") or None,
        options=options,
    )


def _read_cron(element: Element) -> Cron:
    keys = element.mapping(("cron", "timezone"))
    cron = Cron(string_at(keys, "cron"), string_at(keys, "timezone") or "UTC")
    if cron.zone != "UTC" and cron.zone not in available_timezones():
        raise element.error(f"There is no time zone {cron.zone[:80]}")
    if fault := cron_fault(cron):
        raise element.error(fault)
    return cron


def cron_fault(cron: Cron) -> str | None:
    if len(cron.expression.split()) != 5:
        return "cron must have five fields: minute, hour, day, month and weekday"
    try:
        next_time(cron, datetime(2000, 1, 1, tzinfo=UTC))
    except CronSimError as error:
        return f"cron is not valid: {error}"
    return None


def next_time(cron: Cron, after: datetime) -> datetime | None:
    times = CronSim(cron.expression, after.astimezone(ZoneInfo(cron.zone)))
    # From within an hour that is being repeated, the first may be one that has passed.
    return next((due.astimezone(UTC) for due in times if due.timestamp() > after.timestamp()), None)
