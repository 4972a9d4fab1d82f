"""A firing's life: reserved, perhaps held for its owner, run, and closed."""

from typing import NamedTuple

from msgspec.structs import replace

from commands.access import Streams
from commands.agents.lifecycle import MAX_UNFINISHED_RUNS, basis_of, end_run
from commands.automations.matching import Match, match, sight
from commands.gates.lifecycle import GateKind, close_gate, new_gate_id
from commands.gates.lifecycle import declare as declare_gate
from commands.gates.presenting import ERASED_CARD, card_in
from commands.handlers import as_it_is, decides_after
from commands.hosted.lifecycle import WorkKind, make_key
from commands.hosted.lifecycle import declare as declare_work
from commands.session import Session
from commands.skills.briefing import skills_of
from commands.transaction import Transaction
from domain.agents.audiences import belongs_to_all, of_people
from domain.agents.model import AGENT_DATA
from domain.agents.runs import UNFINISHED, Ending, RunState
from domain.automations.firings import (
    FIRING,
    MAX_UNFINISHED,
    TALLY,
    Fired,
    FiringClosed,
    FiringListed,
    FiringStarted,
    FiringState,
    Tally,
)
from domain.automations.model import AUTOMATION_REF, AUTOMATIONS, PROBLEM, ProblemMet, Rule
from domain.automations.operations import FIRE, Fire
from domain.errors import Conflict
from domain.events import Record, numbered
from domain.gates.model import GATE, Card, GateState
from domain.hosted.model import Hosted
from domain.hosted.prompts import without_credentials
from domain.hosted.transcript import Brief
from domain.people.model import Person
from domain.sealed import ERASED_TEXT
from store import log


class _Looked(NamedTuple):
    automation: str
    record: Record
    match: Match | None


async def load_firing(streams: Streams, stream_id: str) -> FiringState:
    firing = await streams.load(FIRING, stream_id)
    assert firing is not None
    return firing


async def _look(operator: Session, _: object, request: Fire) -> _Looked:
    rule = (await operator.snapshot.load(AUTOMATIONS))[request.automation]
    (record,) = await log.read_log(operator.stores.database, operator.org, request.position - 1, 1)
    sighting = await sight(operator, record)
    return _Looked(rule.id, record, await match(operator, rule, sighting) if sighting else None)


@decides_after(FIRE, _look, as_it_is)
async def fire(tx: Transaction, _: object, looked: _Looked) -> None:
    rule, found = (await tx.load(AUTOMATIONS))[looked.automation], looked.match
    owner = tx.access.as_person(tx.access.directory.people[rule.owner])
    tally = await tx.load(TALLY, rule.id)
    if found is None or not rule.awaits(looked.record) or tally.count >= rule.made.max_firings:
        return
    audiences = [of_people([rule.owner]), *(reading.audience for reading in found.readings)]
    task = await tx.open(rule.made.task, AUTOMATIONS, "")
    if task == ERASED_TEXT or not belongs_to_all(owner, audiences):
        return
    subject = tx.ref(AUTOMATION_REF, rule.id)
    if problem := found.problem or await _obstacle(tx, rule, tally, looked.record):
        await tx.use_key_again((await tx.acting_as(owner).use_key(AGENT_DATA)).id)
        met = ProblemMet(found.occasion, tx.seal(problem, PROBLEM, rule.id))
        await tx.append(PROBLEM, rule.id, subject, met)
        return

    agent, number = tx.access.directory.agents[rule.made.agent], tally.count + 1
    # In the agent's name, so that a card says who asks, and its human is told.
    tx = tx.acting_as(tx.access.as_person(Person(agent.id, agent.name, "member")))
    gate = new_gate_id(tx) if rule.made.needs_approval else None
    fired = Fired(
        rule.id,
        number,
        found.occasion,
        await make_key(tx, agent),
        found.readings,
        gate,
        found.projects,
    )
    firing = tx.start(FIRING, numbered(rule.id, number), subject, fired)
    assert firing is not None
    await tx.append(TALLY, rule.id, subject, FiringListed(number, True))
    brief = Brief(task, without_credentials(found.data))
    if gate is None:
        await _start(tx, rule, firing, brief)
    else:
        card, context = _card(rule, firing, brief, found.path), {"firing": firing.stream_id}
        await FIRINGS.open(tx, gate, card, tuple(audiences), context=context, basis=basis_of(agent))


