"""Beginning and ending runs inside any command, and acting as one."""

from collections.abc import Awaitable, Callable, Iterable

from commands.core import Core
from commands.gates.lifecycle import close_gate, withdraw_gates_on
from commands.session import Session
from commands.timers import Firing, timer
from commands.transaction import Transaction
from domain.agents.authority import RunCredential
from domain.agents.model import AgentState
from domain.agents.runs import (
    IDLE_LIMIT,
    RUN,
    RUN_REF,
    UNFINISHED,
    Caveats,
    Ending,
    Reading,
    RunEnded,
    RunListed,
    RunRead,
    RunRenewed,
    RunStarted,
    RunState,
)
from domain.errors import Conflict
from domain.events import Cause
from domain.people.model import require_active

# One command ends them all.
MAX_UNFINISHED_RUNS = 1000

OnEnd = Callable[[Transaction, RunState], Awaitable[None]]

_ON_END: list[OnEnd] = []


def on_run_end(step: OnEnd) -> OnEnd:
    """It runs once for each run, inside whichever command ends that."""
    _ON_END.append(step)
    return step


async def start_run(
    tx: Transaction, agent: AgentState, caveats: Caveats, credential: str | None = None
) -> RunState:
    require_active(tx.access.directory.people[agent.person])
    if agent.status != "active":
        raise Conflict(f"{agent.name} is {agent.status}")
    identity = tx.new_id()
    subject = tx.ref(RUN_REF, identity)
    run = tx.start(RUN, identity, subject, RunStarted(identity, agent.id, caveats, credential))
    assert run is not None
    work = await tx.append(UNFINISHED, agent.id, subject, RunListed(identity, True))
    if len(work.runs) > MAX_UNFINISHED_RUNS:
        raise Conflict(
            f"{agent.name} has {MAX_UNFINISHED_RUNS:,} unfinished runs; suspend it to end them"
        )
    if agent.runtime == "external":
        idleness.start(tx, identity, subject, tx.now + IDLE_LIMIT)
    return run


async def note_renewal(tx: Transaction, run: RunState, rotations: int) -> None:
    await tx.append(RUN, run.id, tx.ref(RUN_REF, run.id), RunRenewed(rotations))


async def remember(tx: Transaction, run: RunState, readings: Iterable[Reading]) -> None:
    """For whatever a run is given, by a tool or in its prompt, before it is given."""
    known = {reading.audience for reading in run.readings}
    if new := tuple(reading for reading in readings if reading.audience not in known):
        await tx.append(RUN, run.id, tx.ref(RUN_REF, run.id), RunRead(new))


async def end_run(tx: Transaction, identity: str, status: Ending, reason: str) -> RunState:
    """The reason is not sealed, so it must be Myelin's own words. The first ending stands."""
    run, subject = await tx.load(RUN, identity), tx.ref(RUN_REF, identity)
    assert run is not None
    if run.status == "running":
        await tx.append(UNFINISHED, run.agent, subject, RunListed(identity, False))
        await idleness.cancel(tx, identity)
    elif (run.status, status) != ("finished", "stopped"):
        return run
    ended = await tx.append(RUN, identity, subject, RunEnded(status, reason))
    assert ended is not None
    if status != "finished":
        for gate, asker in sorted((await tx.load(UNFINISHED, run.agent)).gates.items()):
            if asker == identity:
                await close_gate(tx, gate, "withdrawn", reason)
    if run.status == "running":
        for step in _ON_END:
            await step(tx, ended)
    return ended


async def stop_everything(tx: Transaction, agent: AgentState, reason: str) -> None:
    work = await tx.load(UNFINISHED, agent.id)
    for identity in sorted({*work.runs, *work.gates.values()}):
        await end_run(tx, identity, "stopped", reason)
    await withdraw_gates_on(tx, basis_of(agent), reason)


def basis_of(agent: AgentState) -> str:
    """For a gate that asks in the agent's name before there is a run."""
    return UNFINISHED.stream(agent.id)


async def session_for_run(
    core: Core, org: str, credential: RunCredential, base_url: str = ""
) -> Session:
    """For whoever has checked that they may act as the run. Its events name it as their cause."""
    session = await core.session(org, str(credential), base_url)
    assert session.access.authority
    run = session.access.authority.run
    return session.because_of(Cause(run.position, run.depth))


@timer("run-idleness")
async def idleness(tx: Transaction, firing: Firing) -> None:
    run = await tx.load(RUN, firing.identity)
    assert run is not None
    if run.renewed_at + IDLE_LIMIT > firing.at:
        await idleness.set(tx, run.id, firing.subject, run.renewed_at + IDLE_LIMIT)
    else:
        await end_run(tx, run.id, "finished", "its client went away")
