"""Asking for a replay, which the runner carries out, and recording what it found."""

from commands.handlers import answers, as_it_is, decides
from commands.session import Session
from commands.transaction import Transaction
from domain.audit.operations import (
    FINISH_REPLAY,
    SHOW_REPLAY,
    START_REPLAY,
    FinishReplay,
    Nothing,
)
from domain.audit.replays import REPLAYS, Replay, ReplayFinished, ReplayRequested
from domain.errors import NotFound
from domain.refs import Organisation


@decides(START_REPLAY, present=as_it_is)
async def start_replay(tx: Transaction, org: Organisation, _: Nothing) -> Replay:
    replay = await tx.append(REPLAYS, "", org.own_ref, ReplayRequested())
    assert replay is not None
    return replay


@decides(FINISH_REPLAY, present=as_it_is)
async def finish_replay(tx: Transaction, org: Organisation, request: FinishReplay) -> bool:
    last = await tx.load(REPLAYS)
    if last is None or last.position != request.position:
        return False
    await tx.append(REPLAYS, "", org.own_ref, ReplayFinished(request.findings))
    return True


@answers(SHOW_REPLAY)
async def show_replay(session: Session, _: object, __: Nothing) -> Replay:
    last = await session.snapshot.load(REPLAYS)
    if last is None:
        raise NotFound("No replay has been asked for yet")
    return last