async def _obstacle(tx: Transaction, rule: Rule, tally: Tally, record: Record) -> str | None:
    agent = tx.access.directory.agents[rule.made.agent]
    if agent.status != "active":
        return f"{agent.name} is {agent.status}"
    if record.position < agent.runs_since:
        return f"{agent.name} was suspended"
    if len(tally.unfinished) >= MAX_UNFINISHED:
        return f"{MAX_UNFINISHED} of its firings were still unfinished"
    if len((await tx.load(UNFINISHED, agent.id)).runs) >= MAX_UNFINISHED_RUNS:
        return f"{agent.name} had {MAX_UNFINISHED_RUNS:,} unfinished runs"
    return None


def _card(rule: Rule, firing: FiringState, brief: Brief, path: str) -> Card:
    return Card(
        title=f"Start a run for {firing.fired.occasion.event}",
        reasons=["You have this automation ask before each run. Nothing has been spent yet."],
        input={"task": brief.task, **brief.data},
        facts={
            "Budget": f"{rule.made.limits.budget:,} minor units",
            "Firing": f"{firing.name} of the automation {rule.id}",
            **({"Model": "None: it plays the automation's script"} if rule.made.script else {}),
        },
        path=path,
    )


async def _start(tx: Transaction, rule: Rule, firing: FiringState, brief: Brief) -> None:
    made, fired = rule.made, firing.fired
    owner = tx.access.as_person(tx.access.directory.people[rule.owner])
    projects = (each for each in fired.projects if owner.sees(tx.access.directory.projects[each]))
    skills, readings = await skills_of(tx, projects)
    instructions = "\n\n".join(filter(None, [brief.instructions, skills]))
    script = await tx.open(made.script, AUTOMATIONS, "") if made.script else ""
    hosted = await RUNS.begin(
        tx,
        tx.access.directory.agents[made.agent],
        made.caveats,
        replace(brief, instructions=instructions, script=script),
        made.limits,
        key=fired.key,
        readings=(*fired.readings, *readings),
        context={"automation": rule.id, "firing": firing.stream_id},
    )
    subject = tx.ref(AUTOMATION_REF, rule.id)
    await tx.append(FIRING, firing.stream_id, subject, FiringStarted(hosted.id))


async def _close(
    tx: Transaction, firing: FiringState, status: Ending, reason: str, cost: int = 0
) -> None:
    automation, number = firing.fired.automation, firing.fired.number
    subject = tx.ref(AUTOMATION_REF, automation)
    await tx.append(FIRING, firing.stream_id, subject, FiringClosed(status, reason))
    await tx.append(TALLY, automation, subject, FiringListed(number, False, cost))


async def stop_firings(tx: Transaction, rule: Rule, reason: str) -> None:
    """Ending a run or a gate is what closes its firing."""
    for number in sorted((await tx.load(TALLY, rule.id)).unfinished):
        firing = await load_firing(tx, numbered(rule.id, number))
        if firing.run:
            await end_run(tx, firing.run, "stopped", reason)
        elif firing.fired.gate:
            await close_gate(tx, firing.fired.gate, "withdrawn", reason)


async def _follow_gate(tx: Transaction, gate: GateState) -> None:
    firing = await load_firing(tx, gate.opened.context["firing"])
    match gate.status:
        case "approved":
            card = card_in(await tx.open(gate.opened.card, GATE, gate.id))
            if card is ERASED_CARD:
                raise Conflict("What this gate held has been erased")
            # The run is given what the card showed, and not the subject as it is by now.
            data = {name: value for name, value in card.input.items() if name != "task"}
            rule = (await tx.load(AUTOMATIONS))[firing.fired.automation]
            await _start(tx, rule, firing, Brief(card.input["task"], data))
            await close_gate(tx, gate.id, "done")
        case "rejected":
            who = tx.access.directory.name_of(gate.decided_by or "")
            await _close(tx, firing, "rejected", f"{who} rejected it")
        case "expired":
            await _close(tx, firing, "expired", "nobody approved it in time")
        case "withdrawn" | "failed":
            await _close(tx, firing, "stopped", gate.reason)


async def _follow_run(tx: Transaction, hosted: Hosted, run: RunState) -> None:
    assert run.status != "running"
    firing = await load_firing(tx, hosted.begun.context["firing"])
    await _close(tx, firing, run.status, run.reason, hosted.spent)


FIRINGS = declare_gate(GateKind(name="firing", on_change=_follow_gate))
RUNS = declare_work(WorkKind(name="firing", on_end=_follow_run))
