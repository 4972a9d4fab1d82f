"""The operations on runs."""

from datetime import UTC, datetime, timedelta

from commands.access import Streams, load_access
from commands.agents.lifecycle import end_run, note_renewal, remember, start_run
from commands.handlers import answers, as_it_is, decides
from commands.restores import after_restore
from commands.session import Session
from commands.transaction import Transaction
from domain.access import Access
from domain.agents import run_operations as operations
from domain.agents.audiences import in_words
from domain.agents.authority import RunCredential
from domain.agents.granting import choose_caveats, why_void
from domain.agents.operations import FoundAgent, oversees
from domain.agents.run_operations import (
    EndRun,
    ListRuns,
    NameRun,
    Remember,
    Rotate,
    Run,
    RunToken,
    StartRun,
)
from domain.agents.runs import NOTE_RENEWAL_AFTER, RUN, RUN_REF, UNFINISHED, RunState
from domain.agents.tokens import LIFETIME_SECONDS, spell_run_token
from domain.errors import Conflict, Forbidden, NotFound, Unauthenticated
from domain.operations import Page
from domain.tokens.model import TOKEN
from projections.agents import locate_runs
from projections.projection import NEWEST

# A spent refresh token that comes back this soon is a client racing itself, and later a copy.
RACING = timedelta(seconds=30)


async def _find_run(streams: Streams, access: Access, locator: str) -> RunState:
    run = await streams.load(RUN, access.organisation.unref(RUN_REF, locator.strip()).lower())
    if run is None or not oversees(access, access.directory.agents[run.agent]):
        raise NotFound(f"Run {locator} was not found")
    return run


async def _begun_by_caller(streams: Streams, access: Access, locator: str) -> RunState:
    run = await _find_run(streams, access, locator)
    if access.token is None or run.credential != access.token.id:
        raise Forbidden("Only the sign-in that began a run can do this")
    return run


async def show_run(session: Session, identity: str) -> Run:
    access, run = session.access, await _find_run(session.snapshot, session.access, identity)
    token = await session.snapshot.load(TOKEN, run.credential) if run.credential else None
    # A revoked sign-in ends a run with no event of the run's own.
    void = run.status == "running" and why_void(access.directory, run, token, datetime.now(UTC))
    repo = access.directory.repos.find(run.caveats.repo) if run.caveats.repo else None
    audiences = [in_words(access, reading.audience) for reading in run.readings]
    return Run(
        id=run.id,
        ref=session.ref(RUN_REF, run.id),
        agent=access.directory.name_of(run.agent),
        status="stopped" if void else run.status,
        reason=void or run.reason,
        caveats=run.caveats.capabilities,
        repo=repo.name if repo and access.sees(repo) else run.caveats.repo,
        has_read_for=audiences if access.answers_for(run.agent) else None,
        started_at=run.started_at,
        ended_at=run.ended_at,
    )


async def mint_token(session: Session, identity: str) -> RunToken:
    sign = session.stores.keyring.installation_key.fingerprint
    token = spell_run_token(sign, session.org, identity, datetime.now(UTC))
    return RunToken(identity, token, LIFETIME_SECONDS)


async def _hand_over(session: Session, identity: str) -> RunToken:
    """A replay may come with another of the person's tokens, which may have fewer scopes."""
    await _begun_by_caller(session.snapshot, session.access, identity)
    return await mint_token(session, identity)


@decides(operations.START_RUN, present=_hand_over)
async def start(tx: Transaction, found: FoundAgent, request: StartRun) -> str:
    agent, token = found.agent, tx.access.token
    if agent.runtime != "external":
        raise Conflict(f"{agent.name} is a hosted agent, which only Myelin runs")
    caveats = choose_caveats(tx.access, agent, request.caveat, request.repo)
    return (await start_run(tx, agent, caveats, token.id if token else None)).id


@decides(operations.RENEW_RUN, present=_hand_over)
async def renew(tx: Transaction, _: object, request: NameRun) -> str:
    run = await _begun_by_caller(tx, tx.access, request.run)
    try:
        await load_access(tx, tx.access.organisation, str(RunCredential(run.id)), tx.now)
    except Unauthenticated as ended:
        raise Conflict(str(ended)) from None
    if tx.now - run.renewed_at > NOTE_RENEWAL_AFTER:
        await note_renewal(tx, run, run.rotations)
    return run.id


@decides(operations.ROTATE, present=as_it_is)
async def rotate(tx: Transaction, _: object, request: Rotate) -> bool:
    assert tx.access.authority
    run = tx.access.authority.run
    if request.rotations == run.rotations:
        await note_renewal(tx, run, run.rotations + 1)
    elif request.rotations + 1 != run.rotations or tx.now - run.renewed_at > RACING:
        await end_run(tx, run.id, "stopped", "a spent refresh token was used again")
    return request.rotations == run.rotations


@decides(operations.REMEMBER, present=as_it_is)
async def note_readings(tx: Transaction, _: object, request: Remember) -> None:
    assert tx.access.authority
    await remember(tx, tx.access.authority.run, request.readings)


@decides(operations.FINISH_RUN, present=show_run)
async def finish(tx: Transaction, _: object, request: NameRun) -> str:
    run = await _begun_by_caller(tx, tx.access, request.run)
    return (await end_run(tx, run.id, "finished", "its client disconnected")).id


@decides(operations.STOP_RUN, present=show_run)
async def stop(tx: Transaction, _: object, request: NameRun) -> str:
    run = await _find_run(tx, tx.access, request.run)
    return (await end_run(tx, run.id, "stopped", f"{tx.access.person.name} stopped it")).id


@decides(operations.END_RUN, present=show_run)
async def end(tx: Transaction, _: object, request: EndRun) -> str:
    run = await _find_run(tx, tx.access, request.run)
    return (await end_run(tx, run.id, request.status, request.reason)).id


@answers(operations.LIST_RUNS)
async def list_runs(session: Session, found: FoundAgent, request: ListRuns) -> Page[Run]:
    before, limit = int(request.cursor or NEWEST), request.limit
    ids = await session.snapshot.read(locate_runs, session.org, found.agent.id, before, limit + 1)
    last = await session.snapshot.load(RUN, ids[limit - 1]) if len(ids) > limit else None
    runs = [await show_run(session, identity) for identity in ids[:limit]]
    return Page(runs, str(last.position) if last else None)


@after_restore
async def stop_every_run(session: Session) -> None:
    for agent in session.access.directory.agents:
        for identity in (await session.snapshot.load(UNFINISHED, agent.id)).runs:
            interrupted = EndRun(identity, "stopped", "a restore from a backup interrupted it")
            await session.core.execute(session, operations.END_RUN, interrupted)
