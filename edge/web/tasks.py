"""A project's tasks, cases, records and keys."""

from typing import get_args

from litestar import Response

from domain.cases import operations as cases
from domain.errors import NotFound
from domain.gates.operations import SHOW_GATE
from domain.projects.operations import SHOW_PROJECT
from domain.records import operations as records
from domain.tasks import key_operations as keys
from domain.tasks import operations
from domain.tasks.model import TaskEnding
from domain.wedges.operations import LIST_WEDGES
from edge.downloads import saved_as
from edge.web.forms import Actions, submit, submit_with_json
from edge.web.visit import Page, Visit, page

_STATUSES = ("running", "waiting", *get_args(TaskEnding))


@page("/projects/{project:str}/tasks")
async def tasks_page(visit: Visit) -> Page:
    project = await visit.query(SHOW_PROJECT, project=visit.path("project"))
    asked = visit.asked("wedge", "status")
    tasks = await visit.query(
        operations.LIST_TASKS, project=project.id, **asked, **visit.asked("cursor")
    )
    wedges = await visit.query(LIST_WEDGES, project=project.id)
    return visit.render(
        "wedges/tasks.html",
        project=project,
        tasks=tasks,
        wedges=wedges.items,
        asked=asked,
        statuses=_STATUSES,
    )


@page("/projects/{project:str}/tasks/{number:str}", "GET", "POST")
async def task_page(visit: Visit) -> Page:
    project = await visit.query(SHOW_PROJECT, project=visit.path("project"))
    place = {"project": project.id, "number": visit.path("number")}
    changes: Actions = {"cancel": operations.CANCEL_TASK, "erase": operations.ERASE_TASK}
    done, refusal = await submit(visit, changes, **place)
    if done:
        return visit.redirect(f"/projects/{project.prefix}/tasks/{done.number}")
    task = await visit.query(operations.SHOW_TASK, **place)
    history = await visit.query(operations.TASK_HISTORY, **place)
    events = history.items
    while history.has_more:
        history = await visit.query(operations.TASK_HISTORY, **place, after=len(events))
        events += history.items
    try:
        gate = await visit.query(SHOW_GATE, gate=task.gate) if task.gate else None
    except NotFound:
        gate = None
    is_writer = visit.may(operations.RUN_TASKS, project.id)
    return visit.render(
        "wedges/task.html",
        refusal,
        project=project,
        task=task,
        events=events,
        gate=gate,
        is_writer=is_writer,
    )


@page("/projects/{project:str}/tasks/{number:str}/artifacts/{artifact:str}")
async def artifact_download(visit: Visit) -> Page:
    place = {name: visit.path(name) for name in ("project", "number", "artifact")}
    file = await visit.query(operations.READ_ARTIFACT, **place)
    return Response(
        file.content, media_type="application/octet-stream", headers=saved_as(file.name)
    )


@page("/projects/{project:str}/cases", "GET", "POST")
async def cases_page(visit: Visit) -> Page:
    project = await visit.query(SHOW_PROJECT, project=visit.path("project"))
    asked = visit.asked("wedge", "stage")
    done, refusal = await submit(visit, {"open": cases.OPEN_CASE}, project=project.id)
    if done:
        return visit.redirect(f"/projects/{project.prefix}/cases/{done.number}")
    wedges = (await visit.query(LIST_WEDGES, project=project.id)).items
    return visit.render(
        "wedges/cases.html",
        refusal,
        project=project,
        cases=await visit.query(
            cases.LIST_CASES, project=project.id, **asked, **visit.asked("cursor")
        ),
        wedges=[wedge for wedge in wedges if wedge.stages],
        asked=asked,
        is_writer=visit.may(records.WRITE_RECORDS, project.id),
    )


@page("/projects/{project:str}/cases/{number:str}", "GET", "POST")
async def case_page(visit: Visit) -> Page:
    project = await visit.query(SHOW_PROJECT, project=visit.path("project"))
    case = await visit.query(cases.SHOW_CASE, project=project.id, number=visit.path("number"))
    done, refusal = await submit(
        visit, {"move": cases.MOVE_CASE}, project=project.id, number=case.number
    )
    if done:
        return visit.redirect(f"/projects/{project.prefix}/cases/{case.number}")
    wedges = (await visit.query(LIST_WEDGES, project=project.id)).items
    return visit.render(
        "wedges/case.html",
        refusal,
        project=project,
        case=case,
        stages=next((wedge.stages for wedge in wedges if wedge.name == case.wedge), ()),
        tasks=await visit.query(operations.LIST_TASKS, project=project.id, case=case.number),
        is_writer=visit.may(records.WRITE_RECORDS, project.id),
    )


@page("/projects/{project:str}/records", "GET", "POST")
async def records_page(visit: Visit) -> Page:
    project = await visit.query(SHOW_PROJECT, project=visit.path("project"))
    changes: Actions = {"upsert": records.UPSERT_RECORD, "delete": records.DELETE_RECORD}
    done, refusal = await submit_with_json(visit, changes, "data", project=project.id)
    if done:
        return visit.redirect(f"/projects/{project.prefix}/records?collection={done.collection}")
    collections = (await visit.query(records.LIST_COLLECTIONS, project=project.id)).items
    asked = {"collection": collections[0].name if collections else "records"} | visit.asked(
        "collection", "where"
    )
    where = [asked["where"]] if "where" in asked else []
    found = await visit.query(
        records.QUERY_RECORDS,
        project=project.id,
        collection=asked["collection"],
        where=where,
        **visit.asked("cursor"),
    )
    return visit.render(
        "wedges/records.html",
        refusal,
        project=project,
        collections=collections,
        records=found,
        asked=asked,
        is_writer=visit.may(records.WRITE_RECORDS, project.id),
    )


@page("/projects/{project:str}/keys", "GET", "POST")
async def keys_page(visit: Visit) -> Page:
    project = await visit.query(SHOW_PROJECT, project=visit.path("project"))
    changes: Actions = {"create": keys.CREATE_KEY, "revoke": keys.REVOKE_KEY}
    done, refusal = await submit(visit, changes, project=project.id)
    if done and not done.token:
        return visit.redirect(f"/projects/{project.prefix}/keys")
    listed = (await visit.query(keys.LIST_KEYS, project=project.id)).items
    if done and done.id not in (key.id for key in listed):
        listed.insert(0, done)
    return visit.render("wedges/keys.html", refusal, project=project, keys=listed, made=done)
