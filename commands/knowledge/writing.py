"""The commands that write a page's text. Each parses and merges before its turn in the writer."""

import asyncio
from dataclasses import dataclass, field
from itertools import count

from msgspec.structs import replace

from commands.handlers import decides_after
from commands.knowledge.arranging import find_place
from commands.knowledge.notices import announce_text
from commands.knowledge.presenting import (
    load_page,
    open_revision,
    open_text,
    revision_of,
    show_outcome,
)
from commands.references.registry import find
from commands.session import Session
from commands.transaction import Transaction
from domain.errors import Conflict, Outdated
from domain.inbox.events import INBOX
from domain.knowledge import model, operations
from domain.knowledge.blocks import Content, check_size, split, with_link
from domain.knowledge.merging import inherit, merge
from domain.knowledge.model import CHILDREN, PAGE, PAGE_REF, Block, ChangeKind, Clash, PageState
from domain.knowledge.rights import PageKey, require_editing
from domain.knowledge.templates import TEMPLATES
from domain.references.model import CITATIONS
from domain.sealed import Sealed


@dataclass(frozen=True)
class NewPage:
    request: operations.CreatePage
    content: Content


@dataclass(frozen=True)
class Draft:
    change_kind: ChangeKind
    # The revision that it is to follow.
    onto: int
    title: str
    # None for a title that is new.
    sealed_title: Sealed | None
    content: Content
    # Each stays for as long as all of its blocks do.
    old_conflicts: tuple[Clash, ...]
    # By the places of their pieces.
    new_conflicts: list[list[int]] = field(default_factory=list)
    restored_from: int | None = None


def _sealed(tx: Transaction, page: str, content: Content, last_id: int) -> list[Block]:
    """Only what the caller wrote is sealed under the caller's key."""
    ids, author = count(last_id + 1), tx.access.actor
    blocks: dict[int, Block] = {}
    for piece in content.pieces:
        if piece.stored is None:
            text = tx.seal(piece.text, PAGE, page)
            block = Block(next(ids), piece.kind, author, text, piece.gap)
        else:
            identity = next(ids) if piece.stored.id in blocks else piece.stored.id
            block = replace(piece.stored, id=identity, gap=piece.gap)
        blocks[block.id] = block
    return list(blocks.values())


async def _prepare_page(_: Session, __: object, request: operations.CreatePage) -> NewPage:
    body = TEMPLATES[request.template] if request.template else request.body or ""
    return NewPage(request, await asyncio.to_thread(split, body))


@decides_after(operations.CREATE_PAGE, _prepare_page, show_outcome)
async def create(tx: Transaction, _: object, new: NewPage) -> str:
    request, identity = new.request, tx.new_id()
    place = await find_place(tx, request.project, request.parent)
    visibility = request.visibility or place.widest
    place.admit(tx.access, visibility)
    created = model.PageCreated(
        project=place.project_id,
        parent=place.parent,
        visibility=visibility,
        title=tx.seal(request.title, PAGE, identity),
        blocks=tuple(_sealed(tx, identity, new.content, 0)),
        tail=new.content.tail,
    )
    page = tx.start(PAGE, identity, tx.ref(PAGE_REF, identity), created)
    assert page is not None
    if place.parent:
        subject = tx.ref(PAGE_REF, identity)
        await tx.append(CHILDREN, place.parent, subject, model.ChildAdded(identity))
    for kind in (CITATIONS, INBOX):
        tx.presume_empty(kind, identity)
    await announce_text(tx, page.card, request.title, new.content.markdown)
    return identity


async def _editable(session: Session, key: PageKey) -> PageState:
    page = await load_page(session.snapshot, session.access, key)
    require_editing(session.access, page.card)
    return page


def _require_own_text(session: Session, page: PageState) -> None:
    """Adding a link or renaming the page does not show that the caller has its latest text."""
    for number in range(page.card.revision, 0, -1):
        revision = page.revisions[number]
        if revision.author != session.access.actor:
            raise Conflict(
                f"{session.access.directory.name_of(revision.author)} wrote revision {number}. "
                "So that it is not lost, give the base revision that your text started from"
            )
        is_rewritten = number == 1 or revision.blocks != page.revisions[number - 1].blocks
        if is_rewritten and revision.change_kind != "linked":
            return


