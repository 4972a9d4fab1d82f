"""The one gate mechanism. A feature declares a kind, and opens gates inside its own commands."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta

import msgspec

from commands.inbox.reasons import Need, reason
from commands.session import Session
from commands.timers import Firing, timer
from commands.transaction import Transaction
from domain.agents.audiences import people_in_all
from domain.agents.runs import RUN, UNFINISHED, Audience, GateListed
from domain.errors import Conflict
from domain.gates.model import (
    BASED_ON,
    GATE,
    GATE_REF,
    Card,
    Closing,
    GateApproved,
    GateBased,
    GateClosed,
    GateOpened,
    GateState,
)
from domain.references.model import Target
from domain.sealed import Sealed

# So that a looping agent cannot bury an inbox.
MAX_OPEN_FOR_AN_AGENT = 50

AWAITS_DECISION = reason(
    "gate", Need.AWAITED + 1, "approvals", "{actor} waits for you: myelin agent approve {detail}"
)

OnChange = Callable[[Transaction, GateState], Awaitable[None]]

_ON_CHANGE: list[OnChange] = []
_ON_CLOSE: list[OnChange] = []


def on_gate_change(step: OnChange) -> OnChange:
    """For gates of every kind, as one opens, is approved or closes, before anything follows."""
    _ON_CHANGE.append(step)
    return step


def on_gate_close(step: OnChange) -> OnChange:
    """For gates of every kind. It runs inside whichever command closes one."""
    _ON_CLOSE.append(step)
    return step


@dataclass(frozen=True, kw_only=True)
class GateKind:
    # Permanent, like an event's.
    name: str
    lifetime: timedelta = timedelta(days=3)
    # Runs inside whichever command approves or closes the gate, with that caller's access.
    on_change: OnChange | None = None
    # For an approved effect that needs a command of its own, which must close the gate. It gets
    # the operator's session, at once on the Edge and again in the runner, so it may run twice.
    carry_out: Callable[[Session, GateState], Awaitable[None]] | None = None
    # Refuses a card whose input an approver has edited into something that cannot be done.
    check_edit: Callable[[GateState, Card], None] | None = None

    async def open(
        self,
        tx: Transaction,
        identity: str,
        card: Card,
        approvers: tuple[Audience, ...],
        *,
        viewers: tuple[Audience, ...] | None = None,
        context: dict[str, str] | None = None,
        run: str | None = None,
        basis: str | None = None,
    ) -> GateState:
        """The id is 32 hex digits. The card is sealed under the key that the command is using."""
        subject, expires_at = tx.ref(GATE_REF, identity), tx.now + self.lifetime
        sealed = tx.seal(msgspec.json.encode(card).decode(), GATE, identity)
        opened = GateOpened(
            identity,
            self.name,
            sealed,
            approvers,
            viewers or approvers,
            expires_at,
            context or {},
            run,
            basis,
        )
        gate = await tx.append(GATE, identity, subject, opened)
        assert gate is not None
        for step in _ON_CHANGE:
            await step(tx, gate)
        await _list(tx, gate)
        await expiry.set(tx, identity, subject, expires_at)
        people = (person.id for person in people_in_all(tx.access, approvers))
        await AWAITS_DECISION.tell(tx, subject, _target(gate), people, detail=gate.name)
        return gate


KINDS: dict[str, GateKind] = {}


def declare(kind: GateKind) -> GateKind:
    KINDS[kind.name] = kind
    return kind


def new_gate_id(tx: Transaction) -> str:
    return tx.new_id().replace("-", "")


async def approve_gate(
    tx: Transaction, gate: GateState, edits: Sealed | None = None, note: Sealed | None = None
) -> None:
    """The caller has found that the gate is pending, and that the decision is theirs to make."""
    await _change(tx, gate, GateApproved(edits, note))


async def close_gate(
    tx: Transaction,
    identity: str,
    status: Closing,
    why: str = "",
    note: Sealed | None = None,
    failure: Sealed | None = None,
) -> None:
    """Does nothing to one that is closed. `why` is not sealed, so it must be Myelin's own words."""
    gate = await tx.load(GATE, identity)
    if gate and gate.is_open:
        await _change(tx, gate, GateClosed(status, why, note, failure))


async def withdraw_gates_on(tx: Transaction, basis: str, why: str) -> None:
    """All but the one whose effect this very command is."""
    own = tx.access.authority.gate if tx.access.authority else None
    for identity in sorted(await tx.load(BASED_ON, basis) - {own}):
        await close_gate(tx, identity, "withdrawn", why)


async def _change(tx: Transaction, before: GateState, event: GateApproved | GateClosed) -> None:
    subject = tx.ref(GATE_REF, before.id)
    gate = await tx.append(GATE, before.id, subject, event)
    assert gate is not None
    for step in _ON_CHANGE:
        await step(tx, gate)
    await AWAITS_DECISION.settle(tx, subject, _target(gate))
    if not gate.is_open:
        await expiry.cancel(tx, gate.id)
        await _list(tx, gate)
    if on_change := KINDS[gate.opened.kind].on_change:
        await on_change(tx, gate)
    if not gate.is_open:
        for step in _ON_CLOSE:
            await step(tx, gate)


async def _list(tx: Transaction, gate: GateState) -> None:
    if basis := gate.opened.basis:
        await tx.append(
            BASED_ON, basis, tx.ref(GATE_REF, gate.id), GateBased(gate.id, gate.is_open)
        )
    run = await tx.load(RUN, gate.opened.run) if gate.opened.run else None
    if run is None:
        return
    listed = GateListed(gate.id, run.id, gate.is_open)
    work = await tx.append(UNFINISHED, run.agent, tx.ref(GATE_REF, gate.id), listed)
    # A wedge's tasks wait at one gate each, and have a limit of their own.
    if len(work.gates) > MAX_OPEN_FOR_AN_AGENT and run.caveats.project is None:
        raise Conflict(f"{MAX_OPEN_FOR_AN_AGENT} calls of this agent await a decision already")


def _target(gate: GateState) -> Target:
    return Target(GATE_REF, gate.id)


@timer("gate-expiry")
async def expiry(tx: Transaction, firing: Firing) -> None:
    await close_gate(tx, firing.identity, "expired")
