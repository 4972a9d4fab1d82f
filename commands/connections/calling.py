"""Asking for a call: a read goes, an action inside an envelope goes, and all else waits."""

import asyncio
import time

import msgspec

from commands.agents.lifecycle import remember
from commands.connections.actions import APPROVALS, path_of, record
from commands.connections.presenting import show_action
from commands.connections.vault import ERASED_ENDPOINT, open_endpoint
from commands.gates.lifecycle import new_gate_id
from commands.gates.presenting import path_of as gate_path
from commands.handlers import decides
from commands.session import Session
from commands.tools.calling import answer_for, calls_itself
from commands.tools.gating import kept_from, why_kept
from commands.transaction import Transaction
from domain.agents.audiences import of_project, people_in_all
from domain.agents.runs import RUN_REF, Reading
from domain.connections.actions import ACTION, ActionReady, ActionRequested
from domain.connections.envelopes import DAILY, USAGE, Counted, DayCounted, Policy, PolicySet, Usage
from domain.connections.model import CONNECTION_REF, CONNECTIONS, ConnectionState, Endpoint
from domain.connections.operations import CALL, Action, Call
from domain.connections.payloads import Payload, payload_for
from domain.errors import Conflict, Forbidden, Invalid, NotFound, Unavailable
from domain.events import numbered
from domain.gates.model import GATE, Card
from domain.projects.model import Project
from domain.roles import Rank
from domain.tools.catalogue import TOOLS
from domain.tools.operations import Called
from domain.tools.results import shape

MAX_READS_OF_A_RUN = 500
# Longer than a send may take, and shorter than a client waits.
WAIT_SECONDS = 45


async def set_policy(tx: Transaction, run: str, policy: Policy) -> None:
    """For the command that starts a run."""
    await tx.append(USAGE, run, tx.ref(RUN_REF, run), PolicySet(policy))


async def _find(
    tx: Transaction, request: Call, policy: Policy | None
) -> tuple[Project, ConnectionState]:
    access = tx.access
    prefix, _, name = access.organisation.unref(CONNECTION_REF, request.connection).rpartition(":")
    named = prefix or request.project or (policy and policy.project)
    projects = [access.find_project(named)] if named else access.visible_projects()
    found = [
        (each, one)
        for each in projects
        if (one := (await tx.load(CONNECTIONS, each.id)).find(name))
    ]
    if policy:
        allowed = [each.lower() for each in policy.connections]
        found = [
            pair
            for pair in found
            if pair[0].id == policy.project and pair[1].name.lower() in allowed
        ]
    if not found:
        raise NotFound(f"Connection {request.connection} was not found")
    if len(found) > 1:
        choices = ", ".join(sorted(f"{project.prefix}:{name}" for project, _ in found))
        raise Invalid(f"Several projects have a connection {name}; give one of {choices}")
    access.require_rank(Rank.WRITER, found[0][0], "use its connections")
    return found[0]


async def _within_envelope(
    tx: Transaction, run: str, usage: Usage, connection: str, payload: Payload
) -> tuple[str | None, list[str]]:
    """The name of the envelope that has now been used, or else why none could be."""
    assert usage.policy
    objections, subject, day = [], tx.ref(RUN_REF, run), tx.now.date()
    for envelope in (each for each in usage.policy.envelopes if each.is_for(connection, payload)):
        counter = f"{usage.policy.pool}/{envelope.name}"
        last = await tx.load(DAILY, counter)
        today = last.count if last and last.day >= day else 0
        if objection := envelope.objection(payload, usage.counts.get(envelope.name, 0), today):
            objections.append(f"It is outside the envelope {envelope.name}: it {objection}.")
            continue
        await tx.append(DAILY, counter, subject, DayCounted(day, today + 1))
        await tx.append(USAGE, run, subject, Counted(envelope.name))
        return envelope.name, []
    return None, objections


async def _reasons_to_wait(
    tx: Transaction, usage: Usage, connection: str, payload: Payload
) -> tuple[str | None, list[str]]:
    run = tx.access.authority.run.id if tx.access.authority else None
    if payload.is_read:
        if usage.counts.get("", 0) >= MAX_READS_OF_A_RUN:
            raise Forbidden(f"A run may read through connections {MAX_READS_OF_A_RUN} times")
        if run:
            await tx.append(USAGE, run, tx.ref(RUN_REF, run), Counted(""))
        return None, []
    envelope, objections = None, list[str]()
    if run and usage.policy:
        envelope, objections = await _within_envelope(tx, run, usage, connection, payload)
    if envelope:
        return envelope, []
    return None, objections or ["It acts outside Myelin, and no envelope covers it."]


