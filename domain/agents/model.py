"""Agents. Each is a principal of its own, which acts for one person."""

from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from domain.errors import Conflict
from domain.events import Event, Record, StreamKind
from domain.register import Register

AGENT_REF = "agent/agent"
# The erasure scope of what is kept about a person's agents' calls.
AGENT_DATA = "agent-data"

Runtime = Literal["external", "hosted"]
AgentStatus = Literal["active", "suspended", "retired"]


class AgentState(Struct, frozen=True):
    id: str
    name: str
    person: str
    runtime: Runtime
    tools: tuple[str, ...]
    created_at: datetime
    status: AgentStatus = "active"
    # A position in the log. No run that began before it has any authority.
    runs_since: int = 0
    # Those of its tools that it holds only until its last thread ends.
    lent: tuple[str, ...] = ()

    @property
    def handle(self) -> str:
        """Names need not be unique."""
        return self.id


class AgentCreated(Event, frozen=True, tag="agent.agent.created"):
    id: str
    name: str
    runtime: Runtime
    tools: tuple[str, ...]


class AgentEdited(Event, frozen=True, tag="agent.agent.updated"):
    id: str
    name: str
    tools: tuple[str, ...]
    lent: tuple[str, ...] = ()


class StatusSet(Event, frozen=True, tag="agent.agent.status_set"):
    id: str
    status: AgentStatus


AgentEvent = AgentCreated | AgentEdited | StatusSet


def evolve(agents: Register[AgentState], event: AgentEvent, record: Record) -> Register[AgentState]:
    match event:
        case AgentCreated(identity, name, runtime, tools):
            agent = AgentState(identity, name, record.actor, runtime, tools, record.at)
        case AgentEdited():
            agent = replace(agents[event.id], name=event.name, tools=event.tools, lent=event.lent)
        case StatusSet():
            agent = replace(agents[event.id], status=event.status, runs_since=record.position)
    return agents.put(agent)


AGENTS = StreamKind[Register[AgentState]](
    "agents", AgentEvent, Register(), evolve, guards_access=True
)


def set_status(agent: AgentState, status: AgentStatus) -> list[AgentEvent]:
    if agent.status == status:
        return []
    require_unretired(agent)
    return [StatusSet(agent.id, status)]


def require_unretired(agent: AgentState) -> None:
    if agent.status == "retired":
        raise Conflict(f"{agent.name} is retired, for good")
