"""Checkpoints, the export, and the check of the live log."""

from contextlib import suppress

from commands.handlers import answers
from commands.restores import after_restore
from commands.session import Session
from domain.audit.chain import ChainCheck, SignedCheckpoint, Verdict
from domain.audit.exports import ExportedEvent, exported
from domain.audit.operations import (
    EXPORT_EVENTS,
    SIGN_CHECKPOINT,
    VERIFY,
    ExportEvents,
    Nothing,
    Verify,
)
from domain.errors import Conflict, Invalid
from domain.operations import Page
from domain.refs import Organisation
from store import log, witness
from store.log_search import read_whatever_follows

EXPORT_PAGE_BYTES = 2 << 20
# Few enough that other requests hardly wait while they are hashed.
CHECKED_AT_ONCE = 1000


@answers(SIGN_CHECKPOINT)
async def sign_checkpoint(session: Session, org: Organisation, _: Nothing) -> SignedCheckpoint:
    try:
        return await witness.witness(session.stores, org)
    except witness.LogRewritten:
        raise Conflict("The log has been tampered with; run `myelin audit verify`") from None


@answers(EXPORT_EVENTS)
async def export_events(session: Session, _: object, request: ExportEvents) -> Page[ExportedEvent]:
    after, end = int(request.cursor or 0), min(request.until, session.snapshot.standing.position)
    until = min(end, after + log.PAGE_SIZE)
    database = session.stores.database
    records = await log.read_within(database, session.org, after, until, EXPORT_PAGE_BYTES)
    reached = records[-1].position if records else until
    return Page(list(map(exported, records)), str(reached) if reached < end else None)


@answers(VERIFY)
async def verify(session: Session, org: Organisation, request: Verify) -> Verdict:
    stores, kept = session.stores, request.checkpoint
    if kept and not witness.is_ours(stores.keyring, kept):
        raise Invalid("This installation did not sign that checkpoint")
    if kept and kept.checkpoint.organisation != org.name:
        raise Invalid(f"That checkpoint is of {kept.checkpoint.organisation}")
    last = await witness.last_witnessed(stores, org.id)
    checkpoints = list(filter(None, (last, kept)))
    if last and not witness.is_ours(stores.keyring, last):
        raise Conflict("The checkpoint in the keyring is not signed by this installation")
    with suppress(witness.LogRewritten):
        checkpoints.append(await witness.witness(stores, org))

    check, reached = ChainCheck(checkpoints), -1
    end = max(signed.checkpoint.position for signed in checkpoints)
    while reached < end and (
        records := await read_whatever_follows(stores.database, org.id, reached, CHECKED_AT_ONCE)
    ):
        check.take(records)
        reached = records[-1].position
    return check.verdict()


@after_restore
async def forget_later_checkpoints(session: Session) -> None:
    await witness.start_afresh(session.stores, session.org)
