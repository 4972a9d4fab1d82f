"""The protocol of a runner, which works only through the Edge.

A runner belongs to one organisation. It sends its own token (from `myelin ci runner add`, or from
`commands.ci.runners.join_built_in`) with every request here, and never lets a job see it.

1. With room for a job, it asks `WAIT_FOR_JOB`, a long poll, until that says that one is ready. Then
   it sends `CLAIM_JOB`, under a fresh idempotency key that it keeps until it has an answer. Another
   runner may have been quicker, and then the answer holds no assignment.
2. The assignment's `lease` names the job in all later requests. The runner sends `RENEW_LEASE`
   every third of `lease_seconds`. A lease that lapses fails its job, which is never given out
   again. From then on the Edge answers every request under it with 409 `lease_lost`: the runner
   kills the job and reports nothing. It does the same after a 401, and when it has had no renewal
   for `lease_seconds`. Until then it repeats whatever met an outage: all of it is safe to repeat.
3. `WATCH_LEASE`, another long poll, answers as soon as the job is cancelled; renewals and appends
   say so too. The runner stops the present step, runs those whose `if` still holds, and finishes
   with `cancelled`. It has `CANCEL_GRACE_SECONDS`, and as long past the job's own time limit.
4. A job has one log, of UTF-8 with any ANSI colours. `APPEND_LOG` sends the bytes from an offset.
   Those that the Edge already has are ignored, and a gap is a 409. Each append is an event, so the
   runner sends the first output at once, and then gathers about half a second's worth.
5. `REPORT_STEPS` adds or replaces steps by their number, as each starts and ends.
6. `FINISH_JOB` comes after the last append, and ends the lease and the job's token.

Files are streamed as plain bodies, beneath `API_ROOT`, with the runner's token. Path segments are
percent-encoded, a refusal is the API's usual JSON, and a body over its limit is a 413.

    PUT ARTIFACT_PATH?retention_days=N&overwrite=true    a zip file -> `StoredFile`
    GET ARTIFACT_PATH                                    any artifact of this run
    PUT CACHE_PATH?key=K                                 any archive -> `StoredFile`
    GET CACHE_PATH?key=K                                 the key that `FIND_CACHE` gave

An artifact's name that another job has taken is a 409, unless `overwrite`. A cache entry never
changes: a second PUT keeps the first. `version` is the runner's hash of the paths and the format.
The Edge decides which branch's entries a job reads and writes.
"""

from dataclasses import dataclass
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from domain.access import Access
from domain.ci.reports import MAX_ANNOTATIONS, Annotation, Offset, Result, StepReport
from domain.errors import Conflict, Forbidden
from domain.inputs import Input, Locator, line, rule
from domain.operations import Command, Page, Query, Route
from domain.roles import Capability, Rank
from domain.workflows.model import Job, Text

ARTIFACT_PATH = "/runner/leases/{lease}/artifacts/{name}"
CACHE_PATH = "/runner/leases/{lease}/caches/{version}"

CANCEL_GRACE_SECONDS = 300
MAX_APPEND_BYTES = 1 << 20
# Of the names and values of a job's outputs together, and of its summary, in characters.
MAX_OUTPUTS_LENGTH = 256 << 10
MAX_SUMMARY_LENGTH = 256 << 10

RUN_JOBS = Capability("runner.work", Rank.NOBODY)

ArtifactName = Annotated[
    str,
    rule(
        'must be 1 to 200 characters, with none of " : < > | * ? \\ /',
        r'^(?!\.\.?$)[^":<>|*?\\/\x00-\x1f\x7f-\x9f]+$(?!\n)',
        200,
    ),
]
CacheKey = Annotated[str, line(512)]
CacheVersion = Annotated[str, rule("must be hexadecimal digits", r"^[0-9a-f]+$(?!\n)", 64)]
PollSeconds = Annotated[float, Meta(ge=0, le=50)]


class LeaseLost(Conflict):
    code = "lease_lost"


@dataclass(frozen=True)
class Caller:
    """A runner, whose id is that of its token."""

    id: str
    project_id: None = None


def the_runner(access: Access, _: object) -> Caller:
    if access.token is None or access.token.kind != "runner":
        raise Forbidden("Only a runner's own token can do this")
    return Caller(access.token.id)


class Limits(Struct, frozen=True):
    """Memory, processes and disk are the runner's own settings."""

    # The job's `timeout-minutes`, evaluated and capped.
    seconds: float
    # The runner stops a job that prints more, as failed. The Edge drops any more than this.
    log_bytes: int
    artifact_bytes: int
    cache_bytes: int


class Assignment(Struct, frozen=True):
    lease: str
    lease_seconds: float
    # Of the job, with its matrix values.
    name: str
    # The runner heeds its `env`, `defaults`, `steps` and `outputs`. The rest is dealt with.
    job: Job
    # The workflow's `env`, which the job's overrides.
    workflow_env: dict[str, Text]
    # `github`, `needs`, `strategy`, `matrix`, `inputs` and `vars`. The runner adds `env`, `job`,
    # `steps`, `runner` and `secrets`, and to `github` the `token` and its own paths. A checkout
    # takes `github.sha`, which may be fetched by that id, from `clone_url`; `github.ref` names it.
    contexts: dict[str, Any]
    # Those that the job names and may have, in upper case. `GITHUB_TOKEN` is not among them.
    secrets: dict[str, str]
    # `github.token`: for git and the API, in this repository alone, until the job ends.
    token: str
    # As the runner reached the Edge, unless that has a public address.
    clone_url: str
    limits: Limits


