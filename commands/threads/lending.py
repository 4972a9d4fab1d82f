"""The tools that an agent holds only for as long as it has a thread."""

from commands.threads.finding import unended_threads_of
from commands.transaction import Transaction
from domain.agents.model import AGENT_REF, AGENTS, AgentEdited, AgentState
from domain.agents.operations import MANAGE_AGENTS
from domain.tools.catalogue import TOOLS

THREAD_TOOLS = tuple(sorted(name for name in TOOLS if name.startswith(("threads.", "workspace."))))


async def lend_tools(tx: Transaction, agent: AgentState) -> tuple[str, ...]:
    """With no such tool it could not take part. Where it has any, the person's choice stands."""
    if not set(agent.tools).isdisjoint(THREAD_TOOLS):
        return ()
    tx.access.require(MANAGE_AGENTS, tx.access.organisation)
    tools = tuple(sorted((*agent.tools, *THREAD_TOOLS)))
    edited = AgentEdited(agent.id, agent.name, tools, lent=THREAD_TOOLS)
    await tx.append(AGENTS, "", tx.ref(AGENT_REF, agent.id), edited)
    return THREAD_TOOLS


async def take_tools_back(tx: Transaction, identity: str) -> None:
    """Unless it has another thread."""
    agent = (await tx.load(AGENTS))[identity]
    if not agent.lent:
        return
    if all(thread.agent != agent.id for thread in await unended_threads_of(tx, agent.person)):
        own = tuple(name for name in agent.tools if name not in agent.lent)
        edited = AgentEdited(agent.id, agent.name, own)
        await tx.append(AGENTS, "", tx.ref(AGENT_REF, agent.id), edited)
