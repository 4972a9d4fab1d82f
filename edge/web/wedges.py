"""Wedges: installing one, what it was granted, its corrections and its schedules."""

from typing import Any

from domain.errors import Refusal
from domain.projects.operations import SHOW_PROJECT
from domain.schedules.operations import (
    ADD_SCHEDULE,
    LIST_SCHEDULES,
    READ_SCHEDULES,
    REMOVE_SCHEDULE,
)
from domain.tasks.operations import CREATE_TASK
from domain.wedges import operations
from edge.web.forms import Actions, submit, submit_with_json
from edge.web.visit import Page, Visit, page

_CHANGES: Actions = {
    "start": CREATE_TASK,
    "schedule": ADD_SCHEDULE,
    "remove": REMOVE_SCHEDULE,
    "forget": operations.REMOVE_CORRECTION,
    "uninstall": operations.UNINSTALL_WEDGE,
}
_BLANKS: dict[str, object] = {
    "integer": 0,
    "number": 0,
    "boolean": False,
    "array": [],
    "object": {},
}


@page("/wedges")
async def wedges_page(visit: Visit) -> Page:
    return visit.render("wedges/list.html", wedges=await visit.query(operations.LIST_WEDGES))


@page("/wedges/install", "GET", "POST")
async def install_page(visit: Visit) -> Page:
    installed, refusal = await submit(visit, {"install": operations.INSTALL_WEDGE})
    if installed:
        return visit.redirect(f"/projects/{installed.project}/wedges/{installed.name}")
    asked, offer, access = visit.asked("repo", "path"), None, visit.session.access
    if "repo" in asked:
        try:
            offer = await visit.query(operations.PREVIEW_WEDGE, **asked)
        except Refusal as refused:
            refusal = refused
    repos = sorted(
        repo.name for repo in access.directory.repos if access.may(operations.MANAGE_WEDGES, repo)
    )
    return visit.render("wedges/install.html", refusal, repos=repos, asked=asked, offer=offer)


def _blank_input(schema: dict[str, Any]) -> dict[str, object]:
    """The required fields, for a person to fill in."""
    fields = {name: schema.get("properties", {}).get(name) for name in schema.get("required", ())}
    return {
        name: _BLANKS.get(str(field.get("type")), "") if isinstance(field, dict) else ""
        for name, field in fields.items()
    }


@page("/projects/{project:str}/wedges/{wedge:str}", "GET", "POST")
async def wedge_page(visit: Visit) -> Page:
    project = await visit.query(SHOW_PROJECT, project=visit.path("project"))
    place = {"project": project.id, "wedge": visit.path("wedge")}
    done, refusal = await submit_with_json(visit, _CHANGES, "input", **place)
    if done and visit.form["action"] == "start":
        return visit.redirect(f"/projects/{project.prefix}/tasks/{done.number}")
    if done and visit.form["action"] == "uninstall":
        return visit.redirect("/wedges")
    wedge = await visit.query(operations.SHOW_WEDGE, **place)
    if done:
        return visit.redirect(f"/projects/{project.prefix}/wedges/{wedge.name}")
    is_writer, corrections, schedules = visit.may(READ_SCHEDULES, project.id), [], []
    if is_writer:
        corrections = (await visit.query(operations.LIST_CORRECTIONS, **place)).items
        schedules = (await visit.query(LIST_SCHEDULES, project=project.id)).items
    return visit.render(
        "wedges/wedge.html",
        refusal,
        project=project,
        wedge=wedge,
        is_writer=is_writer,
        blanks={name: _blank_input(kind.input) for name, kind in wedge.task_types.items()},
        corrections=corrections,
        schedules=[each for each in schedules if each.wedge == wedge.name],
    )
