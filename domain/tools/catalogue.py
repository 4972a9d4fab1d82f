"""Every tool, by name."""

from typing import Any, NamedTuple

from domain.catalogue import OPERATIONS
from domain.errors import NotFound
from domain.operations import Command, Operation
from domain.roles import Capability
from domain.tools.declaration import Tool


class Declared(NamedTuple):
    name: str
    operation: Operation[Any, Any, Any]
    tool: Tool

    @property
    def mcp_name(self) -> str:
        """Common clients refuse dots."""
        return self.name.replace(".", "_")

    @property
    def mutates(self) -> bool:
        return isinstance(self.operation, Command)

    @property
    def capabilities(self) -> tuple[Capability, ...]:
        """All that a call of it carries."""
        return (self.operation.capability, *self.tool.also)


TOOLS = {
    each.tool_name: Declared(each.tool_name, each, each.tool)
    for each in OPERATIONS
    if each.tool and each.tool_name
}
_BY_MCP_NAME = {declared.mcp_name: declared for declared in TOOLS.values()}


def find_tool(name: str) -> Declared:
    """By either spelling."""
    declared = _BY_MCP_NAME.get(name.strip().lower().replace(".", "_"))
    if declared is None:
        raise NotFound(f"There is no tool {name[:80]}; `myelin tool list` has them all")
    return declared
