"""The forms that write and move a page. Whatever is refused comes back with all that was typed."""

from typing import Any

from domain.errors import Forbidden, NotFound, Refusal
from domain.knowledge import operations
from domain.knowledge.templates import TEMPLATES
from domain.knowledge.views import Document, TreeEntry
from domain.roles import Rank
from edge.web.knowledge.reading import render
from edge.web.templating import with_query
from edge.web.visit import Page, Visit, page

_LOST = "You can no longer change that page, or it was deleted. Your text can become a new page."


def _saved(visit: Visit, saved: Document) -> Page:
    """The address tells the browser which of its drafts it may now forget."""
    return visit.redirect(with_query(f"/pages/{saved.id}", saved=visit.form.get("draft")))


def _from_template(name: str, typed: str) -> str:
    """A template replaces another, but is added beneath anything that someone wrote."""
    template = next((text for each, text in TEMPLATES.items() if each == name), "")
    is_untouched = not typed.strip() or typed in TEMPLATES.values()
    return template if is_untouched else f"{typed.rstrip()}\n\n{template}"


@page("/pages/new", "GET", "POST")
async def new_page(visit: Visit) -> Page:
    given, refusal = visit.form or visit.asked("project", "parent", "template", "title"), None
    if "template" in given:
        given = given | {"body": _from_template(given["template"], given.get("body", ""))}
    elif visit.request.method == "POST":
        place = {
            name: given[name] for name in ("project", "parent", "visibility") if given.get(name)
        }
        try:
            text = visit.posted("title", "body")
            return _saved(visit, await visit.execute(operations.CREATE_PAGE, **text, **place))
        except Refusal as error:
            refusal = error
    return await _new_form(visit, given, refusal)


async def _new_form(visit: Visit, given: dict[str, str], refusal: Refusal | None) -> Page:
    access, parent = visit.session.access, None
    if given.get("parent"):
        try:
            parent = await visit.query(operations.READ_PAGE, page=given["parent"])
        except NotFound as error:
            refusal = error
    projects = sorted(access.visible_projects(), key=lambda project: project.name.lower())
    writable = [each.prefix for each in projects if access.rank(each.id) >= Rank.WRITER]
    return visit.render(
        "knowledge/new.html",
        refusal,
        given=given,
        parent=parent,
        chosen=given.get("project", writable[0] if writable else "").upper(),
        templates=TEMPLATES,
    )


async def _editable(visit: Visit) -> Document:
    shown = await visit.query(operations.READ_PAGE, page=visit.path("page"))
    if not shown.may_edit:
        raise Forbidden("You may read this page, but not change it")
    return shown


@page("/pages/{page:str}/edit", "GET", "POST")
async def edit_page(visit: Visit) -> Page:
    refusal = None
    try:
        shown = await _editable(visit)
    except (NotFound, Forbidden) as error:
        if visit.request.method != "POST":
            raise
        given = visit.posted("title", "body", "draft") | {"project": ""}
        return await _new_form(visit, given, type(error)(_LOST))
    if visit.request.method == "POST":
        fields = visit.posted("title", "body", "base_revision")
        # A text area has one kind of line break, which must not make every block its editor's.
        if "body" in fields and shown.body.count("\r\n") * 2 > shown.body.count("\n"):
            fields["body"] = fields["body"].replace("\n", "\r\n")
        try:
            return _saved(visit, await visit.execute(operations.EDIT_PAGE, page=shown.id, **fields))
        except Refusal as error:
            refusal = error
    return visit.render("knowledge/edit.html", refusal, page=shown)


@page("/pages/{page:str}/move", "GET", "POST")
async def move_page(visit: Visit) -> Page:
    shown, refusal = await _editable(visit), None
    if visit.request.method == "POST":
        kind, _, name = visit.form.get("to", "").partition(":")
        place: dict[str, Any] = {"top": True}
        if name:
            place = {"parent" if kind == "page" else "to_project": name}
        try:
            await visit.execute(operations.MOVE_PAGE, page=shown.id, **place)
            return visit.redirect(f"/pages/{shown.id}")
        except Refusal as error:
            refusal = error
    return await render(visit, "move", shown, refusal, places=await _places_for(visit, shown))


async def _places_for(visit: Visit, moving: Document) -> list[TreeEntry]:
    pages = await visit.every(operations.READ_TREE)
    going = {moving.id}
    for each in pages:
        if each.parent in going:
            going.add(each.id)
    fitting = (each for each in pages if each.visibility in ("project", moving.visibility))
    return [each for each in fitting if each.id not in going]
