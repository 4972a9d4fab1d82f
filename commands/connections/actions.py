"""An action's way from its gate to its outcome, inside whichever command moves it."""

from collections.abc import Awaitable, Callable

import msgspec

from commands.access import load_run_access
from commands.connections.vault import ERASED_ENDPOINT, open_endpoint
from commands.gates.lifecycle import GateKind, close_gate, declare, new_gate_id
from commands.handlers import as_it_is, decides
from commands.outbox import set_due
from commands.restores import after_restore
from commands.session import Session
from commands.transaction import Transaction
from domain.access import Access
from domain.agents.authority import RunCredential
from domain.agents.model import AGENT_DATA
from domain.connections.actions import (
    ACTION,
    ACTION_REF,
    ActionEnded,
    ActionEvent,
    ActionReady,
    ActionStarted,
    ActionState,
)
from domain.connections.model import CONNECTIONS
from domain.connections.operations import (
    CALL,
    CLAIM_ACTION,
    INTERRUPT_ACTION,
    REPORT_ACTION,
    Claim,
    Report,
)
from domain.connections.payloads import Payload
from domain.errors import Unauthenticated
from domain.gates.model import Card, GateState
from domain.outbox import OUTBOX
from domain.roles import Rank
from domain.sealed import KEYS

# For what is safe to send again: a read, or an action whose receiver honours an idempotency key.
MAX_ATTEMPTS = 3

Follower = Callable[[Transaction, ActionState], Awaitable[None]]

_FOLLOWERS: list[Follower] = []


def on_action_change(follower: Follower) -> Follower:
    """It runs inside each command that asks for an action or changes its status."""
    _FOLLOWERS.append(follower)
    return follower


def action_name(access: Access, project: str, number: int) -> str:
    return f"{access.directory.projects[project].prefix}:{number}"


def path_of(access: Access, action: ActionState) -> str:
    prefix = access.directory.projects[action.requested.project].prefix
    return f"/projects/{prefix}/actions/{action.requested.number}"


def payload_on(card: Card) -> Payload:
    return Payload(**{name: text for name, text in card.input.items() if name != "connection"})


async def record(tx: Transaction, identity: str, event: ActionEvent) -> ActionState:
    project, _, number = identity.partition("/")
    subject = tx.ref(ACTION_REF, action_name(tx.access, project, int(number)))
    action = await tx.append(ACTION, identity, subject, event)
    assert action is not None
    await set_due(tx, "action", identity, subject, action.status in ("ready", "started"))
    for follower in _FOLLOWERS:
        await follower(tx, action)
    return action


async def _load(tx: Transaction, identity: str) -> ActionState:
    action = await tx.load(ACTION, identity)
    assert action is not None
    return action


async def _follow_approval(tx: Transaction, gate: GateState) -> None:
    action = await _load(tx, gate.opened.context["action"])
    if gate.status == "approved":
        await record(tx, action.id, ActionReady())
    elif gate.status != "done" and action.status in ("pending", "ready"):
        assert gate.status != "pending"
        await record(tx, action.id, ActionEnded(gate.status, gate.reason))


async def _follow_inquiry(tx: Transaction, gate: GateState) -> None:
    action = await _load(tx, gate.opened.context["action"])
    who = tx.access.directory.name_of(gate.decided_by or "")
    if gate.status == "approved":
        await record(tx, action.id, ActionEnded("done", f"{who} found that it had arrived"))
        await close_gate(tx, gate.id, "done")
    elif gate.status == "rejected":
        await record(tx, action.id, ActionEnded("failed", f"{who} found that it had not arrived"))


def _check_edit(_: GateState, card: Card) -> None:
    payload_on(card).check()


APPROVALS = declare(
    GateKind(name="outside-action", on_change=_follow_approval, check_edit=_check_edit)
)
INQUIRIES = declare(GateKind(name="unknown-action", on_change=_follow_inquiry))


