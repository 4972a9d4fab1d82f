"""Pausing and disabling automations, deciding their firings, and erasing their results."""

from commands.automations.firing import load_firing, stop_firings
from commands.automations.presenting import (
    find_result,
    find_rule,
    present_result,
    present_rule,
    show_firing,
)
from commands.gates import deciding
from commands.handlers import decides
from commands.hosted.lifecycle import erase
from commands.privacy.erasing import on_erasure
from commands.session import Session
from commands.transaction import Transaction
from domain.agents.model import AGENT_DATA
from domain.automations import operations
from domain.automations.firings import FIRING, FiringState, number_in
from domain.automations.model import AUTOMATION_REF, AUTOMATIONS, Rule, RuleStatus, set_status
from domain.automations.operations import DecideFiring, Firing, NameAutomation, NameResult
from domain.errors import Conflict, NotFound
from domain.events import numbered
from domain.gates.operations import ApproveGate, RejectGate
from domain.people.model import Person


async def _set_status(tx: Transaction, rule: Rule, status: RuleStatus) -> str:
    await tx.append(AUTOMATIONS, "", tx.ref(AUTOMATION_REF, rule.id), *set_status(rule, status))
    if status == "disabled":
        await stop_firings(tx, rule, "its automation was disabled")
    return rule.id


@decides(operations.PAUSE, present=present_rule)
async def pause(tx: Transaction, _: object, request: NameAutomation) -> str:
    return await _set_status(tx, await find_rule(tx, tx.access, request), "paused")


@decides(operations.RESUME, present=present_rule)
async def resume(tx: Transaction, _: object, request: NameAutomation) -> str:
    return await _set_status(tx, await find_rule(tx, tx.access, request), "active")


@decides(operations.DISABLE, present=present_rule)
async def disable(tx: Transaction, _: object, request: NameAutomation) -> str:
    return await _set_status(tx, await find_rule(tx, tx.access, request), "disabled")


@on_erasure(AGENT_DATA)
async def disable_all(tx: Transaction, person: Person) -> None:
    for rule in await tx.load(AUTOMATIONS):
        if rule.owner == person.id:
            await _set_status(tx, rule, "disabled")


async def _gated(tx: Transaction, request: DecideFiring) -> tuple[FiringState, str]:
    rule, typed = await find_rule(tx, tx.access, request), request.firing.strip().lower()
    firing = await tx.load(FIRING, numbered(rule.id, number_in(typed)))
    if firing is None or typed not in (firing.name, str(firing.fired.number)):
        raise NotFound(f"Firing {request.firing} was not found")
    if firing.fired.gate is None:
        raise Conflict("This firing needed no approval. For a gate, use `myelin agent approve`")
    return firing, firing.fired.gate


async def _present_firing(session: Session, stream_id: str) -> Firing:
    return await show_firing(session, await load_firing(session.snapshot, stream_id))


@decides(operations.APPROVE_FIRING, present=_present_firing)
async def approve(tx: Transaction, _: object, request: DecideFiring) -> str:
    firing, gate = await _gated(tx, request)
    await deciding.approve(tx, tx.access.organisation, ApproveGate(gate, request.note))
    return firing.stream_id


@decides(operations.REJECT_FIRING, present=_present_firing)
async def reject(tx: Transaction, _: object, request: DecideFiring) -> str:
    firing, gate = await _gated(tx, request)
    await deciding.reject(tx, tx.access.organisation, RejectGate(gate, request.note))
    return firing.stream_id


@decides(operations.ERASE_RESULT, present=present_result)
async def erase_result(tx: Transaction, _: object, request: NameResult) -> str:
    hosted = await find_result(tx, tx.access, request)
    await erase(tx, hosted)
    return hosted.id