class Claimed(Struct, frozen=True):
    assignment: Assignment | None


class Waited(Struct, frozen=True):
    is_ready: bool


class LeaseState(Struct, frozen=True):
    is_cancelled: bool


class StoredFile(Struct, frozen=True):
    # An artifact's name, or a cache entry's key.
    name: str
    size: int
    sha256: str


class FoundCache(Struct, frozen=True):
    entry: StoredFile | None


class WaitForJob(Input, frozen=True):
    seconds: PollSeconds = 50


class ClaimJob(Input, frozen=True):
    lease_seconds: Annotated[float, Meta(ge=1, le=300)] = 60


class NameLease(Input, frozen=True):
    lease: Locator


class WatchLease(NameLease, frozen=True):
    seconds: PollSeconds = 50


class AppendLog(NameLease, frozen=True):
    offset: Offset
    content: Annotated[bytes, Meta(max_length=MAX_APPEND_BYTES)]


class ReportSteps(NameLease, frozen=True):
    steps: list[StepReport]
    # The back end, such as `gvisor` or `bubblewrap`. Once is enough.
    sandbox: Annotated[str, line(40)] | None = None


class FinishJob(NameLease, frozen=True):
    result: Result
    # Why it failed, where no step's exit status tells: a limit, or a `WorkflowError`.
    reason: Annotated[str, Meta(max_length=2000)] = ""
    # The workflow is wrong or unsupported, which no `continue-on-error` excuses.
    has_problem: bool = False
    # Leave out any that holds a secret.
    outputs: dict[str, str] = field(default_factory=dict)
    annotations: Annotated[tuple[Annotation, ...], Meta(max_length=MAX_ANNOTATIONS)] = ()
    # The Markdown of `GITHUB_STEP_SUMMARY`.
    summary: Annotated[str, Meta(max_length=MAX_SUMMARY_LENGTH)] = ""


class FindCache(NameLease, frozen=True):
    version: CacheVersion
    # The key, then the restore keys. Each matches exactly, or else the newest that it begins.
    key: Annotated[list[CacheKey], Meta(min_length=1, max_length=10)]


WAIT_FOR_JOB = Query(
    name="runner.wait",
    help="Wait until a job is ready for this runner",
    input=WaitForJob,
    output=Waited,
    capability=RUN_JOBS,
    resource=the_runner,
    routes=(Route("GET", "/runner/work"),),
)

CLAIM_JOB = Command(
    name="runner.claim",
    help="Take the oldest job that this runner can run",
    input=ClaimJob,
    output=Claimed,
    capability=RUN_JOBS,
    resource=the_runner,
    routes=(Route("POST", "/runner/leases"),),
)

RENEW_LEASE = Command(
    name="runner.renew",
    help="Keep a job's lease",
    input=NameLease,
    output=LeaseState,
    capability=RUN_JOBS,
    resource=the_runner,
    routes=(Route("POST", "/runner/leases/{lease}/renew"),),
)

WATCH_LEASE = Query(
    name="runner.watch",
    help="Wait until a job is cancelled",
    input=WatchLease,
    output=LeaseState,
    capability=RUN_JOBS,
    resource=the_runner,
    routes=(Route("GET", "/runner/leases/{lease}"),),
)

APPEND_LOG = Command(
    name="runner.append_log",
    help="Add to a job's log",
    input=AppendLog,
    output=LeaseState,
    capability=RUN_JOBS,
    resource=the_runner,
    routes=(Route("POST", "/runner/leases/{lease}/log"),),
)

REPORT_STEPS = Command(
    name="runner.report_steps",
    help="Report steps that have started or ended",
    input=ReportSteps,
    output=LeaseState,
    capability=RUN_JOBS,
    resource=the_runner,
    routes=(Route("POST", "/runner/leases/{lease}/steps"),),
)

FINISH_JOB = Command(
    name="runner.finish",
    help="Report a job's result",
    input=FinishJob,
    output=LeaseState,
    capability=RUN_JOBS,
    resource=the_runner,
    routes=(Route("POST", "/runner/leases/{lease}/finish"),),
)

LIST_RUN_ARTIFACTS = Query(
    name="runner.list_artifacts",
    help="List the artifacts of a job's run",
    input=NameLease,
    output=Page[StoredFile],
    capability=RUN_JOBS,
    resource=the_runner,
    routes=(Route("GET", "/runner/leases/{lease}/artifacts"),),
)

FIND_CACHE = Query(
    name="runner.find_cache",
    help="Find the cache entry that a job should restore",
    input=FindCache,
    output=FoundCache,
    capability=RUN_JOBS,
    resource=the_runner,
    routes=(Route("GET", "/runner/leases/{lease}/caches"),),
)
