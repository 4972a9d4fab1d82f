"""The Automations workspace: a person's rules, their firings, and each run's result."""

from commands.hosted.lifecycle import require_provider
from domain.agents.operations import LIST_AGENTS
from domain.automations import operations as automations
from domain.errors import Forbidden, Refusal
from edge.web.forms import Actions, submit
from edge.web.visit import Page, Visit, page

_ACTIONS: Actions = {
    "pause": automations.PAUSE,
    "resume": automations.RESUME,
    "disable": automations.DISABLE,
    "approve": automations.APPROVE_FIRING,
    "reject": automations.REJECT_FIRING,
}


@page("/automations")
async def list_page(visit: Visit) -> Page:
    listed = await visit.query(automations.LIST_AUTOMATIONS, **visit.asked("cursor"))
    return visit.render("automations/list.html", automations=listed)


def _typed(visit: Visit) -> dict[str, object]:
    posted = visit.posted(*automations.CreateAutomation.__struct_fields__)
    fields: dict[str, object] = {name: text for name, text in posted.items() if text.strip()}
    return fields | {"caveat": posted.get("caveat", "").replace(",", " ").split()}


@page("/automations/new", "GET", "POST")
async def new_page(visit: Visit) -> Page:
    events, refusal, lack = (await visit.query(automations.LIST_EVENTS)).items, None, None
    try:
        require_provider(visit.session.stores.settings)
    except Refusal as error:
        lack = error
    if visit.request.method == "POST":
        types = {event.name: event.subject_type for event in events}
        fields = _typed(visit) | {"subject_type": types.get(visit.form.get("event", ""))}
        try:
            created = await visit.execute(automations.CREATE_AUTOMATION, **fields)
            return visit.redirect(f"/automations/{created.id}")
        except Refusal as error:
            refusal = error
    agents = (await visit.query(LIST_AGENTS, limit=1000)).items
    hosted = [each for each in agents if each.runtime == "hosted" and each.status != "retired"]
    return visit.render("automations/new.html", refusal, events=events, agents=hosted, lack=lack)


@page("/automations/{automation:str}", "GET", "POST")
async def automation_page(visit: Visit) -> Page:
    automation = await visit.query(automations.SHOW_AUTOMATION, automation=visit.path("automation"))
    done, refusal = await submit(visit, _ACTIONS, automation=automation.id)
    if done:
        return visit.redirect(f"/automations/{automation.id}")
    asked = visit.asked("cursor")
    firings = await visit.query(automations.LIST_FIRINGS, automation=automation.id, **asked)
    return visit.render("automations/view.html", refusal, automation=automation, firings=firings)


@page("/automations/{automation:str}/runs/{run:str}", "GET", "POST")
async def result_page(visit: Visit) -> Page:
    automation = await visit.query(automations.SHOW_AUTOMATION, automation=visit.path("automation"))
    named = {"automation": automation.id, "run": visit.path("run")}
    erased, refusal = await submit(visit, {"erase": automations.ERASE_RESULT}, **named)
    if erased:
        return visit.redirect(f"/automations/{automation.id}/runs/{erased.id}")
    try:
        result = await visit.query(automations.SHOW_RESULT, **named)
    except Forbidden as withheld:
        result, refusal = None, withheld
    return visit.render("automations/result.html", refusal, automation=automation, result=result)
