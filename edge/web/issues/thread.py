"""An issue's page, and all that can be done on it."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from litestar.datastructures import UploadFile
from litestar.handlers import HTTPRouteHandler

from domain.attachments import MAX_UPLOAD_BYTES
from domain.code.views import Download
from domain.errors import Invalid, NotFound, Refusal
from domain.issues import attachment_operations as attachments
from domain.issues import comment_operations as comments
from domain.issues.locating import MANAGE_ISSUES, UPDATE_ISSUES
from domain.issues.operations import (
    CLOSE_ISSUE,
    EDIT_ISSUE,
    READ_TIMELINE,
    REOPEN_ISSUE,
    UNWATCH_ISSUE,
    VIEW_ISSUE,
    WATCH_ISSUE,
)
from domain.issues.relation_operations import ADD_RELATION, REMOVE_RELATION
from domain.issues.relations import WORDING
from domain.operations import Command
from edge.requests import core_of
from edge.web.code.downloads import image_type, send_file
from edge.web.csrf import MAX_FORM_BYTES
from edge.web.issues.choices import choices_in, split_names
from edge.web.references import surroundings_of
from edge.web.visit import Page, Visit, page

# Of a longer timeline, the page shows this many of the latest until the rest are asked for.
ENTRIES_SHOWN = 200

_SINGLE = ("status", "type", "priority", "milestone", "due", "confidential")
_SEVERAL = ("add_labels", "remove_labels", "add_assignees", "remove_assignees")
_AFTER_REPLY: dict[str, Command[Any, Any, Any]] = {"close": CLOSE_ISSUE, "reopen": REOPEN_ISSUE}

Act = Callable[[Visit, str], Awaitable[str | None]]


@page("/issues/{key:str}")
async def issue_page(visit: Visit) -> Page:
    return await _render(visit)


async def _render(visit: Visit, refusal: Refusal | None = None) -> Page:
    issue = await visit.query(VIEW_ISSUE, key=visit.path("key"))
    # The first entry is the opening, which the heading tells of.
    entries = (await visit.every(READ_TIMELINE, key=issue.key))[1:]
    left_out = 0 if visit.asked("all") else max(0, len(entries) - ENTRIES_SHOWN)
    return visit.render(
        "issues/view.html",
        refusal,
        issue=issue,
        entries=entries[left_out:],
        left_out=left_out,
        choices=await choices_in(visit, [visit.session.access.find_project(issue.project)]),
        surroundings=await surroundings_of(visit, issue.ref),
        wording=WORDING,
        image_type=image_type,
        may_update=visit.may(UPDATE_ISSUES, issue.project),
        may_manage=visit.may(MANAGE_ISSUES, issue.project),
    )


def _action(path: str, max_bytes: int = MAX_FORM_BYTES) -> Callable[[Act], HTTPRouteHandler]:
    """It may give an ending for the address to return to. A refusal shows with what was typed."""

    def declare(act: Act) -> HTTPRouteHandler:
        async def build(visit: Visit) -> Page:
            key = visit.path("key")
            try:
                ending = await act(visit, key)
            except Refusal as refusal:
                return await _render(visit, refusal)
            after = replace(visit, session=await core_of(visit.request).refresh(visit.session))
            try:
                issue = await after.query(VIEW_ISSUE, key=key)
            except NotFound:
                # The change put a confidential issue out of its maker's sight.
                return visit.redirect("/issues")
            return visit.redirect(f"/issues/{issue.key}{ending or ''}")

        return page("/issues/{key:str}" + path, "POST", max_bytes=max_bytes)(build)

    return declare


@_action("/change")
async def change(visit: Visit, key: str) -> None:
    fields: dict[str, Any] = visit.posted(*_SINGLE)
    fields |= {name: split_names(text) for name, text in visit.posted(*_SEVERAL).items()}
    await visit.execute(EDIT_ISSUE, key=key, **fields)


@_action("/watch")
async def watch(visit: Visit, key: str) -> None:
    await visit.execute(UNWATCH_ISSUE if "stop" in visit.form else WATCH_ISSUE, key=key)


@_action("/comments")
async def reply(visit: Visit, key: str) -> str | None:
    """Comments, closes or reopens, or comments and then does one of those."""
    then = _AFTER_REPLY.get(visit.form.get("then", ""))
    fragment = None
    if visit.form.get("body", "").strip() or not then:
        comment = await visit.execute(comments.ADD_COMMENT, key=key, **visit.posted("body"))
        fragment = f"#comment-{comment.id}"
    if then:
        await visit.step("then").execute(then, key=key)
    return fragment


@_action("/comments/edit")
async def edit_comment(visit: Visit, key: str) -> str:
    edited = await visit.execute(comments.EDIT_COMMENT, key=key, **visit.posted("comment", "body"))
    return f"#comment-{edited.id}"


@_action("/comments/delete")
async def delete_comment(visit: Visit, key: str) -> None:
    await visit.execute(comments.DELETE_COMMENT, key=key, **visit.posted("comment"))


@_action("/relations")
async def add_relation(visit: Visit, key: str) -> None:
    target = visit.form.get("target", "").strip()
    await visit.execute(ADD_RELATION, key=key, target=target, **visit.posted("relation"))


@_action("/relations/remove")
async def remove_relation(visit: Visit, key: str) -> None:
    await visit.execute(REMOVE_RELATION, key=key, **visit.posted("id"))


@_action("/attach", MAX_UPLOAD_BYTES)
async def attach(visit: Visit, key: str) -> str:
    is_upload = visit.request.content_type[0] == "multipart/form-data"
    file = (await visit.request.form()).get("file") if is_upload else None
    if not isinstance(file, UploadFile):
        raise Invalid("Choose a file to attach")
    fields = {"name": file.filename, "content": await file.read()}
    attached = await visit.execute(attachments.ADD_ATTACHMENT, key=key, **fields)
    return f"?attached={attached.id}"


@_action("/detach")
async def detach(visit: Visit, key: str) -> None:
    await visit.execute(attachments.REMOVE_ATTACHMENT, key=key, **visit.posted("attachment"))


@page("/issues/{key:str}/attachments/{attachment:str}")
async def download(visit: Visit) -> Page:
    file = await visit.query(
        attachments.READ_ATTACHMENT, key=visit.path("key"), attachment=visit.path("attachment")
    )
    return send_file(Download(file.name, file.content))