async def _why_not(tx: Transaction, action: ActionState) -> str | None:
    """All that the approval rested on is checked again, in the command that claims it."""
    requested, directory = action.requested, tx.access.directory
    connection = (await tx.load(CONNECTIONS, requested.project)).find(requested.connection)
    if (
        connection is None
        or await open_endpoint(tx, requested.project, connection) is ERASED_ENDPOINT
    ):
        return "its connection was removed"
    access = tx.access.as_person(directory.people[action.person])
    if requested.run:
        try:
            access = await load_run_access(
                tx, access.organisation, RunCredential(requested.run), tx.now
            )
        except Unauthenticated:
            return "its run has lost its authority"
        assert access.authority
        if access.authority.run.status not in ("running", "finished"):
            return "its run was stopped"
        if CALL.tool_name not in access.authority.tools:
            return "its agent no longer has the tool"
    is_writer = access.person.active and access.rank(requested.project) >= Rank.WRITER
    return None if is_writer else f"{access.person.name} is no longer a writer"


async def _may_repeat(tx: Transaction, action: ActionState) -> bool:
    requested = action.requested
    connection = (await tx.load(CONNECTIONS, requested.project)).find(requested.connection)
    if connection is None or action.attempt >= MAX_ATTEMPTS:
        return False
    endpoint = await open_endpoint(tx, requested.project, connection)
    return requested.is_read or bool(endpoint.idempotency_header)


@decides(CLAIM_ACTION, present=as_it_is)
async def claim(tx: Transaction, _: object, request: Claim) -> int:
    action = await _load(tx, request.action)
    if action.status not in ("ready", "started"):
        return 0
    gate, objection = action.requested.gate, await _why_not(tx, action)
    if action.status == "started" and (objection or not await _may_repeat(tx, action)):
        await _give_up(tx, action, "no outcome was recorded")
        return 0
    if objection:
        await record(tx, action.id, ActionEnded("withdrawn", objection))
        await close_gate(tx, gate or "", "withdrawn", objection)
        return 0
    started = await record(tx, action.id, ActionStarted(action.attempt + 1))
    # From here on, nothing can withdraw it.
    await close_gate(tx, gate or "", "done")
    return started.attempt


async def _take_its_key(tx: Transaction, action: ActionState) -> bool:
    """Has `tx` seal with the key of the action's payload. False if that is being erased."""
    key = action.requested.payload.key
    is_in_use = key in (await tx.load(KEYS, action.person)).get(AGENT_DATA, ())
    if is_in_use:
        await tx.use_key_again(key)
    return is_in_use


async def _give_up(tx: Transaction, action: ActionState, why: str) -> None:
    requested = action.requested
    if requested.is_read:
        await record(tx, action.id, ActionEnded("failed", why))
        return
    gate = new_gate_id(tx) if await _take_its_key(tx, action) else None
    await record(tx, action.id, ActionEnded("unknown", why, gate=gate))
    if gate:
        card = Card(
            title=f"Did call {requested.number} to {requested.name} arrive?",
            reasons=[
                f"Myelin began to send it, but {why}, so it will not send it again.",
                "Look at the receiver. Approve if it arrived there, and reject if it did not.",
            ],
            input={"connection": requested.name},
            path=path_of(tx.access, action),
        )
        context = {"action": action.id}
        await INQUIRIES.open(tx, gate, card, requested.viewers, context=context, run=requested.run)


@decides(REPORT_ACTION, present=as_it_is)
async def report(tx: Transaction, _: object, request: Report) -> bool:
    action = await _load(tx, request.action)
    is_awaited = action.status == "started" and action.attempt == request.attempt
    # A worker that was taken for dead may yet bring the answer.
    if not (is_awaited or (action.status in ("started", "unknown") and request.reply)):
        return False
    # That a later try did not connect says nothing of the one before.
    if request.status == "unknown" or (request.status == "failed" and action.attempt > 1):
        if not await _may_repeat(tx, action):
            await _give_up(tx, action, request.reason)
        return True
    reply = None
    if request.reply and await _take_its_key(tx, action):
        reply = tx.seal(msgspec.json.encode(request.reply).decode(), ACTION, action.id)
    await record(tx, action.id, ActionEnded(request.status, request.reason, reply))
    if action.ended and action.ended.gate:
        await close_gate(tx, action.ended.gate, "withdrawn", "its outcome became known")
    return True


@after_restore
async def interrupt_actions(session: Session) -> None:
    for kind, identity in await session.snapshot.load(OUTBOX):
        if kind == "action":
            await session.core.execute(session, INTERRUPT_ACTION, Claim(identity))


@decides(INTERRUPT_ACTION, present=as_it_is)
async def interrupt(tx: Transaction, _: object, request: Claim) -> bool:
    reason = "a restore from a backup interrupted it, and it may have been sent"
    await record(tx, request.action, ActionEnded("unknown", reason))
    return True