async def _prepare_edit(session: Session, key: PageKey, request: operations.EditPage) -> Draft:
    page = await _editable(session, key)
    card, latest = page.card, page.latest
    base = revision_of(session.access, page, request.base_revision)
    content = await open_revision(session, card, latest)
    conflicts: list[list[int]] = []
    if request.body is not None and request.body != content.markdown:
        if request.base_revision is None:
            _require_own_text(session, page)
        started_from = content if base is latest else await open_revision(session, card, base)
        typed = await asyncio.to_thread(split, request.body)
        ours = await asyncio.to_thread(inherit, started_from, typed)
        if base is latest:
            content = ours
        else:
            content, conflicts = await asyncio.to_thread(merge, started_from, content, ours)

    title = await open_text(session, card, latest.title)
    is_renamed = request.title not in (None, title, await open_text(session, card, base.title))
    settled = base.conflicts if request.resolve else ()
    return Draft(
        change_kind="edited",
        onto=latest.number,
        title=request.title if request.title and is_renamed else title,
        sealed_title=None if is_renamed else latest.title,
        content=content,
        old_conflicts=tuple(clash for clash in latest.conflicts if clash not in settled),
        new_conflicts=conflicts,
    )


async def _prepare_link(session: Session, key: PageKey, request: operations.LinkWork) -> Draft:
    page = await _editable(session, key)
    target, described = await find(session, request.target)
    card, latest, ref = page.card, page.latest, session.ref(target.kind, described.name)
    content = with_link(await open_revision(session, card, latest), request.note or "", ref)
    title = await open_text(session, card, latest.title)
    return Draft("linked", latest.number, title, latest.title, content, latest.conflicts)


async def _prepare_restore(
    session: Session, key: PageKey, request: operations.RestorePage
) -> Draft:
    page = await _editable(session, key)
    old = revision_of(session.access, page, request.revision)
    return Draft(
        change_kind="restored",
        onto=page.card.revision,
        title=await open_text(session, page.card, old.title),
        sealed_title=old.title,
        content=await open_revision(session, page.card, old),
        old_conflicts=old.conflicts,
        restored_from=old.number,
    )


def _one_per_page(key: PageKey) -> str:
    return key.id


@decides_after(operations.EDIT_PAGE, _prepare_edit, show_outcome, _one_per_page)
@decides_after(operations.LINK_WORK, _prepare_link, show_outcome, _one_per_page)
@decides_after(operations.RESTORE_PAGE, _prepare_restore, show_outcome, _one_per_page)
async def revise(tx: Transaction, key: PageKey, draft: Draft) -> str:
    page = await load_page(tx, tx.access, key)
    require_editing(tx.access, page.card)
    latest, markdown = page.latest, draft.content.markdown
    if latest.number != draft.onto:
        raise Outdated("The page keeps changing; try again")
    check_size(markdown)

    title = draft.sealed_title or tx.seal(draft.title, PAGE, key.id)
    blocks = _sealed(tx, key.id, draft.content, page.last_block_id)
    ids = {block.id for block in blocks}
    conflicts = (
        *(clash for clash in draft.old_conflicts if ids.issuperset(clash)),
        *(tuple(blocks[place].id for place in places) for places in draft.new_conflicts),
    )
    before = (latest.title, latest.blocks, latest.tail, latest.conflicts)
    if (title, tuple(blocks), draft.content.tail, conflicts) != before:
        updated = model.PageUpdated(
            change_kind=draft.change_kind,
            title=title,
            blocks=model.abridged(latest.blocks, blocks),
            tail=draft.content.tail,
            conflicts=conflicts,
            restored_from=draft.restored_from,
        )
        await tx.append(PAGE, key.id, tx.ref(PAGE_REF, key.id), updated)
        await announce_text(tx, page.card, draft.title, markdown)
    return key.id
