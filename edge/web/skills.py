"""A person's skills, their queue, what awaits review, and each skill's provenance."""

from typing import Any

from markupsafe import Markup

from domain.operations import Query
from domain.skills import operations
from edge.web.forms import Actions, submit
from edge.web.templating import with_query
from edge.web.visit import Page, Visit, page

_VIEWS: dict[str, Query[Any, Any, Any]] = {
    "skills": operations.LIST_SKILLS,
    "queue": operations.LIST_QUEUE,
    "pending": operations.LIST_REVIEWS,
    "archived": operations.LIST_SKILLS,
}


@page("/skills", "GET", "POST")
async def skills_page(visit: Visit) -> Page:
    actions: Actions = {
        "promote": operations.PROMOTE,
        "dismiss": operations.DISMISS,
        "unshare": operations.UNSHARE,
    }
    view = visit.asked("view").get("view", "skills")
    done, refusal = await submit(visit, actions)
    if isinstance(done, operations.Skill):
        return visit.redirect(f"/skills/{done.id}")
    if done:
        return visit.redirect(with_query("/skills", view=view))
    if view in _VIEWS:
        archived = {"archived": True} if view == "archived" else {}
        listed = await visit.query(_VIEWS[view], **archived, **visit.asked("cursor"))
    else:
        view, listed = "shared", await visit.query(operations.LIST_SHARED)
    return visit.render("skills/list.html", refusal, view=view, listed=listed)


@page("/skills/new", "GET", "POST")
async def observe_page(visit: Visit) -> Page:
    if visit.form.get("action") == "draft":
        return visit.render("skills/observe.html")
    recorded, refusal = await submit(visit, {"observe": operations.OBSERVE})
    if recorded is None:
        return visit.render("skills/observe.html", refusal)
    if review := visit.posted("review"):
        await visit.step("dismiss").execute(operations.DISMISS, **review)
    return visit.redirect(
        f"/skills/{recorded.skill.id}" if recorded.skill else "/skills?view=queue"
    )


@page("/skills/{skill:str}", "GET", "POST")
async def skill_page(visit: Visit) -> Page:
    skill = await visit.query(operations.SHOW_SKILL, skill=visit.path("skill"))
    actions: Actions = {
        "feedback": operations.GIVE_FEEDBACK,
        "use": operations.MARK_USED,
        "archive": operations.ARCHIVE,
        "restore": operations.RESTORE,
        "share": operations.SHARE,
    }
    done, refusal = await submit(visit, actions, skill=skill.id)
    if done:
        is_gate = visit.form["action"] == "share"
        return visit.redirect(
            f"/gates/{done.id.removeprefix('gate:')}" if is_gate else f"/skills/{skill.id}"
        )
    drawing = await visit.query(operations.DRAW_SKILL, skill=skill.id)
    picture = Markup(drawing.svg)  # Its texts were escaped as it was drawn.
    return visit.render("skills/skill.html", refusal, skill=skill, picture=picture, dot=drawing.dot)
