"""The catalogue of tools, as a person or a run sees it."""

from commands.handlers import answers
from commands.session import Session
from domain.operations import Page
from domain.tools.arguments import view_of
from domain.tools.catalogue import TOOLS, find_tool
from domain.tools.operations import LIST_TOOLS, SHOW_TOOL, NameTool, ToolView


@answers(LIST_TOOLS)
async def list_tools(session: Session, _: object, __: object) -> Page[ToolView]:
    authority = session.access.authority
    return Page([view_of(TOOLS[name]) for name in sorted(authority.tools if authority else TOOLS)])


@answers(SHOW_TOOL)
async def show_tool(session: Session, _: object, request: NameTool) -> ToolView:
    declared = find_tool(request.tool)
    if session.access.authority:
        session.access.authority.require_tool(declared.name)
    return view_of(declared)
