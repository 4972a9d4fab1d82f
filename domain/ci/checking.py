"""Tells beforehand whether a workflow will run, as far as its text decides that."""

from collections.abc import Callable, Iterator
from posixpath import normpath

from domain.ci.planning import plan_matrix
from domain.ci.views import WorkflowView
from domain.workflows.model import Job, Step, Workflow, WorkflowError
from domain.workflows.steps import parse_action
from domain.workflows.triggers import SUPPORTED_EVENTS

# A file's content by its path in the repository, or None.
ReadFile = Callable[[str], bytes | None]


def check_workflow(workflow: Workflow, read_file: ReadFile | None = None) -> WorkflowView:
    """Without `read_file`, local actions are not looked into."""
    triggers = workflow.triggers or {}
    events = [event for event in triggers if event in SUPPORTED_EVENTS]
    problems = [str(workflow.problem)] if workflow.problem else []
    for job in workflow.jobs:
        problems += _problems_of(job)
        problems += _problems_in_actions(job.steps, read_file, set()) if read_file else ()
    is_idle = bool(triggers) and not events
    dispatch = triggers.get("workflow_dispatch")
    return WorkflowView(
        file=workflow.file,
        name=workflow.name,
        verdict="never starts" if is_idle else "fails" if problems else "runs",
        events=events,
        problems=list(dict.fromkeys(problems)),
        notes=[
            f"{trigger.place}: Nothing in Myelin sets off the event {event}"
            for event, trigger in triggers.items()
            if event not in SUPPORTED_EVENTS
        ],
        inputs=dispatch.inputs if dispatch else None,
    )


def _problems_of(job: Job) -> Iterator[str]:
    yield from map(str, job.unsupported)
    if job.runs_on is None:
        return
    try:
        reasons = [plan.reason for plan in plan_matrix(job, {})]
    except WorkflowError as error:
        reasons = [str(error)]
    # What depends on a context is known only in a run.
    yield from (reason for reason in reasons if reason and "is not available here" not in reason)


def _problems_in_actions(steps: tuple[Step, ...], read: ReadFile, seen: set[str]) -> Iterator[str]:
    for step in steps:
        folder = step.action or ""
        if not folder.startswith("./") or folder in seen:
            continue
        seen.add(folder)
        paths = [normpath(f"{folder}/action.{ending}") for ending in ("yml", "yaml")]
        found = [(path, content) for path in paths if (content := read(path)) is not None]
        if not found:
            yield f"{step.place}: There is no {paths[0]}"
            continue
        try:
            yield from _problems_in_actions(parse_action(*found[0]).steps, read, seen)
        except WorkflowError as error:
            yield str(error)
