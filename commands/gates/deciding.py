"""A person's decision on a gate, and what follows it."""

from contextlib import suppress

import msgspec
from msgspec.structs import replace

from commands.gates.lifecycle import KINDS, approve_gate, close_gate
from commands.gates.presenting import ERASED_CARD, card_in, find_gate, may_decide, show_gate
from commands.handlers import as_it_is, decides
from commands.restores import after_restore
from commands.session import Session
from commands.transaction import Transaction
from domain.agents.model import AGENT_DATA
from domain.errors import Conflict, Forbidden, Invalid, Unavailable
from domain.gates.model import GATE, GateState
from domain.gates.operations import (
    APPROVE_GATE,
    CLOSE_GATE,
    REJECT_GATE,
    ApproveGate,
    CloseGate,
    Gate,
    RejectGate,
)
from domain.sealed import Sealed
from projections.gates import locate_open


async def carry_out(session: Session, identity: str) -> GateState:
    """Has the effect of an approved gate done, if its kind does that here. Returns the gate."""
    operator = await session.core.operate(session.org, session.base_url)
    gate = await operator.snapshot.load(GATE, identity)
    assert gate is not None
    step = KINDS[gate.opened.kind].carry_out
    if step is None or gate.status != "approved":
        return gate
    await step(operator, gate)
    return await (await session.core.refresh(operator)).snapshot.load(GATE, identity) or gate


async def _show_outcome(session: Session, identity: str) -> Gate:
    # The decision stands, and the runner sees to its effect.
    with suppress(Unavailable):
        await carry_out(session, identity)
    now = await session.core.refresh(session)
    return await show_gate(now, await find_gate(now.snapshot, now.access, identity))


async def _decidable(tx: Transaction, locator: str) -> GateState:
    gate = await find_gate(tx, tx.access, locator)
    if not may_decide(tx.access, gate):
        raise Forbidden("You are not among those who may decide this gate")
    if gate.decided_by:
        decision = "rejected" if gate.status == "rejected" else "approved"
        raise Conflict(f"{tx.access.directory.name_of(gate.decided_by)} has {decision} it already")
    if gate.status == "withdrawn":
        raise Conflict(f"This gate was withdrawn: {gate.reason}")
    # Its timer may be yet to fire.
    if not gate.is_open or gate.opened.expires_at <= tx.now:
        raise Conflict("This gate has expired")
    return gate


async def _sealed(tx: Transaction, gate: GateState, text: str) -> Sealed | None:
    """On a card of the decider's own thread or run, their words are shredded with that."""
    if not text.strip():
        return None
    if gate.opened.card.key.startswith((await tx.use_key(AGENT_DATA)).id):
        await tx.use_key_again(gate.opened.card.key)
    return tx.seal(text.strip(), GATE, gate.id)


@decides(APPROVE_GATE, present=_show_outcome)
async def approve(tx: Transaction, _: object, request: ApproveGate) -> str:
    gate = await _decidable(tx, request.gate)
    card = card_in(await tx.open(gate.opened.card, GATE, gate.id))
    if card is ERASED_CARD:
        raise Conflict("What this gate held has been erased")
    if fixed := request.edit.keys() - set(card.editable):
        editable = ", ".join(card.editable) or "nothing"
        raise Invalid(f"{min(fixed)[:60]} cannot be edited; on this card, {editable} can")
    edits = {name: text for name, text in request.edit.items() if text != card.input[name]}
    if edits and (check := KINDS[gate.opened.kind].check_edit):
        check(gate, replace(card, input=card.input | edits))
    sealed_edits = await _sealed(tx, gate, msgspec.json.encode(edits).decode()) if edits else None
    await approve_gate(tx, gate, sealed_edits, await _sealed(tx, gate, request.note))
    return gate.id


@decides(REJECT_GATE, present=_show_outcome)
async def reject(tx: Transaction, _: object, request: RejectGate) -> str:
    gate = await _decidable(tx, request.gate)
    await close_gate(tx, gate.id, "rejected", note=await _sealed(tx, gate, request.note))
    return gate.id


@decides(CLOSE_GATE, present=as_it_is)
async def close(tx: Transaction, _: object, request: CloseGate) -> None:
    await close_gate(tx, request.gate, request.status, request.reason, failure=request.failure)


@after_restore
async def withdraw_every_gate(session: Session) -> None:
    for identity in await session.snapshot.read(locate_open, session.org):
        interrupted = CloseGate(identity, "withdrawn", "a restore from a backup interrupted it")
        await session.core.execute(session, CLOSE_GATE, interrupted)
