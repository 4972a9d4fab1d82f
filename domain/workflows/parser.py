"""Reads a workflow's file."""

import re
from graphlib import CycleError, TopologicalSorter
from typing import cast, get_args

from msgspec.structs import replace

from domain.workflows.document import Element, read_document
from domain.workflows.model import (
    Concurrency,
    Defaults,
    Job,
    Level,
    Problem,
    Strategy,
    Workflow,
    WorkflowError,
)
from domain.workflows.steps import (
    IDENTIFIER,
    Keys,
    keys_at,
    read_steps,
    string_at,
    text_at,
    texts_at,
    unsupported_in,
)
from domain.workflows.triggers import read_triggers

MAX_JOBS = 256

# Control characters, and the marks that reorder text.
_STEERING = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SHARED_KEYS = ("name", "env", "defaults", "concurrency", "permissions")
_WORKFLOW_KEYS = (*_SHARED_KEYS, "on", "run-name", "jobs", "description")
_UNSUPPORTED = {
    "container": "A job in a container is not supported",
    "services": "Service containers are not supported",
    "uses": "A reusable workflow is not supported",
    "environment": "Environments, with their approvals and secrets, are not supported",
    "snapshot": "Snapshots of a runner are not supported",
}
_JOB_KEYS = (
    *(*_SHARED_KEYS, *_UNSUPPORTED, "needs", "if", "runs-on", "strategy", "outputs", "steps"),
    *("timeout-minutes", "continue-on-error", "with", "secrets"),
)
_SCOPES = ("actions", "checks", "contents", "issues", "pull-requests", "statuses")


def parse_workflow(file: str, content: bytes) -> Workflow:
    """It never raises: a broken workflow has a `problem`, and as much else as could be read."""
    workflow = Workflow(file, file, None)
    try:
        root = read_document(file, content)
        keys = root.mapping()
        workflow = replace(workflow, name=one_line(string_at(keys, "name")) or file)
        if "on" not in keys:
            raise root.error("A workflow needs `on`, with the events that start it")
        workflow = replace(workflow, triggers=read_triggers(keys["on"]))
        root.mapping(_WORKFLOW_KEYS)
        return replace(
            workflow,
            run_name=text_at(keys, "run-name"),
            env=texts_at(keys, "env"),
            concurrency=_read_concurrency(keys),
            jobs=_read_jobs(root),
        )
    except WorkflowError as error:
        return replace(workflow, problem=error.problem)


def one_line(text: str, length: int = 200) -> str:
    """A name that is fit for a list, a check or a terminal."""
    return " ".join(_STEERING.sub(" ", text[: 10 * length]).split())[:length]


def _read_jobs(root: Element) -> tuple[Job, ...]:
    listed = keys_at(root.mapping(), "jobs")
    if not 0 < len(listed) <= MAX_JOBS:
        raise root.mapping().get("jobs", root).error(f"A workflow needs 1 to {MAX_JOBS} jobs")
    jobs = {identity: _read_job(each, root.mapping()) for identity, each in listed.items()}
    for job in jobs.values():
        for needed in job.needs:
            if needed not in jobs:
                raise listed[job.id].mapping()["needs"].error(f"There is no job {needed[:100]}")
    try:
        order = TopologicalSorter(dict.fromkeys(jobs, ()))
        for job in jobs.values():
            order.add(job.id, *job.needs)
        return tuple(jobs[identity] for identity in order.static_order())
    except CycleError as error:
        circle = error.args[1]
        raise listed[circle[0]].error(f"These jobs need each other: {', '.join(circle)}") from None


def _read_job(element: Element, outer: Keys) -> Job:
    if not IDENTIFIER.fullmatch(element.key):
        raise element.error("A job's id starts with a letter or _, and has those, digits and -")
    keys = element.mapping(_JOB_KEYS)
    if "runs-on" not in keys and "uses" not in keys:
        raise element.error(f"The job {element.key} needs runs-on")
    steps = () if "uses" in keys else read_steps(element)
    refused = [Problem(keys[key].place, why) for key, why in _UNSUPPORTED.items() if key in keys]
    strategy = keys_at(keys, "strategy", ("matrix", "fail-fast", "max-parallel"))
    defaults = _run_defaults(outer) | _run_defaults(keys)
    return Job(
        id=element.key,
        place=element.place,
        name=text_at(keys, "name"),
        needs=keys["needs"].strings() if "needs" in keys else (),
        condition=keys["if"].condition() if "if" in keys else None,
        runs_on=keys["runs-on"].data() if "runs-on" in keys else None,
        strategy=Strategy(
            matrix=strategy["matrix"].data() if "matrix" in strategy else None,
            fail_fast=text_at(strategy, "fail-fast"),
            max_parallel=text_at(strategy, "max-parallel"),
        ),
        env=texts_at(keys, "env"),
        defaults=Defaults(text_at(defaults, "shell"), text_at(defaults, "working-directory")),
        outputs=texts_at(keys, "outputs"),
        concurrency=_read_concurrency(keys),
        permissions=_read_permissions(keys.get("permissions") or outer.get("permissions")),
        timeout_minutes=text_at(keys, "timeout-minutes"),
        continue_on_error=text_at(keys, "continue-on-error"),
        steps=steps,
        unsupported=(*refused, *unsupported_in(steps)),
    )


def _run_defaults(keys: Keys) -> Keys:
    return keys_at(keys_at(keys, "defaults", ("run",)), "run", ("shell", "working-directory"))


def _read_concurrency(outer: Keys) -> Concurrency | None:
    element = outer.get("concurrency")
    if element is None or element.value is None:
        return None
    if not isinstance(element.value, dict):
        return Concurrency(element.text())
    keys = element.mapping(("group", "cancel-in-progress"))
    if "group" not in keys:
        raise element.error("concurrency needs a group")
    return Concurrency(keys["group"].text(), text_at(keys, "cancel-in-progress"))


def _read_permissions(element: Element | None) -> dict[str, Level] | None:
    if element is None:
        return None
    if element.value in ("read-all", "write-all"):
        return dict.fromkeys(_SCOPES, element.value.removesuffix("-all"))
    for entry in element.mapping().values():
        if entry.value not in get_args(Level):
            raise entry.error(f"{entry.key[:80]} must be read, write or none")
    return {scope: cast(Level, entry.value) for scope, entry in element.mapping().items()}
