"""Moving, sharing and deleting. Each keeps one rule: whoever sees a page sees the one above it.

A page that the caller cannot see never causes a refusal, which would betray it, and never goes
where its owner could not follow. It moves up to the nearest place that stays.
"""

from collections.abc import Sequence
from typing import NamedTuple

from commands.handlers import decides
from commands.knowledge.notices import announce_audience, announce_text
from commands.knowledge.presenting import ancestors_of, find_page, load_page, show_outcome
from commands.session import Session
from commands.transaction import Transaction
from domain.access import Access
from domain.errors import Conflict, Forbidden, Invalid, TooLarge
from domain.knowledge import model, operations, rights
from domain.knowledge.model import CHILDREN, PAGE, PAGE_REF, Card, Visibility
from domain.knowledge.rights import NamePage, PageKey
from domain.knowledge.views import DeletedPage
from domain.roles import Rank

MAX_DEPTH = 20
MAX_CHILDREN = 10_000


class Place(NamedTuple):
    project_id: str | None
    # The pages above it, from the top.
    above: Sequence[Card]

    @property
    def parent(self) -> str | None:
        return self.above[-1].id if self.above else None

    @property
    def widest(self) -> Visibility:
        if self.above:
            return self.above[-1].visibility
        return "project" if self.project_id else "private"

    def admit(self, access: Access, visibility: Visibility) -> None:
        if visibility == "private":
            return
        if self.project_id is None:
            raise Invalid("A page outside any project is private; put it in a project to share it")
        if self.widest == "private":
            raise Conflict("A shared page cannot be beneath a private one; share that one first")
        access.require_rank(Rank.WRITER, self, "share a page with this project")


async def find_place(tx: Transaction, project: str | None, parent: str | None) -> Place:
    if not parent:
        return Place(tx.access.find_project(project).id if project else None, [])
    card = (await find_page(tx, tx.access, parent)).card
    above = [*await ancestors_of(tx, card), card]
    if len(above) >= MAX_DEPTH:
        raise TooLarge(f"A page cannot be put beneath {MAX_DEPTH} others")
    if len(await tx.load(CHILDREN, card.id)) >= MAX_CHILDREN:
        raise TooLarge(f"A page may have at most {MAX_CHILDREN:,} pages directly beneath it")
    return Place(card.project_id, above)


async def _children(tx: Transaction, card: Card) -> list[Card]:
    pages = [await tx.load(PAGE, child) for child in sorted(await tx.load(CHILDREN, card.id))]
    return [page.card for page in pages if page]


async def _descendants(tx: Transaction, card: Card) -> list[Card]:
    """Each after its parent."""
    found = [card]
    for each in found:
        found += await _children(tx, each)
    return found[1:]


async def _change(tx: Transaction, card: Card, event: model.PageEvent) -> None:
    page = await tx.append(PAGE, card.id, tx.ref(PAGE_REF, card.id), event)
    if page:
        await announce_audience(tx, card, page.card)


async def _reparent(tx: Transaction, card: Card, parent: str | None) -> None:
    subject = tx.ref(PAGE_REF, card.id)
    if card.parent and card.parent != parent:
        await tx.append(CHILDREN, card.parent, subject, model.ChildRemoved(card.id))
    if parent and card.parent != parent:
        await tx.append(CHILDREN, parent, subject, model.ChildAdded(card.id))


async def _put(tx: Transaction, card: Card, project_id: str | None, parent: str | None) -> None:
    if (project_id, parent) != (card.project_id, card.parent):
        await _reparent(tx, card, parent)
        await _change(tx, card, model.PageMoved(project_id, parent))


async def _leave_hidden_behind(tx: Transaction, top: Card) -> list[Card]:
    """Returns the page and those beneath it that the caller sees."""
    seen = {top.id: top}
    for card in await _descendants(tx, top):
        if rights.may_see(tx.access, card):
            seen[card.id] = card
        elif card.parent in seen:
            await _put(tx, card, top.project_id, top.parent)
    return list(seen.values())


@decides(operations.MOVE_PAGE, present=show_outcome)
async def move(tx: Transaction, key: PageKey, request: operations.MovePage) -> str:
    card = (await load_page(tx, tx.access, key)).card
    rights.require_editing(tx.access, card)
    project = card.project_id if request.top else request.to_project
    place = await find_place(tx, project, request.parent)
    if any(above.id == card.id for above in place.above):
        raise Conflict("A page cannot go beneath itself")
    place.admit(tx.access, card.visibility)
    if place.project_id != card.project_id:
        going = await _leave_hidden_behind(tx, card)
        if not all(rights.may_remove(tx.access, each) for each in going):
            raise Forbidden("You need the maintainer role to take others' pages out of a project")
        for each in going[1:]:
            await _put(tx, each, place.project_id, each.parent)
    await _put(tx, card, place.project_id, place.parent)
    return card.id


@decides(operations.SET_VISIBILITY, present=show_outcome)
async def set_visibility(tx: Transaction, key: PageKey, request: operations.SetVisibility) -> str:
    card, me = (await load_page(tx, tx.access, key)).card, tx.access.person.id
    if card.owner != me:
        raise Forbidden("Only whoever created a page may change who sees it")
    rights.require_editing(tx.access, card)
    if request.visibility == card.visibility:
        return card.id
    if request.visibility == "project":
        # Nothing is shared by the way, so the pages beneath it stay private.
        Place(card.project_id, await ancestors_of(tx, card)).admit(tx.access, "project")
        changing = [card]
    else:
        changing = await _leave_hidden_behind(tx, card)
        if any(each.owner != me for each in changing):
            raise Conflict("Other people's pages are beneath this one; move them elsewhere first")
    for each in changing:
        if each.visibility != request.visibility:
            await _change(tx, each, model.VisibilitySet(request.visibility))
    return card.id


async def _show_deleted(session: Session, identity: str) -> DeletedPage:
    return DeletedPage(identity, session.ref(PAGE_REF, identity))


@decides(operations.DELETE_PAGE, present=_show_deleted)
async def delete(tx: Transaction, key: PageKey, _: NamePage) -> str:
    card = (await load_page(tx, tx.access, key)).card
    if not rights.may_remove(tx.access, card):
        raise Forbidden("Only whoever created a page, or a maintainer, may delete it")
    for child in await _children(tx, card):
        await _put(tx, child, card.project_id, card.parent)
    await _reparent(tx, card, None)
    await _change(tx, card, model.PageDeleted())
    await announce_text(tx, card, title="", body="")
    return card.id
