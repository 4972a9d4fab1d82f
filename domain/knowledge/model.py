"""A page: its place in a tree, and its revisions, which share the blocks that did not change."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from rpds import HashTrieMap, HashTrieSet

from domain.events import Event, Record, StreamKind
from domain.sealed import Sealed

PAGE_REF = "knowledge/page"
# The erasure scope of titles and blocks.
PAGE_TEXT = "knowledge-pages"

Visibility = Literal["private", "project"]
ChangeKind = Literal["created", "edited", "linked", "restored"]
# The ids of blocks that a merge kept side by side.
Clash = tuple[int, ...]


class Block(Struct, frozen=True):
    id: int
    kind: str
    author: str
    text: Sealed
    # The white space before it. It is kept apart, so that a new neighbour changes no block.
    gap: str


# A start and a stop among the blocks of the revision before.
Kept = tuple[int, int]


class PageCreated(Event, frozen=True, tag="knowledge.page.created"):
    project: str | None
    parent: str | None
    visibility: Visibility
    title: Sealed
    blocks: tuple[Block, ...]
    tail: str


class PageUpdated(Event, frozen=True, tag="knowledge.page.updated"):
    change_kind: ChangeKind
    title: Sealed
    blocks: tuple[Block | Kept, ...]
    tail: str
    conflicts: tuple[Clash, ...] = ()
    restored_from: int | None = None


class PageMoved(Event, frozen=True, tag="knowledge.page.moved"):
    project: str | None
    parent: str | None


class VisibilitySet(Event, frozen=True, tag="knowledge.page.visibility_set"):
    visibility: Visibility


class PageDeleted(Event, frozen=True, tag="knowledge.page.deleted"):
    pass


PageEvent = PageCreated | PageUpdated | PageMoved | VisibilitySet | PageDeleted


class Card(Struct, frozen=True):
    """All that a list shows of a page."""

    id: str
    project_id: str | None
    parent: str | None
    visibility: Visibility
    owner: str
    title: Sealed
    revision: int
    created_at: datetime
    updated_at: datetime
    updated_by: str
    # Of the event that made the revision.
    position: int


class Revision(Struct, frozen=True):
    number: int
    change_kind: ChangeKind
    author: str
    at: datetime
    title: Sealed
    blocks: tuple[Block, ...]
    # The white space after the last block.
    tail: str
    # Whether the project could ever read it. Sharing a page does not share its earlier drafts.
    was_shared: bool
    conflicts: tuple[Clash, ...] = ()
    restored_from: int | None = None


@dataclass(frozen=True)
class PageState:
    card: Card
    revisions: "HashTrieMap[int, Revision]"
    last_block_id: int

    @property
    def latest(self) -> Revision:
        return self.revisions[self.card.revision]


def evolve_card(card: Card | None, event: PageEvent, record: Record) -> Card | None:
    written = (record.at, record.actor, record.position)
    if isinstance(event, PageCreated):
        place = (record.stream_id, event.project, event.parent, event.visibility)
        return Card(*place, record.person, event.title, 1, record.at, *written)
    assert card is not None
    match event:
        case PageUpdated():
            return replace(
                card,
                title=event.title,
                revision=card.revision + 1,
                updated_at=record.at,
                updated_by=record.actor,
                position=record.position,
            )
        case PageMoved():
            return replace(card, project_id=event.project, parent=event.parent)
        case VisibilitySet():
            return replace(card, visibility=event.visibility)
    return None


def evolve(page: PageState | None, event: PageEvent, record: Record) -> PageState | None:
    card = evolve_card(page.card if page else None, event, record)
    if card is None:
        return None
    if isinstance(event, PageCreated):
        event = PageUpdated("created", event.title, event.blocks, event.tail)
    if isinstance(event, PageUpdated):
        return _revised(page, card, event)
    assert page is not None
    latest = replace(page.latest, was_shared=page.latest.was_shared or card.visibility == "project")
    return PageState(card, page.revisions.insert(latest.number, latest), page.last_block_id)


def _revised(page: PageState | None, card: Card, event: PageUpdated) -> PageState:
    before = page.latest.blocks if page else ()
    blocks: list[Block] = []
    for entry in event.blocks:
        blocks += [entry] if isinstance(entry, Block) else before[entry[0] : entry[1]]
    revision = Revision(
        number=card.revision,
        change_kind=event.change_kind,
        author=card.updated_by,
        at=card.updated_at,
        title=event.title,
        blocks=tuple(blocks),
        tail=event.tail,
        was_shared=card.visibility == "project",
        conflicts=event.conflicts,
        restored_from=event.restored_from,
    )
    revisions = page.revisions if page else HashTrieMap()
    last_id = max([page.last_block_id if page else 0, *(block.id for block in blocks)])
    return PageState(card, revisions.insert(revision.number, revision), last_id)


def abridged(before: tuple[Block, ...], after: list[Block]) -> tuple[Block | Kept, ...]:
    """What an event must hold to make one list of blocks from the other."""
    places = {block: index for index, block in enumerate(before)}
    entries: list[Block | Kept] = []
    for block in after:
        index, last = places.get(block), entries[-1] if entries else None
        if index is None:
            entries.append(block)
        elif isinstance(last, tuple) and last[1] == index:
            entries[-1] = (last[0], index + 1)
        else:
            entries.append((index, index + 1))
    return tuple(entries)


# A deleted page folds to nothing, exactly like one that never was.
PAGE = StreamKind[PageState | None]("page", PageEvent, None, evolve)


class ChildAdded(Event, frozen=True, tag="knowledge.child.added"):
    page: str


class ChildRemoved(Event, frozen=True, tag="knowledge.child.removed"):
    page: str


def _evolve_children(
    children: "HashTrieSet[str]", event: ChildAdded | ChildRemoved, _: Record
) -> "HashTrieSet[str]":
    is_added = isinstance(event, ChildAdded)
    return children.insert(event.page) if is_added else children.remove(event.page)


# One stream for each page that has had others beneath it, so that a command can walk down.
CHILDREN = StreamKind["HashTrieSet[str]"](
    "page-children", ChildAdded | ChildRemoved, HashTrieSet(), _evolve_children
)
