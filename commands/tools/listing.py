"""The catalogue of tools, as a person or a run sees it."""

from commands.handlers import answers
from commands.session import Session
from domain.operations import Page
from domain.tools.arguments import input_schema
from domain.tools.catalogue import TOOLS, Declared, find_tool
from domain.tools.operations import LIST_TOOLS, SHOW_TOOL, NameTool, ToolView


def _show(declared: Declared) -> ToolView:
    tool = declared.tool
    return ToolView(
        name=declared.name,
        mcp_name=declared.mcp_name,
        description=tool.help or declared.operation.help,
        capability=declared.operation.capability.name,
        mutates=declared.mutates,
        approval="always" if tool.gate else "sometimes" if declared.mutates else "never",
        input_schema=input_schema(declared.name),
    )


@answers(LIST_TOOLS)
async def list_tools(session: Session, _: object, __: object) -> Page[ToolView]:
    authority = session.access.authority
    return Page([_show(TOOLS[name]) for name in sorted(authority.tools if authority else TOOLS)])


@answers(SHOW_TOOL)
async def show_tool(session: Session, _: object, request: NameTool) -> ToolView:
    declared = find_tool(request.tool)
    if session.access.authority:
        session.access.authority.require_tool(declared.name)
    return _show(declared)
