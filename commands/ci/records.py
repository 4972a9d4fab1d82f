"""What CI's handlers share: finding a run, its secrets, and the names around it."""

from collections.abc import Awaitable, Callable

from commands.access import Streams
from commands.transaction import Transaction
from domain.access import CI, Access
from domain.ci.contexts import Setting, short_ref
from domain.ci.events import Origin
from domain.ci.operations import RunAddress, no_such_run
from domain.ci.runner_operations import Caller, LeaseLost
from domain.ci.runs import RUN, JobState, Run, split_lease
from domain.ci.secrets import CI_SCOPE, SECRETS, Secrets
from domain.events import numbered
from domain.git.model import GIT
from domain.pulls.model import PULL
from domain.repos.model import Repo
from domain.sealed import Sealed

# Opens a pull request's text, given the id of its stream.
OpenText = Callable[[Sealed, str], Awaitable[str]]


def run_name(repo: Repo, number: int) -> str:
    """Its name in a ref."""
    return f"{repo.name}:{number}"


def run_path(repo: Repo, number: int) -> str:
    return f"/repos/{repo.name}/-/runs/{number}"


async def load_run(streams: Streams, run_id: str) -> Run:
    run = await streams.load(RUN, run_id)
    assert run is not None
    return run


async def find_run(streams: Streams, address: RunAddress) -> Run:
    run = await streams.load(RUN, address.stream_id)
    if run is None:
        raise no_such_run(run_name(address.repo, address.number))
    return run


async def claimed_job(streams: Streams, caller: Caller, lease: str) -> tuple[Run, JobState] | None:
    """A job that this runner was given, whether or not it has ended."""
    run_id, number = split_lease(lease)
    run = await streams.load(RUN, run_id)
    if run is None or not 0 < number <= len(run.jobs):
        return None
    job = run.job(number)
    is_own = job.claim is not None and job.claim.runner == caller.id and run.lease(job) == lease
    return (run, job) if is_own else None


def lease_lost() -> LeaseLost:
    return LeaseLost("This runner does not hold that lease, or no longer")


async def leased_job(streams: Streams, caller: Caller, lease: str) -> tuple[Run, JobState]:
    """The fence: every request under a lease comes through here."""
    claimed = await claimed_job(streams, caller, lease)
    if claimed is None or claimed[1].is_over:
        raise lease_lost()
    return claimed


async def secrets_of(streams: Streams, repo: Repo) -> Secrets:
    return {**await streams.load(SECRETS, repo.project_id), **await streams.load(SECRETS, repo.id)}


async def setting_of(
    streams: Streams, access: Access, repo: Repo, origin: Origin, open_text: OpenText | None = None
) -> Setting:
    name_of = access.directory.name_of
    default_branch = short_ref((await streams.load(GIT, repo.id)).default_ref or "")
    setting = Setting(access.organisation.name, repo.name, default_branch, name_of(origin.actor))
    pull = await streams.load(PULL, numbered(repo.id, origin.pull)) if origin.pull else None
    if pull is None:
        return setting
    summary = pull.summary
    return setting._replace(
        pull_author=name_of(summary.author),
        pull_title=await open_text(summary.title.text, summary.stream_id) if open_text else None,
        pull_body=await open_text(summary.body.text, summary.stream_id) if open_text else "",
    )


def as_ci(tx: Transaction) -> Transaction:
    return tx.acting_as(Access(tx.access.organisation, tx.access.directory, CI))


async def sealing_as_ci(tx: Transaction) -> Transaction:
    own = as_ci(tx)
    await own.use_key(CI_SCOPE)
    return own
