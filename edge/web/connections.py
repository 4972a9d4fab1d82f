"""A project's connections with their calls, and its webhooks with their deliveries."""

from domain.connections import operations
from domain.projects.operations import SHOW_PROJECT
from domain.webhooks import operations as webhooks
from edge.web.forms import Actions, submit
from edge.web.settings import afresh
from edge.web.visit import Page, Visit, page

_CHANGES: Actions = {
    "add": operations.ADD_CONNECTION,
    "rotate": operations.REPLACE_SECRET,
    "remove": operations.REMOVE_CONNECTION,
}


@page("/projects/{project:str}/connections", "GET", "POST")
async def connections_page(visit: Visit) -> Page:
    project = await visit.query(SHOW_PROJECT, project=visit.path("project"))
    done, refusal = await submit(visit, _CHANGES, project=project.id)
    if done:
        return visit.redirect(f"/projects/{project.prefix}/connections")
    return visit.render(
        "connections/connections.html",
        refusal,
        project=project,
        connections=await visit.query(operations.LIST_CONNECTIONS, project=project.id),
        calls=await visit.query(
            operations.LIST_ACTIONS, project=project.id, **visit.asked("cursor")
        ),
    )


@page("/projects/{project:str}/actions/{number:str}")
async def action_page(visit: Visit) -> Page:
    project = await visit.query(SHOW_PROJECT, project=visit.path("project"))
    call = await visit.query(
        operations.SHOW_ACTION, project=project.id, number=visit.path("number")
    )
    return visit.render("connections/action.html", project=project, call=call)


@page("/projects/{project:str}/webhooks", "GET", "POST")
async def webhooks_page(visit: Visit) -> Page:
    project = await visit.query(SHOW_PROJECT, project=visit.path("project"))
    changes: Actions = {
        "add": webhooks.ADD_WEBHOOK,
        "remove": webhooks.REMOVE_WEBHOOK,
    }
    done, refusal = await submit(
        visit, changes, project=project.id, event=visit.form.get("events", "").split()
    )
    if done and not done.secret:
        return visit.redirect(f"/projects/{project.prefix}/webhooks")
    if done:
        visit = await afresh(visit)
    hooks = await visit.query(webhooks.LIST_WEBHOOKS, project=project.id)
    return visit.render(
        "connections/webhooks.html", refusal, project=project, hooks=hooks, added=done
    )


@page("/projects/{project:str}/webhooks/{webhook:str}", "GET", "POST")
async def deliveries_page(visit: Visit) -> Page:
    project = await visit.query(SHOW_PROJECT, project=visit.path("project"))
    place = {"project": project.id, "webhook": visit.path("webhook")}
    deliveries = await visit.query(webhooks.LIST_DELIVERIES, **place, **visit.asked("cursor"))
    done, refusal = await submit(visit, {"again": webhooks.REDELIVER}, **place)
    if done:
        return visit.redirect(f"/projects/{project.prefix}/webhooks/{place['webhook']}")
    return visit.render(
        "connections/deliveries.html", refusal, project=project, deliveries=deliveries
    )
