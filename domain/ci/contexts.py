"""What a workflow's expressions see of a run."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from domain.ci.events import Origin, Plan
from domain.ci.runs import JobState, Run
from domain.git.names import BRANCHES, NO_OBJECT, TAGS
from domain.operations import API_ROOT
from domain.workflows.expressions import Scope
from domain.workflows.model import Job, Workflow
from domain.workflows.values import to_text

Contexts = dict[str, Any]

# The first that any of a matrix's jobs has is the result of them all.
_RESULTS = {
    "failed": "failure",
    "cancelled": "cancelled",
    "succeeded": "success",
    "skipped": "skipped",
}


class Setting(NamedTuple):
    """The names that a run holds only as ids, and the text that it may not keep."""

    organisation: str
    repo: str
    default_branch: str
    actor: str
    base_url: str = ""
    pull_author: str = ""
    # Left out of whatever is stored, such as a name, since they can be erased.
    pull_title: str | None = None
    pull_body: str = ""


def short_ref(ref: str) -> str:
    return ref.split("/", 2)[-1]


def run_contexts(
    workflow: Workflow, origin: Origin, setting: Setting, number: int, attempt: int
) -> Contexts:
    repository = f"{setting.organisation}/{setting.repo}"
    is_pull = origin.event == "pull_request"
    github = {
        "event_name": origin.event,
        "event": _payload(origin, setting),
        "sha": origin.commit,
        "ref": origin.ref,
        "ref_name": short_ref(origin.ref),
        "ref_type": "tag" if origin.ref.startswith(TAGS) else "branch",
        "head_ref": origin.head_branch if is_pull else "",
        "base_ref": short_ref(origin.source_ref) if is_pull else "",
        "repository": repository,
        "repository_owner": setting.organisation,
        "actor": setting.actor,
        "triggering_actor": setting.actor,
        "workflow": workflow.name,
        "workflow_ref": f"{repository}/{workflow.file}@{origin.ref}",
        "workflow_sha": origin.commit,
        "run_id": str(number),
        "run_number": str(number),
        "run_attempt": str(attempt),
        "server_url": setting.base_url,
        "api_url": setting.base_url + API_ROOT,
    }
    return {"github": github, "inputs": origin.inputs, "vars": {}}


def job_contexts(run: Run, job: Job, setting: Setting) -> Contexts:
    summary, planned = run.summary, run.by_key()
    contexts = run_contexts(run.workflow, summary.origin, setting, summary.number, summary.attempt)
    contexts["github"]["job"] = job.id
    needs = {
        key: {"result": result_of(planned[key]), "outputs": _outputs(planned[key])}
        for key in job.needs
    }
    return contexts | {"needs": needs}


def matrix_contexts(plan: Plan) -> Contexts:
    strategy = {
        "fail-fast": plan.fail_fast,
        "job-index": plan.index,
        "job-total": plan.total,
        "max-parallel": plan.max_parallel or plan.total,
    }
    return {"matrix": plan.matrix, "strategy": strategy}


def condition_scope(run: Run, job: Job, setting: Setting) -> Scope:
    """The status functions look at every job that this one needs, however indirectly."""
    planned, is_cancelled = run.by_key(), run.cancel_reason is not None
    results = {result_of(planned[key]) for key in ancestors(run.workflow, job)}
    return Scope(
        job_contexts(run, job, setting),
        success=results <= {"success"} and not is_cancelled,
        failure="failure" in results,
        cancelled=is_cancelled,
    )


def ancestors(workflow: Workflow, job: Job) -> set[str]:
    found = set(job.needs)
    for each in reversed(workflow.jobs):
        if each.id in found:
            found.update(each.needs)
    return found


def result_of(jobs: Sequence[JobState]) -> str:
    conclusions = {job.conclusion for job in jobs}
    return next(word for status, word in _RESULTS.items() if status in conclusions)


def _outputs(jobs: Sequence[JobState]) -> dict[str, str]:
    """A matrix's jobs share their outputs, and an empty one overwrites nothing."""
    given = (job.ending.outputs for job in jobs if job.ending)
    return {name: value for outputs in given for name, value in outputs.items() if value}


def _payload(origin: Origin, setting: Setting) -> dict[str, Any]:
    repository = {
        "name": setting.repo.rpartition("/")[2],
        "full_name": f"{setting.organisation}/{setting.repo}",
        "owner": {"login": setting.organisation},
        "default_branch": setting.default_branch,
        "fork": False,
    }
    commit = {"id": origin.commit, "message": origin.message, "author": {"name": origin.author}}
    shared = {"repository": repository, "sender": {"login": setting.actor}, "action": origin.action}
    match origin.event:
        case "push":
            return shared | {
                "ref": origin.ref,
                "before": origin.before,
                "after": origin.commit,
                "created": origin.before == NO_OBJECT,
                "deleted": False,
                "head_commit": commit,
                "pusher": {"name": setting.actor},
            }
        case "pull_request":
            pull = _pull_request(origin, setting, repository)
            return shared | {"number": origin.pull, "pull_request": pull}
        case "merge_group":
            head = {"head_sha": origin.commit, "head_ref": origin.ref, "head_commit": commit}
            base = {"base_sha": origin.before, "base_ref": origin.source_ref}
            return shared | {"merge_group": head | base}
        case "workflow_dispatch":
            # Here, unlike in the `inputs` context, a boolean is text.
            inputs = {name: to_text(value) for name, value in origin.inputs.items()}
            return shared | {"ref": origin.ref, "inputs": inputs}
        case "schedule":
            return shared | {"schedule": origin.cron}


def _pull_request(origin: Origin, setting: Setting, repository: object) -> dict[str, Any]:
    base = origin.source_ref.removeprefix(BRANCHES)
    return {
        "number": origin.pull,
        "title": setting.pull_title or f"#{origin.pull}",
        "body": setting.pull_body,
        "state": "closed" if origin.action == "closed" else "open",
        "draft": origin.is_draft,
        "merged": origin.is_merged,
        "labels": [],
        "user": {"login": setting.pull_author},
        "head": {"ref": origin.head_branch, "sha": origin.commit, "repo": repository},
        "base": {"ref": base, "sha": origin.before, "repo": repository},
    }