def _card(
    connection: str, endpoint: Endpoint, payload: Payload, reasons: list[str], path: str
) -> Card:
    # An empty field is shown too, if an approver may fill it in.
    editable = {name: getattr(payload, name) for name in payload.editable}
    return Card(
        title=f"{'Send mail' if endpoint.is_mail else payload.method} through {connection}",
        reasons=reasons,
        input={"connection": connection, **msgspec.to_builtins(payload), **editable},
        facts={"From" if endpoint.is_mail else "Beneath": endpoint.sender or endpoint.url},
        editable=payload.editable,
        path=path,
    )


async def _settled(session: Session, identity: str) -> Action:
    """Waits for what is on its way, but never for a person."""
    deadline, pause = time.monotonic() + WAIT_SECONDS, 0.02
    while True:
        action = await session.snapshot.load(ACTION, identity)
        assert action is not None
        if action.status not in ("ready", "started") or time.monotonic() > deadline:
            return await show_action(session, action)
        await asyncio.sleep(pause)
        session, pause = await session.core.refresh(session), min(pause * 1.5, 0.5)


@decides(CALL, present=_settled)
async def call(tx: Transaction, _: object, request: Call) -> str:
    access, authority = tx.access, tx.access.authority
    usage = await tx.load(USAGE, authority.run.id) if authority else Usage()
    project, connection = await _find(tx, request, usage.policy)
    endpoint = await open_endpoint(tx, project.id, connection)
    if endpoint is ERASED_ENDPOINT:
        raise Conflict(f"Whoever added {connection.name} has erased it; add it again")
    payload = payload_for(endpoint, request.method, request.path, request.body)

    # A path can carry text out as well as a body can, so this holds for reads too.
    kept = kept_from(access, of_project(project.id)) if authority else []
    envelope = None
    reasons = why_kept(access, kept, f"the receiver of {project.prefix}'s {connection.name}")
    if not reasons:
        envelope, reasons = await _reasons_to_wait(tx, usage, connection.name, payload)
    viewers = tuple(
        dict.fromkeys([of_project(project.id, Rank.WRITER), *(each.audience for each in kept)])
    )
    if reasons and not people_in_all(access, viewers):
        raise Forbidden(f"{' '.join(reasons)} Nobody has the rights to approve that.")

    number = await tx.next_number(ACTION, project.id)
    identity, run = numbered(project.id, number), authority.run.id if authority else None
    gate = new_gate_id(tx) if reasons else None
    requested = ActionRequested(
        project=project.id,
        number=number,
        connection=connection.id,
        name=connection.name,
        payload=tx.seal(msgspec.json.encode(payload).decode(), ACTION, identity),
        is_read=payload.is_read,
        run=run,
        viewers=viewers,
        gate=gate,
        envelope=envelope,
    )
    if authority:
        source = tx.ref(CONNECTION_REF, f"{project.prefix}:{connection.name}")
        await remember(tx, authority.run, [Reading(of_project(project.id), source)])
    action = await record(tx, identity, requested)
    if gate is None:
        await record(tx, identity, ActionReady())
        return identity
    card = _card(connection.name, endpoint, payload, reasons, path_of(access, action))
    await APPROVALS.open(tx, gate, card, viewers, context={"action": identity}, run=run)
    return identity


@calls_itself(CALL)
async def call_as_a_tool(session: Session, request: Call, identity: str, key: str) -> Called:
    action = await session.core.execute(session, CALL, request, identity)
    session = await session.core.refresh(session)
    gate = (
        await session.snapshot.load(GATE, action.gate.removeprefix("gate:"))
        if action.gate
        else None
    )
    match action.status:
        case "ready" | "started":
            raise Unavailable(f"It is yet to be sent; ask again with the idempotency_key {key}")
        case "done":
            told = {"sent": action.request, "reply": action.reply, "note": action.reason or None}
            return Called("done", shape(TOOLS[CALL.name].tool, told).result, gate=action.gate)
        case "unknown" if gate and gate.is_open:
            doubt = "It may or may not have arrived. Do not ask for it again: a person will look."
            url = session.web_url(gate_path(gate))
            return Called("pending", None, gate.name, doubt, key, url, gate.opened.expires_at)
        case "unknown":
            return Called("failed", message=f"It may or may not have arrived: {action.reason}.")
        case "pending" | "rejected" | "expired" if gate:
            return await answer_for(session, gate, key)
        case _:
            return Called("failed", gate=action.gate, message=f"It was not sent: {action.reason}.")
