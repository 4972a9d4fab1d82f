"""Shows and lists runs."""

from typing import Any
from urllib.parse import quote

from commands.ci.records import find_run, load_run, run_name, run_path
from commands.handlers import answers
from commands.session import Session
from domain.access import Repos
from domain.ci.events import Artifact
from domain.ci.operations import (
    ARTIFACT_DOWNLOAD_PATH,
    LIST_RUNS,
    VIEW_RUN,
    ListRuns,
    NameRun,
    RunAddress,
)
from domain.ci.planning import plain_name
from domain.ci.runs import JobState, Run
from domain.ci.summary import Summary
from domain.ci.views import CiArtifact, CiJob, CiRun, CiRunInFull
from domain.operations import API_ROOT, Page
from projections.ci import list_runs
from projections.projection import NEWEST


def summary_fields(session: Session, run: Summary) -> dict[str, Any]:
    repo, origin = session.access.directory.repos[run.repo_id], run.origin
    return {
        "id": f"{repo.id}:{run.number}",
        "ref": session.ref("ci/run", run_name(repo, run.number)),
        "web_url": session.web_url(run_path(repo, run.number)),
        "repo": repo.name,
        "repo_ref": session.ref("git/repo", repo.name),
        "project": session.access.directory.projects[repo.project_id].prefix,
        "number": run.number,
        "status": run.status,
        "title": run.title,
        "workflow": run.workflow,
        "file": run.file,
        "event": origin.event,
        "branch": run.branch,
        "source_ref": origin.source_ref,
        "commit": origin.commit,
        "pull": origin.pull,
        "actor": session.access.directory.name_of(origin.actor),
        "attempt": run.attempt,
        "approved": run.is_trusted,
        "awaits_approval": run.awaits_approval,
        "created_at": run.created_at,
        "started_at": run.started_at,
        "finished_at": run.finished_at,
    }


async def show_by_id(session: Session, run_id: str) -> CiRun:
    return CiRun(**summary_fields(session, (await load_run(session.snapshot, run_id)).summary))


def reason_of(run: Run) -> str:
    if run.workflow.problem:
        return str(run.workflow.problem)
    if run.summary.awaits_approval:
        return "A job would be given secrets or private work, so a person must approve this change"
    if not run.jobs and not run.summary.is_over:
        return "It waits for an earlier run in its concurrency group"
    return run.cancel_reason or ""


def _show_job(run: Run, job: JobState) -> CiJob:
    ending = job.ending
    return CiJob(
        number=job.number,
        key=job.plan.key,
        name=job.plan.name,
        needs=run.workflow.job(job.plan.key).needs,
        status=job.status,
        attempt=job.attempt,
        reason=job.reason,
        continue_on_error=job.plan.may_fail,
        runner=job.claim.runner_name if job.claim else None,
        sandbox=job.sandbox,
        steps=job.steps,
        outputs=ending.outputs if ending else {},
        annotations=ending.annotations if ending else (),
        has_summary=bool(ending and ending.summary) and job.number > run.expired_through,
        started_at=job.started_at,
        finished_at=job.finished_at,
    )


def _show_jobs(run: Run) -> list[CiJob]:
    planned, shown = run.by_key(), []
    for job in run.workflow.jobs:
        states = sorted(planned.get(job.id, []), key=lambda state: state.plan.index)
        shown += [_show_job(run, state) for state in states]
        if not states:
            name, attempt = plain_name(job), run.summary.attempt
            shown.append(
                CiJob(key=job.id, name=name, needs=job.needs, status="waiting", attempt=attempt)
            )
    return shown


def _show_artifact(session: Session, run_id: str, artifact: Artifact) -> CiArtifact:
    path = ARTIFACT_DOWNLOAD_PATH.format(run=run_id, name=quote(artifact.name, safe=""))
    blob, url = artifact.blob, session.base_url + API_ROOT + path
    return CiArtifact(artifact.name, blob.size, blob.sha256, artifact.expires_at, url)


@answers(VIEW_RUN)
async def view(session: Session, address: RunAddress, _: NameRun) -> CiRunInFull:
    run = await find_run(session.snapshot, address)
    fields = summary_fields(session, run.summary)
    artifacts = (run.artifacts[name] for name in sorted(run.artifacts))
    return CiRunInFull(
        **fields,
        reason=reason_of(run),
        inputs=run.summary.origin.inputs,
        jobs=_show_jobs(run),
        earlier_jobs=[_show_job(run, job) for job in run.jobs if job.is_superseded],
        artifacts=[_show_artifact(session, fields["id"], artifact) for artifact in artifacts],
    )


@answers(LIST_RUNS)
async def list_them(session: Session, repos: Repos, request: ListRuns) -> Page[CiRun]:
    before = int(request.cursor) if request.cursor else NEWEST
    runs = await session.snapshot.read(list_runs, repos.ids, request, before, request.limit + 1)
    shown = runs[: request.limit]
    cursor = str(shown[-1].position) if len(runs) > request.limit else None
    return Page([CiRun(**summary_fields(session, run)) for run in shown], cursor)
