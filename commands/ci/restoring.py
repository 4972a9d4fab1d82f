"""After a restore no runner is trusted, and no unfinished run goes on: it may have been done."""

from commands.ci.conductor import conducting
from commands.ci.records import load_run
from commands.ci.runners import dismiss
from commands.ci.starting import set_schedule_timer
from commands.handlers import as_it_is, decides
from commands.restores import after_restore
from commands.session import Session
from commands.transaction import Transaction
from domain.ci.inner_operations import INTERRUPT, Interrupt
from domain.ci.operations import ListRuns
from domain.ci.queue import RUNNERS
from projections.ci import list_runs
from projections.projection import NEWEST

_ALL = 2**31 - 1


@after_restore
async def interrupt_ci(session: Session) -> None:
    repos, runs = [repo.id for repo in session.access.directory.repos], []
    for wanted in (ListRuns(status="queued"), ListRuns(status="running")):
        runs += await session.snapshot.read(list_runs, repos, wanted, NEWEST, _ALL)
    await session.core.execute(session, INTERRUPT, Interrupt([run.stream_id for run in runs]))


@decides(INTERRUPT, present=as_it_is)
async def interrupt(tx: Transaction, _: object, request: Interrupt) -> bool:
    for runner in list(await tx.load(RUNNERS)):
        await dismiss(tx, runner)
    async with conducting(tx) as conductor:
        for run_id in request.runs:
            await conductor.abort(
                await load_run(tx, run_id), "A restore from a backup interrupted it"
            )
    for repo in tx.access.directory.repos:
        await set_schedule_timer(tx, repo.id, tx.ref("git/repo", repo.name), tx.now)
    return True
