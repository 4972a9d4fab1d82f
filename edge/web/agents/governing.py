"""A person's agents, their tools and their runs."""

from itertools import groupby

from domain.agents import operations as agents
from domain.agents.operations import Agent
from domain.agents.run_operations import LIST_RUNS, STOP_RUN
from domain.errors import Refusal
from domain.tools.operations import LIST_TOOLS, ToolView
from edge.mcp.oauth import MCP_PATH
from edge.web.forms import Actions, submit
from edge.web.visit import Page, Visit, page

_ACTIONS: Actions = {
    "edit": agents.EDIT_AGENT,
    "suspend": agents.SUSPEND_AGENT,
    "resume": agents.RESUME_AGENT,
    "retire": agents.RETIRE_AGENT,
    "stop": STOP_RUN,
}


def _ticked(visit: Visit) -> list[str]:
    return [name.removeprefix("tool.") for name in visit.form if name.startswith("tool.")]


def _area_of(tool: ToolView) -> str:
    """Only the tools for skills have names without one."""
    area, dot, _ = tool.name.partition(".")
    return area if dot else "skills"


async def _tools_by_area(visit: Visit) -> dict[str, list[ToolView]]:
    tools = sorted((await visit.query(LIST_TOOLS)).items, key=_area_of)
    return {area: list(own) for area, own in groupby(tools, _area_of)}


@page("/agents")
async def list_page(visit: Visit) -> Page:
    asked = visit.asked("everyone", "cursor")
    listed = await visit.query(agents.LIST_AGENTS, **asked)
    return visit.render("agents/list.html", agents=listed, everyone=asked.get("everyone"))


@page("/agents/new", "GET", "POST")
async def new_page(visit: Visit) -> Page:
    refusal = None
    if visit.request.method == "POST":
        try:
            fields = visit.posted("name", "runtime")
            created = await visit.execute(agents.CREATE_AGENT, **fields, tool=_ticked(visit))
            return visit.redirect(f"/agents/{created.id}")
        except Refusal as error:
            refusal = error
    areas = await _tools_by_area(visit)
    return visit.render("agents/new.html", refusal, areas=areas, ticked=_ticked(visit))


@page("/agents/{agent:str}", "GET", "POST")
async def agent_page(visit: Visit) -> Page:
    agent: Agent = await visit.query(agents.SHOW_AGENT, agent=visit.path("agent"))
    done, refusal = await submit(visit, _ACTIONS, agent=agent.id, tool=_ticked(visit))
    if done:
        return visit.redirect(f"/agents/{agent.id}")
    return visit.render(
        "agents/view.html",
        refusal,
        agent=agent,
        areas=await _tools_by_area(visit),
        ticked=_ticked(visit) if visit.form.get("action") == "edit" else agent.tools,
        runs=await visit.query(LIST_RUNS, agent=agent.id, **visit.asked("cursor")),
        mcp_url=visit.session.base_url + MCP_PATH,
    )
