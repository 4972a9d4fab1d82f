"""Creating and governing agents."""

from datetime import datetime
from typing import Annotated, NamedTuple, Protocol

from msgspec import Meta, Struct

from domain.access import Access, the_organisation
from domain.agents.model import AGENT_REF, AgentState, AgentStatus, Runtime
from domain.errors import Forbidden, Invalid, NotFound
from domain.inputs import Cursor, Input, Limit, Locator, about, rule
from domain.operations import Command, Page, Query, Route
from domain.roles import Capability, Rank

READ_AGENTS = Capability("agent.read", Rank.MEMBER)
MANAGE_AGENTS = Capability("agent.manage", Rank.MEMBER)

AgentLocator = Annotated[Locator, about("The agent's id, ref or name")]
# It goes into commits, where angle brackets end a name.
AgentName = Annotated[
    str,
    rule(
        "must be one line of 1 to 60 characters, without < or >",
        r"^(?=\s*\S)[^<>\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]*$(?!\n)",
        60,
    ),
    about("What people see it as"),
]
ToolNames = Annotated[tuple[Annotated[str, Meta(max_length=4000)], ...], Meta(max_length=200)]


class Agent(Struct):
    id: str
    ref: str
    web_url: str
    name: str
    # The person whose permissions it borrows.
    acts_for: str
    runtime: Runtime
    status: AgentStatus
    tools: tuple[str, ...]
    # Those of them that it holds only until its last thread ends.
    lent_tools: tuple[str, ...]
    created_at: datetime


class CreateAgent(Input, frozen=True):
    name: AgentName
    tool: Annotated[ToolNames, about("A tool that it may call; may be repeated")] = ()
    runtime: Annotated[Runtime, about("Whether an MCP client runs it, or Myelin")] = "external"


class NameAgent(Input, frozen=True):
    agent: AgentLocator


class EditAgent(NameAgent, frozen=True):
    name: AgentName | None = None
    tool: Annotated[ToolNames, about("All its tools, in place of the present ones")] | None = None
    add_tool: Annotated[ToolNames, about("Give it this tool")] = ()
    remove_tool: Annotated[ToolNames, about("Take this tool away")] = ()


class ListAgents(Input, frozen=True):
    everyone: Annotated[bool, about("Everyone's, if you are an owner")] = False
    limit: Limit = 100
    cursor: Cursor | None = None


class NamesAgent(Protocol):
    @property
    def agent(self) -> str: ...


class FoundAgent(NamedTuple):
    agent: AgentState
    project_id: None = None


def oversees(access: Access, agent: AgentState) -> bool:
    return agent.person == access.person.id or access.rank(None) >= Rank.OWNER


def find_agent(access: Access, locator: str) -> AgentState:
    """A name is looked for among the caller's own that are not retired."""
    name, agents = access.organisation.unref(AGENT_REF, locator.strip()), access.directory.agents
    if (agent := agents.find(name)) and oversees(access, agent):
        return agent
    own = (each for each in agents if each.person == access.person.id and each.status != "retired")
    named = [each for each in own if each.name.casefold() == name.casefold()]
    if len(named) > 1:
        raise Invalid(f"Several of your agents are called {name}; give its id")
    if not named:
        raise NotFound(f"Agent {locator} was not found")
    return named[0]


def the_agent(access: Access, request: NamesAgent) -> FoundAgent:
    """An owner may look at anyone's agent, and stop it."""
    return FoundAgent(find_agent(access, request.agent))


def the_own_agent(access: Access, request: NamesAgent) -> FoundAgent:
    agent = find_agent(access, request.agent)
    if agent.person != access.person.id:
        human = access.directory.name_of(agent.person)
        raise Forbidden(f"{agent.name} acts for {human}, and only they can do this")
    return FoundAgent(agent)


CREATE_AGENT = Command(
    name="agents.create",
    help="Create an agent that acts for you, with the tools that you choose",
    input=CreateAgent,
    output=Agent,
    capability=MANAGE_AGENTS,
    resource=the_organisation,
    routes=(Route("POST", "/agents", 201),),
    cli="agent create",
    positionals=("name",),
)

LIST_AGENTS = Query(
    name="agents.list",
    help="List your agents",
    input=ListAgents,
    output=Page[Agent],
    capability=READ_AGENTS,
    resource=the_organisation,
    routes=(Route("GET", "/agents"),),
    cli="agent list",
)

SHOW_AGENT = Query(
    name="agents.show",
    help="Show an agent and its tools",
    input=NameAgent,
    output=Agent,
    capability=READ_AGENTS,
    resource=the_agent,
    routes=(Route("GET", "/agents/{agent}"),),
    cli="agent show",
    positionals=("agent",),
)

EDIT_AGENT = Command(
    name="agents.edit",
    help="Change an agent's tools or name. Its runs follow at their next call",
    input=EditAgent,
    output=Agent,
    capability=MANAGE_AGENTS,
    resource=the_own_agent,
    routes=(Route("PATCH", "/agents/{agent}"),),
    cli="agent edit",
    positionals=("agent",),
)


def _change_status(verb: str, description: str) -> Command[NameAgent, FoundAgent, Agent]:
    return Command(
        name=f"agents.{verb}",
        help=description,
        input=NameAgent,
        output=Agent,
        capability=MANAGE_AGENTS,
        resource=the_own_agent if verb == "resume" else the_agent,
        routes=(Route("POST", "/agents/{agent}/" + verb),),
        cli=f"agent {verb}",
        positionals=("agent",),
    )


SUSPEND_AGENT = _change_status("suspend", "Stop an agent, with all its runs and open gates")
RESUME_AGENT = _change_status("resume", "Let a suspended agent begin new runs")
RETIRE_AGENT = _change_status("retire", "Stop an agent for good")
