from commands.code.reading import reader_of
from commands.handlers import answers, decides_after
from commands.inbox.pulls import announce_check
from commands.session import Session
from commands.transaction import Transaction
from domain.checks.model import CHECKS, MAX_CHECKS, CheckState, Outcome, StatusSet, checks_id
from domain.checks.operations import LIST_STATUSES, SET_STATUS, ListStatuses, SetStatus, Status
from domain.errors import Invalid
from domain.operations import Page
from domain.repos.model import Repo, require_unarchived
from store.git.history import resolve

# The id of the repository, that of the commit, and the report.
Reported = tuple[str, str, CheckState]


async def _show(session: Session, reported: Reported) -> Status:
    repo_id, commit, check = reported
    stream = CHECKS.stream(checks_id(repo_id, commit))
    target = await session.snapshot.open(check.status.target_url, stream)
    return Status(
        context=check.status.context,
        state=check.status.state,
        description=await session.snapshot.open(check.status.description, stream),
        target_url=session.base_url + target if target.startswith("/") else target,
        commit=commit,
        creator=session.access.directory.name_of(check.actor),
        updated_at=check.at,
    )


async def show_checks(session: Session, repo: Repo, commit: str) -> list[Status]:
    checks = await session.snapshot.load(CHECKS, checks_id(repo.id, commit))
    return [await _show(session, (repo.id, commit, checks[name])) for name in sorted(checks)]


async def _find_commit(session: Session, repo: Repo, request: SetStatus) -> SetStatus:
    await resolve(await reader_of(session, repo), request.commit)
    return request


@decides_after(SET_STATUS, _find_commit, _show)
async def set_status(tx: Transaction, repo: Repo, request: SetStatus) -> Reported:
    require_unarchived(repo)
    report = (request.context, request.state, request.description, request.target_url)
    return repo.id, request.commit, await record_status(tx, repo, request.commit, *report)


async def record_status(
    tx: Transaction,
    repo: Repo,
    commit: str,
    context: str,
    state: Outcome,
    description: str,
    target_url: str,
) -> CheckState:
    """The address may be a path on this server."""
    identity = checks_id(repo.id, commit)
    status = StatusSet(
        context=context,
        state=state,
        description=tx.seal(description, CHECKS, identity),
        target_url=tx.seal(target_url, CHECKS, identity),
    )
    subject = tx.ref("git/commit", f"{repo.name}:{commit}")
    before = await tx.load(CHECKS, identity)
    checks = await tx.append(CHECKS, identity, subject, status)
    if len(checks) > MAX_CHECKS:
        raise Invalid(f"A commit can have {MAX_CHECKS} checks")
    await announce_check(tx, repo, commit, status, before, checks)
    return checks[context.lower()]


@answers(LIST_STATUSES)
async def list_statuses(session: Session, repo: Repo, request: ListStatuses) -> Page[Status]:
    revision = await resolve(await reader_of(session, repo), request.commit)
    return Page(await show_checks(session, repo, revision.commit))
