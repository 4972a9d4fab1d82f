"""Starting a task, for a person, a project key or a schedule."""

import asyncio
from typing import Any, NamedTuple

import msgspec

from commands.cases import find_case, told_of
from commands.connections.calling import set_policy
from commands.handlers import decides_after
from commands.hosted.lifecycle import require_provider
from commands.session import Session
from commands.skills.briefing import skills_of
from commands.tasks.journal import SANDBOXED_TASKS, TASKS, record
from commands.tasks.reading import present_task
from commands.transaction import Transaction
from commands.wedges.corrections import corrections_for_a_task
from commands.wedges.finding import find_wedge, load_definition, wedge_ref
from domain.agents.audiences import of_project
from domain.agents.model import AGENT_DATA, AgentState
from domain.agents.runs import UNFINISHED, Caveats, Reading
from domain.connections.envelopes import Policy
from domain.errors import Conflict, Invalid, Outdated, RateLimited, TooLarge
from domain.events import numbered
from domain.hosted.transcript import Brief
from domain.projects.model import Project
from domain.records.operations import READ_RECORDS
from domain.roles import Rank
from domain.tasks.model import TASK, TaskCreated, TaskState
from domain.tasks.operations import CREATE_TASK, MAX_INPUT_BYTES, CreateTask
from domain.wedges.briefing import instructions_for
from domain.wedges.definition import Definition
from domain.wedges.model import WedgeState
from domain.wedges.schemas import mismatch

MAX_UNFINISHED_TASKS = 500


class Checked(NamedTuple):
    """An input that meets the schema of that version of its wedge."""

    wedge: WedgeState
    type: str
    input: dict[str, Any]
    case: int | None


async def check_task(session: Session, project: Project, request: CreateTask) -> Checked:
    wedge = await find_wedge(session.snapshot, session.access, project, request.wedge)
    definition = await load_definition(session.snapshot, wedge.version_id)
    types, name = definition.tasks, request.type.strip().lower()
    if name not in types:
        raise Invalid(f"type: {wedge.name} has no {name[:60]}; it has {', '.join(types)}")
    if len(msgspec.json.encode(request.input)) > MAX_INPUT_BYTES:
        raise TooLarge(f"input may have at most {MAX_INPUT_BYTES >> 10} KiB")
    if fault := await asyncio.to_thread(mismatch, request.input, types[name].input):
        raise Invalid(f"input{fault.removeprefix('$')}")
    if not definition.script:
        require_provider(session.stores.settings)
    return Checked(wedge, name, request.input, request.case)


async def ready_agent(tx: Transaction, project: Project, wedge: WedgeState) -> AgentState:
    """Refuses, in Myelin's own words and before anything is appended, a task that cannot start."""
    if wedge != await find_wedge(tx, tx.access, project, wedge.name):
        raise Outdated("The wedge keeps being installed; try again")
    directory, definition = tx.access.directory, await load_definition(tx, wedge.version_id)
    agent, installer = directory.agents[wedge.installed.agent], directory.people[wedge.by]
    if not installer.active or tx.access.as_person(installer).rank(project.id) < Rank.MAINTAINER:
        raise Conflict(
            f"{installer.name} is no longer a maintainer; one must install {wedge.name} again"
        )
    if agent.status == "suspended":
        raise Conflict(f"The agent of {wedge.name} is suspended")
    if agent.status == "retired" or agent.tools != definition.tools:
        raise Conflict(f"The agent of {wedge.name} was retired or changed; install the wedge again")
    if tx.access.person.bars_agents:
        raise Conflict(
            f"{tx.access.person.name} has erased their agent data, so no agent can work for them"
        )
    if len((await tx.load(UNFINISHED, agent.id)).runs) >= MAX_UNFINISHED_TASKS:
        raise RateLimited(f"{wedge.name} has {MAX_UNFINISHED_TASKS} unfinished tasks", 60)
    return agent


async def _brief(
    tx: Transaction, project: Project, definition: Definition, checked: Checked
) -> Brief:
    data: dict[str, Any] = {"input": checked.input}
    if checked.case:
        case = await find_case(tx, project, checked.case)
        if case.opened.wedge != definition.name:
            raise Invalid(f"case: {checked.case} is a case of {case.opened.wedge}")
        data["case"] = await told_of(tx, case)
    skills, _ = await skills_of(tx, [project.id])
    corrections = await corrections_for_a_task(tx, checked.wedge.id)
    instructions = instructions_for(definition, project.prefix, skills, corrections)
    kind = definition.tasks[checked.type]
    return Brief(kind.instructions, data, instructions, kind.output, definition.script)


async def start_task(
    tx: Transaction,
    project: Project,
    agent: AgentState,
    checked: Checked,
    schedule: str | None = None,
) -> TaskState:
    wedge, definition = checked.wedge, await load_definition(tx, checked.wedge.version_id)
    brief = await _brief(tx, project, definition, checked)
    number = await tx.next_number(TASK, project.id)
    identity, subject = numbered(project.id, number), wedge_ref(tx.access, project.id, wedge.name)
    # Beneath the key of whoever asks, since the input is their text.
    key = await tx.use_key_beneath(AGENT_DATA)
    hosted = await (SANDBOXED_TASKS if definition.has_sandbox else TASKS).begin(
        tx,
        agent,
        Caveats(project=project.id),
        brief,
        definition.limits,
        key=key.id,
        readings=[Reading(of_project(project.id), subject)],
        context={"task": identity, "wedge": wedge.version_id},
    )
    await set_policy(
        tx, hosted.id, Policy(project.id, definition.connections, definition.envelopes, wedge.id)
    )
    tx.presume_empty(TASK, identity)
    created = TaskCreated(
        project=project.id,
        number=number,
        wedge=wedge.name,
        version=wedge.installed.version,
        type=checked.type,
        run=hosted.id,
        input=tx.seal(msgspec.json.encode(checked.input).decode(), TASK, identity),
        case=checked.case,
        schedule=schedule,
    )
    return await record(tx, identity, created)


@decides_after(CREATE_TASK, check_task, present_task)
async def create(tx: Transaction, project: Project, checked: Checked) -> str:
    if checked.case:
        tx.access.require(READ_RECORDS, project)
    agent = await ready_agent(tx, project, checked.wedge)
    return (await start_task(tx, project, agent, checked)).id
