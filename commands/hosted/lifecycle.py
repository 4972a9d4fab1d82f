"""Beginning, waking, ending and erasing hosted runs, inside any command."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

import msgspec

from commands.agents.lifecycle import end_run, on_run_end, remember, start_run
from commands.gates.lifecycle import on_gate_close
from commands.privacy.erasing import shred
from commands.transaction import Transaction
from domain.agents.model import AGENT_DATA, AgentState
from domain.agents.runs import RUN, RUN_REF, Caveats, Reading, RunState
from domain.errors import Conflict
from domain.gates.model import GateState
from domain.hosted.model import (
    HOSTED,
    READY,
    Charge,
    CostSettled,
    Hosted,
    HostedBegun,
    HostedEvent,
    Limits,
    ReadySet,
    ResultErased,
    Woken,
)
from domain.hosted.prompts import without_credentials
from domain.hosted.transcript import TRANSCRIPT, Brief, Step, StepTaken
from store.settings import Settings


@dataclass(frozen=True, kw_only=True)
class WorkKind:
    """A reason for hosted runs, such as an automation's firings."""

    # Permanent, like an event's.
    name: str
    # Runs inside whichever command ends the run, once its cost is settled.
    on_end: Callable[[Transaction, Hosted, RunState], Awaitable[None]]
    # Runs inside the command that records a step, with that step's version in the transcript.
    on_step: Callable[[Transaction, Hosted, int], Awaitable[None]] | None = None

    async def begin(
        self,
        tx: Transaction,
        agent: AgentState,
        caveats: Caveats,
        brief: Brief,
        limits: Limits,
        *,
        key: str,
        readings: Iterable[Reading],
        context: dict[str, str],
    ) -> Hosted:
        """`key` is from `make_key`. `readings` are the audiences of all that the brief shows."""
        run = await start_run(tx, agent, caveats)
        await remember(tx, run, readings)
        tx.presume_empty(HOSTED, run.id)
        tx.presume_empty(TRANSCRIPT, run.id)
        begun = HostedBegun(
            run.id, self.name, context, agent.person, key, limits, bool(brief.script)
        )
        hosted = await record(tx, run.id, begun)
        clean = msgspec.convert(without_credentials(msgspec.to_builtins(brief)), Brief)
        await take_steps(tx, hosted, [clean])
        await set_ready(tx, run.id, True)
        return hosted


KINDS: dict[str, WorkKind] = {}


def declare(kind: WorkKind) -> WorkKind:
    KINDS[kind.name] = kind
    return kind


def require_provider(settings: Settings) -> None:
    if settings.model_provider is None:
        raise Conflict(
            "Hosted agents need a model, and this server has none. Its operator must set "
            "MYELIN_MODEL_PROVIDER (anthropic or openai), MYELIN_MODEL, MYELIN_MODEL_KEY or "
            "MYELIN_MODEL_URL, MYELIN_MODEL_INPUT_PRICE and MYELIN_MODEL_OUTPUT_PRICE. "
            "To rehearse without one, give a script"
        )


async def make_key(tx: Transaction, agent: AgentState) -> str:
    """For one run, beneath the key of the agent's human. The command then seals with it."""
    human = tx.access.as_person(tx.access.directory.people[agent.person])
    key = await tx.acting_as(human).use_key_beneath(AGENT_DATA)
    return (await tx.use_key_again(key.id)).id


async def record(tx: Transaction, run: str, *events: HostedEvent) -> Hosted:
    hosted = await tx.append(HOSTED, run, tx.ref(RUN_REF, run), *events)
    assert hosted is not None
    return hosted


async def take_steps(tx: Transaction, hosted: Hosted, steps: Iterable[Step]) -> None:
    await tx.use_key_again(hosted.begun.key)
    for step in steps:
        sealed = tx.seal(msgspec.json.encode(step).decode(), TRANSCRIPT, hosted.id)
        count = await tx.append(
            TRANSCRIPT, hosted.id, tx.ref(RUN_REF, hosted.id), StepTaken(sealed)
        )
        if on_step := KINDS[hosted.begun.kind].on_step:
            await on_step(tx, hosted, count)


async def set_ready(tx: Transaction, run: str, is_ready: bool) -> None:
    if (run in await tx.load(READY)) != is_ready:
        await tx.append(READY, "", tx.ref(RUN_REF, run), ReadySet(run, is_ready))


async def charge_lost_call(tx: Transaction, hosted: Hosted) -> Hosted:
    """The provider may have answered, and billed, a call that nobody is waiting for any more."""
    if hosted.reserved is None:
        return hosted
    return await record(tx, hosted.id, CostSettled(Charge(hosted.reserved, is_confirmed=False)))


async def erase(tx: Transaction, hosted: Hosted) -> None:
    """Stops the run, so that nothing more is written, and destroys its key. Costs are kept."""
    if hosted.is_erased:
        return
    run = await tx.load(RUN, hosted.id)
    assert run is not None
    if run.status == "running":
        await end_run(tx, run.id, "stopped", "its result was erased")
    await record(tx, run.id, ResultErased())
    await shred(tx, hosted.begun.person, AGENT_DATA, hosted.begun.key)


@on_run_end
async def _settle(tx: Transaction, run: RunState) -> None:
    if hosted := await tx.load(HOSTED, run.id):
        hosted = await charge_lost_call(tx, hosted)
        await set_ready(tx, run.id, False)
        await KINDS[hosted.begun.kind].on_end(tx, hosted, run)


@on_gate_close
async def _wake(tx: Transaction, gate: GateState) -> None:
    """In the command that closes the gate, so that no wake-up is lost."""
    hosted = await tx.load(HOSTED, gate.opened.run) if gate.opened.run else None
    run = await tx.load(RUN, hosted.id) if hosted else None
    if hosted is None or run is None or run.status != "running":
        return
    if gate.status == "rejected":
        who = tx.access.directory.name_of(gate.decided_by or "")
        await end_run(tx, run.id, "rejected", f"{who} rejected {gate.name}")
    elif gate.status == "expired":
        await end_run(tx, run.id, "expired", f"nobody decided {gate.name} in time")
    elif hosted.parked_at == gate.id:
        await record(tx, run.id, Woken())
        await set_ready(tx, run.id, True)
