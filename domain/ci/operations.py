"""What people and agents do with runs."""

import re
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, field

from domain.access import Access, the_members_repo, the_members_repos
from domain.blobs import Blob
from domain.ci.events import EventName
from domain.ci.reports import Offset
from domain.ci.summary import RunStatus
from domain.ci.views import CiRun, CiRunInFull, JobSummary, LogText, RunReport, WorkflowView
from domain.code.operations import CommitId, Ref, RefName
from domain.errors import NotFound
from domain.events import numbered
from domain.inputs import Input, Limit, Locator, NumberCursor, about
from domain.operations import Command, Page, Query, Route
from domain.projects.operations import ProjectLocator
from domain.repos.model import Repo
from domain.repos.operations import RepoLocator
from domain.roles import Capability, Rank
from domain.tools.declaration import Tool

READ_RUNS = Capability("ci.read", Rank.MEMBER)
START_RUNS = Capability("ci.run", Rank.WRITER)
APPROVE_RUNS = Capability("ci.approve", Rank.WRITER)

ARTIFACT_DOWNLOAD_PATH = "/runs/{run}/artifacts/{name}"

RUN_NAME = re.compile(r"(.+)[:#]([0-9]{1,9})")

RunLocator = Annotated[Locator, about("The run's id or ref, or REPO:NUMBER")]


@dataclass(frozen=True)
class RunAddress:
    repo: Repo
    number: int

    @property
    def project_id(self) -> str:
        return self.repo.project_id

    @property
    def stream_id(self) -> str:
        return numbered(self.repo.id, self.number)


class NameRun(Input, frozen=True):
    run: RunLocator


class ListRuns(Input, frozen=True):
    repo: RepoLocator | None = None
    project: ProjectLocator | None = None
    branch: Annotated[RefName, about("A branch or tag, or a pull request's own")] | None = None
    status: RunStatus | None = None
    workflow: Annotated[Locator, about("Its name, or its file's")] | None = None
    event: EventName | None = None
    commit: CommitId | None = None
    limit: Limit = 30
    cursor: NumberCursor | None = None


class NameJob(NameRun, frozen=True):
    job: Annotated[Locator, about("The job's number, name or id in the workflow")]


class ReadLog(NameJob, frozen=True):
    offset: Annotated[Offset, about("In bytes: the `next_offset` of the last answer")] = 0
    limit: Annotated[int, Meta(ge=4, le=1 << 20), about("The most bytes to return")] = 8 << 10


class NameArtifact(NameRun, frozen=True):
    name: Locator


class Rerun(NameRun, frozen=True):
    failed: Annotated[bool, about("Only the jobs that failed, and those that need them")] = False


class ListWorkflows(Input, frozen=True):
    repo: RepoLocator
    ref: Ref = ""


class Dispatch(Input, frozen=True):
    repo: RepoLocator
    workflow: Annotated[Locator, about("Its name, or its file's")]
    ref: Annotated[RefName, about("A branch or tag; else the default branch")] = ""
    inputs: dict[str, Annotated[str, Meta(max_length=65_535)] | bool | int | float] = field(
        default_factory=dict
    )


def no_such_run(locator: str) -> NotFound:
    return NotFound(f"Run {locator} was not found")


def the_run(access: Access, request: NameRun) -> RunAddress:
    if parts := RUN_NAME.fullmatch(access.organisation.unref("ci/run", request.run.strip())):
        try:
            return RunAddress(access.find_members_repo(parts[1]), int(parts[2]))
        except NotFound:
            pass
    raise no_such_run(request.run)


LIST_RUNS = Query(
    name="ci.list_runs",
    help="List CI runs, newest first",
    input=ListRuns,
    output=Page[CiRun],
    capability=READ_RUNS,
    resource=the_members_repos,
    routes=(Route("GET", "/repos/{repo}/runs"), Route("GET", "/runs")),
    cli="ci list",
    tool=Tool(("repo", "branch", "status", "workflow", "event", "commit", "limit", "cursor")),
)

VIEW_RUN = Query(
    name="ci.view_run",
    help="Show a run with its jobs, steps and artifacts",
    input=NameRun,
    output=CiRunInFull,
    capability=READ_RUNS,
    resource=the_run,
    routes=(Route("GET", "/runs/{run}"),),
    cli="ci view",
    positionals=("run",),
)

READ_RUN = Query(
    name="ci.read_run",
    help="Read a CI run's status, its failed steps and the end of their logs",
    input=NameRun,
    output=RunReport,
    capability=READ_RUNS,
    resource=the_run,
    routes=(Route("GET", "/runs/{run}/report"),),
    tool=Tool(("run",)),
)

READ_LOG = Query(
    name="ci.read_log",
    help="Read a part of a CI job's log",
    input=ReadLog,
    output=LogText,
    capability=READ_RUNS,
    resource=the_run,
    routes=(Route("GET", "/runs/{run}/jobs/{job}/log"),),
    tool=Tool(("run", "job", "offset")),
)

READ_SUMMARY = Query(
    name="ci.read_summary",
    help="Read what a job wrote to GITHUB_STEP_SUMMARY",
    input=NameJob,
    output=JobSummary,
    capability=READ_RUNS,
    resource=the_run,
    routes=(Route("GET", "/runs/{run}/jobs/{job}/summary"),),
)

FIND_ARTIFACT = Query(
    name="ci.find_artifact",
    help="Find an artifact's zip file",
    input=NameArtifact,
    output=Blob,
    capability=READ_RUNS,
    resource=the_run,
)

CANCEL_RUN = Command(
    name="ci.cancel",
    help="Cancel a run; a second time, also the jobs that run in spite of that",
    input=NameRun,
    output=CiRun,
    capability=START_RUNS,
    resource=the_run,
    routes=(Route("POST", "/runs/{run}/cancel"),),
    cli="ci cancel",
    positionals=("run",),
)

RERUN = Command(
    name="ci.rerun",
    help="Run a finished run again, on the same commit",
    input=Rerun,
    output=CiRun,
    capability=START_RUNS,
    resource=the_run,
    routes=(Route("POST", "/runs/{run}/rerun"),),
    cli="ci rerun",
    positionals=("run",),
)

APPROVE_RUN = Command(
    name="ci.approve",
    help="Trust an agent's or an outsider's change with secrets",
    input=NameRun,
    output=CiRun,
    capability=APPROVE_RUNS,
    resource=the_run,
    routes=(Route("POST", "/runs/{run}/approve"),),
    cli="ci approve",
    positionals=("run",),
)

LIST_WORKFLOWS = Query(
    name="ci.list_workflows",
    help="List a repository's workflows",
    input=ListWorkflows,
    output=Page[WorkflowView],
    capability=READ_RUNS,
    resource=the_members_repo,
    routes=(Route("GET", "/repos/{repo}/workflows"),),
    cli="ci workflows",
)

DISPATCH = Command(
    name="ci.dispatch",
    help="Start a workflow that has workflow_dispatch",
    input=Dispatch,
    output=CiRun,
    capability=START_RUNS,
    resource=the_members_repo,
    routes=(Route("POST", "/repos/{repo}/runs", 201),),
    cli="ci run",
    positionals=("workflow",),
)
