"""What a worker records. Each is refused unless its attempt is the run's newest."""

import msgspec

from commands.agents.lifecycle import end_run
from commands.handlers import as_it_is, decides
from commands.hosted.lifecycle import charge_lost_call, record, set_ready, take_steps
from commands.transaction import Transaction
from domain.errors import Conflict
from domain.gates.model import GATE
from domain.hosted import operations
from domain.hosted.model import HOSTED, AttemptClaimed, BudgetReserved, CostSettled, Hosted, Parked
from domain.hosted.operations import Advance, Fenced, Park, Reserve
from domain.hosted.transcript import TRACE, TRACE_REF, Trace, TraceWritten


class Superseded(Conflict):
    """The run is no longer this worker's."""


async def _unparked(tx: Transaction) -> Hosted:
    assert tx.access.authority
    hosted = await tx.load(HOSTED, tx.access.authority.run.id)
    assert hosted is not None
    if hosted.parked_at:
        raise Superseded("The run is waiting at a gate")
    return hosted


async def _own(tx: Transaction, request: Fenced) -> Hosted:
    hosted = await _unparked(tx)
    if hosted.attempt != request.attempt:
        raise Superseded("Another worker has taken the run over")
    return hosted


@decides(operations.CLAIM, present=as_it_is)
async def claim(tx: Transaction, _: object, __: object) -> int:
    hosted = await _unparked(tx)
    # First, so that the time without a worker is not counted as work.
    hosted = await record(tx, hosted.id, AttemptClaimed(hosted.attempt + 1))
    return (await charge_lost_call(tx, hosted)).attempt


@decides(operations.RESERVE, present=as_it_is)
async def reserve(tx: Transaction, _: object, request: Reserve) -> None:
    hosted = await _own(tx, request)
    if hosted.reserved is not None or request.amount > hosted.budget_left:
        raise Conflict("The run's budget does not cover this call")
    await record(tx, hosted.id, BudgetReserved(request.amount, request.model))


@decides(operations.ADVANCE, present=as_it_is)
async def advance(tx: Transaction, _: object, request: Advance) -> None:
    hosted = await _own(tx, request)
    await take_steps(tx, hosted, request.steps)
    if request.trace:
        await _write_trace(tx, hosted, request.trace)
    if request.charge:
        await record(tx, hosted.id, CostSettled(request.charge))
    if request.trace:
        await end_run(tx, hosted.id, "finished", "")
    elif request.failure:
        await end_run(tx, hosted.id, "failed", request.failure)


async def _write_trace(tx: Transaction, hosted: Hosted, trace: Trace) -> None:
    content, key = msgspec.json.encode(trace), await tx.use_key_again(hosted.begun.key)
    fingerprint = key.fingerprint(content).hex()
    written = TraceWritten(fingerprint, tx.seal(content.decode(), TRACE, hosted.id))
    await tx.append(TRACE, hosted.id, tx.ref(TRACE_REF, fingerprint), written)


@decides(operations.PARK, present=as_it_is)
async def park(tx: Transaction, _: object, request: Park) -> bool:
    hosted, gate = await _own(tx, request), await tx.load(GATE, request.gate)
    if gate is None or not gate.is_open:
        return False
    await record(tx, hosted.id, Parked(gate.id))
    await set_ready(tx, hosted.id, False)
    return True
