"""A repository's runs: their list, each one's page, its logs and its artifacts."""

from collections.abc import AsyncGenerator
from datetime import UTC, datetime
from urllib.parse import unquote

from litestar.response import Stream

from commands.ci.references import STATUS_ICONS
from domain.ci import operations
from domain.ci.logs import without_escapes
from domain.ci.views import CiJob, CiRunInFull
from domain.errors import NotFound, Refusal
from domain.repos.operations import Repository
from edge.api import json_response
from edge.blobs import blob_response
from edge.downloads import saved_as
from edge.web.ci.graph import lay_out
from edge.web.forms import Actions, submit
from edge.web.repos import repo_page
from edge.web.visit import Page, Visit

_FILTERS = ("status", "branch", "workflow", "commit", "cursor")
_ACTIONS: Actions = {
    "cancel": operations.CANCEL_RUN,
    "rerun": operations.RERUN,
    "approve": operations.APPROVE_RUN,
}
# Where no job is asked for, the page shows the first with the first of these.
_WORTH_SEEING = ("failed", "running", "succeeded", "cancelled", "queued", "waiting", "skipped")


def duration(start: datetime | None, end: datetime | None) -> str:
    if start is None:
        return ""
    seconds = max(0, round(((end or datetime.now(UTC)) - start).total_seconds()))
    if seconds >= 3600:
        return f"{seconds // 3600}h {seconds % 3600 // 60}m"
    return f"{seconds // 60}m {seconds % 60}s" if seconds >= 60 else f"{seconds}s"


def render(
    visit: Visit, repo: Repository, name: str, refusal: Refusal | None = None, **context: object
) -> Page:
    may_run = not repo.archived and visit.may(operations.START_RUNS, repo.project)
    shared = {"repo": repo, "may_run": may_run, "icons": STATUS_ICONS, "duration": duration}
    return visit.render(f"ci/{name}.html", refusal, **shared, **context)


@repo_page("runs", "GET", "POST")
async def runs(visit: Visit, repo: Repository, rest: str) -> Page:
    if not rest:
        asked = visit.asked(*_FILTERS)
        listed = await visit.query(operations.LIST_RUNS, repo=repo.id, **asked)
        return render(visit, repo, "list", runs=listed, asked=asked)
    match [unquote(part) for part in rest.split("/")]:
        case [number]:
            return await _run_page(visit, repo, f"{repo.name}:{number}")
        case [number, "jobs", job, "log"]:
            where = {"run": f"{repo.name}:{number}", "job": job, **visit.asked("offset", "limit")}
            return json_response(await visit.query(operations.READ_LOG, **where))
        case [number, "jobs", job, "log.txt"]:
            return await _whole_log(visit, f"{repo.name}:{number}", job)
        case [number, "artifacts", name]:
            run = f"{repo.name}:{number}"
            blob = await visit.query(operations.FIND_ARTIFACT, run=run, name=name)
            return await blob_response(visit.session, blob, saved_as(f"{name}.zip"))
    raise NotFound("There is nothing at this address")


async def _run_page(visit: Visit, repo: Repository, locator: str) -> Page:
    done, refusal = await submit(visit, _ACTIONS, run=locator)
    if done:
        return visit.redirect(f"/repos/{repo.name}/-/runs/{done.number}")
    run = await visit.query(operations.VIEW_RUN, run=locator)
    job, summary = _chosen_job(run, visit.asked("job").get("job")), ""
    if job and job.has_summary:
        written = await visit.query(operations.READ_SUMMARY, run=locator, job=str(job.number))
        summary = written.markdown
    graph = lay_out(run.jobs)
    return render(visit, repo, "run", refusal, run=run, graph=graph, job=job, summary=summary)


def _chosen_job(run: CiRunInFull, asked: str | None) -> CiJob | None:
    named = (job for job in (*run.jobs, *run.earlier_jobs) if asked in (str(job.number), job.key))
    foremost = min(run.jobs, key=lambda job: _WORTH_SEEING.index(job.status), default=None)
    return next(named, foremost)


async def _whole_log(visit: Visit, run: str, job: str) -> Page:
    first = await visit.query(operations.READ_LOG, run=run, job=job, limit=1 << 20)

    async def pieces() -> AsyncGenerator[bytes]:
        piece = first
        while piece.text:
            yield without_escapes(piece.text).encode()
            more = {"offset": piece.next_offset, "limit": 1 << 20}
            piece = await visit.query(operations.READ_LOG, run=run, job=job, **more)

    return Stream(pieces(), media_type="text/plain; charset=utf-8")
