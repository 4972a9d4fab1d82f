"""Creating, changing and stopping agents."""

from collections.abc import Iterable

from commands.agents.lifecycle import stop_everything
from commands.handlers import answers, decides
from commands.privacy.erasing import on_erasure
from commands.session import Session
from commands.threads.ending import end_threads_with
from commands.transaction import Transaction
from domain.agents import model, operations
from domain.agents.model import AGENT_DATA, AGENT_REF, AGENTS, AgentEvent, AgentState, AgentStatus
from domain.agents.operations import Agent, CreateAgent, EditAgent, FoundAgent, ListAgents
from domain.errors import Conflict, Invalid, NotFound, TooLarge
from domain.operations import Page, page_by_name
from domain.people.model import PEOPLE, AgentsBarred, Person
from domain.roles import Rank
from domain.tools.catalogue import find_tool

# Retired ones count, since the directory keeps them to name the authors of what they wrote.
MAX_FOR_A_PERSON = 10_000


async def _show(session: Session, agent: AgentState) -> Agent:
    return Agent(
        id=agent.id,
        ref=session.ref(AGENT_REF, agent.id),
        web_url=session.web_url(f"/agents/{agent.id}"),
        name=agent.name,
        acts_for=session.access.directory.name_of(agent.person),
        runtime=agent.runtime,
        status=agent.status,
        tools=agent.tools,
        lent_tools=agent.lent,
        created_at=agent.created_at,
    )


def _tools_in(asked: Iterable[str]) -> set[str]:
    """Each item may hold several, parted by commas or spaces."""
    try:
        return {find_tool(name).name for item in asked for name in item.replace(",", " ").split()}
    except NotFound as unknown:
        raise Invalid(str(unknown)) from None


async def _change(tx: Transaction, identity: str, *events: AgentEvent) -> AgentState:
    return (await tx.append(AGENTS, "", tx.ref(AGENT_REF, identity), *events))[identity]


@decides(operations.CREATE_AGENT, present=_show)
async def create(tx: Transaction, _: object, request: CreateAgent) -> AgentState:
    if tx.access.person.bars_agents:
        raise Conflict("You have erased your agent data, so no agent can work for you again")
    if (
        sum(agent.person == tx.access.person.id for agent in await tx.load(AGENTS))
        >= MAX_FOR_A_PERSON
    ):
        raise TooLarge(
            f"You may make at most {MAX_FOR_A_PERSON:,} agents, retired ones included; "
            "edit one that you have"
        )
    identity, tools = tx.new_id(), tuple(sorted(_tools_in(request.tool)))
    created = model.AgentCreated(identity, request.name.strip(), request.runtime, tools)
    return await _change(tx, identity, created)


@decides(operations.EDIT_AGENT, present=_show)
async def edit(tx: Transaction, found: FoundAgent, request: EditAgent) -> AgentState:
    agent = found.agent
    model.require_unretired(agent)
    kept = set(agent.tools) if request.tool is None else _tools_in(request.tool)
    tools = tuple(sorted((kept | _tools_in(request.add_tool)) - _tools_in(request.remove_tool)))
    name = (request.name or agent.name).strip()
    # Adding one by name makes it the agent's own.
    lent = tuple(sorted(set(agent.lent).intersection(tools) - _tools_in(request.add_tool)))
    if (name, tools, lent) == (agent.name, agent.tools, agent.lent):
        return agent
    return await _change(tx, agent.id, model.AgentEdited(agent.id, name, tools, lent))


async def set_status(tx: Transaction, agent: AgentState, status: AgentStatus) -> AgentState:
    changed = await _change(tx, agent.id, *model.set_status(agent, status))
    if status != "active":
        await stop_everything(tx, agent, f"the agent was {status}")
    if status == "retired":
        await end_threads_with(tx, agent)
    return changed


@decides(operations.SUSPEND_AGENT, present=_show)
async def suspend(tx: Transaction, found: FoundAgent, _: object) -> AgentState:
    return await set_status(tx, found.agent, "suspended")


@decides(operations.RESUME_AGENT, present=_show)
async def resume(tx: Transaction, found: FoundAgent, _: object) -> AgentState:
    return await set_status(tx, found.agent, "active")


@decides(operations.RETIRE_AGENT, present=_show)
async def retire(tx: Transaction, found: FoundAgent, _: object) -> AgentState:
    return await set_status(tx, found.agent, "retired")


@on_erasure(AGENT_DATA)
async def retire_all(tx: Transaction, person: Person) -> None:
    await tx.append(PEOPLE, "", tx.ref("identity/user", person.name), AgentsBarred(person.id))
    for agent in await tx.load(AGENTS):
        if agent.person == person.id:
            await set_status(tx, agent, "retired")


@answers(operations.SHOW_AGENT)
async def show(session: Session, found: FoundAgent, _: object) -> Agent:
    return await _show(session, found.agent)


@answers(operations.LIST_AGENTS)
async def list_agents(session: Session, _: object, request: ListAgents) -> Page[Agent]:
    access = session.access
    if request.everyone:
        access.require_rank(Rank.OWNER, access.organisation, "list everyone's agents")
    agents, cursor = page_by_name(
        (one for one in access.directory.agents if request.everyone or access.answers_for(one.id)),
        lambda agent: f"{agent.status == 'retired':d} {agent.name.lower()} {agent.id}",
        request.cursor,
        request.limit,
    )
    return Page([await _show(session, agent) for agent in agents], cursor)
