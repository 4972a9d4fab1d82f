"""What a run may do, beside being held to its human's live permissions."""

from dataclasses import dataclass
from typing import NamedTuple

from domain.agents.model import AgentState
from domain.agents.runs import RunState
from domain.errors import Forbidden
from domain.roles import Capability, Rank

# Listing and calling its tools and ending itself, which is all that a run's token does directly.
USE_TOOLS = Capability("tool.use", Rank.MEMBER)

RUN_CREDENTIALS = "run:"


class RunCredential(NamedTuple):
    """A bearer token leads only to the first part. The rest is added inside the process."""

    run: str
    tool: str = ""
    gate: str = ""

    def __str__(self) -> str:
        return RUN_CREDENTIALS + ":".join(self)

    @classmethod
    def parse(cls, credential: str) -> "RunCredential":
        return cls(*credential.removeprefix(RUN_CREDENTIALS).split(":"))


@dataclass(frozen=True)
class Authority:
    agent: AgentState
    run: RunState
    # The agent's, without those that the run's caveats rule out.
    tools: frozenset[str]
    capabilities: frozenset[str]
    # The tool that is being called, and the approved gate whose effect that is.
    calling: str = ""
    gate: str = ""

    def allows(self, capability: Capability) -> bool:
        return capability == USE_TOOLS or capability.name in self.capabilities

    def admit(self, tool: str | None, capability: Capability) -> None:
        """Only a tool call is gated and remembered, so nothing else reaches an operation."""
        if capability == USE_TOOLS:
            return
        if tool is None or tool != self.calling:
            raise Forbidden("An agent's run can only call its tools")
        self.require_tool(tool)

    def require_tool(self, tool: str) -> None:
        if tool not in self.agent.tools:
            raise Forbidden(f"{self.agent.name} has not been given the tool {tool}")
        if tool not in self.tools:
            raise Forbidden(f"This run's caveats rule out the tool {tool}")
