"""What one person has under way on a pull request. Nobody else ever sees it."""

from msgspec import Struct
from msgspec.structs import replace
from rpds import HashTrieMap

from domain.events import Event, Record, StreamKind
from domain.pulls.events import Remark
from domain.pulls.model import PULL, CommentState
from domain.pulls.summary import Summary

MAX_PENDING = 1000


class CommentDrafted(Event, frozen=True, tag="git.desk.comment_drafted"):
    # Sealed for the pull request's stream, so that submitting moves it there as it is.
    remark: Remark


class DraftsDropped(Event, frozen=True, tag="git.desk.drafts_dropped"):
    ids: list[str]


class DraftsPublished(Event, frozen=True, tag="git.desk.drafts_published"):
    pass


class FileMarked(Event, frozen=True, tag="git.desk.file_marked"):
    path: str
    # The file's content and mode as they were seen; None takes the mark away.
    content: str | None


DeskEvent = CommentDrafted | DraftsDropped | DraftsPublished | FileMarked


class Desk(Struct, frozen=True):
    drafts: dict[str, CommentState]
    viewed: "HashTrieMap[str, str]"

    @property
    def pending(self) -> dict[str, CommentState]:
        return {identity: draft for identity, draft in self.drafts.items() if not draft.deleted}


def evolve(desk: Desk, event: DeskEvent, record: Record) -> Desk:
    match event:
        case CommentDrafted(remark):
            comment = CommentState(remark, record.actor, record.at, record.position)
            return Desk(desk.drafts | {remark.id: comment}, desk.viewed)
        case DraftsDropped(ids):
            dropped = {identity: replace(desk.drafts[identity], deleted=True) for identity in ids}
            return Desk(desk.drafts | dropped, desk.viewed)
        case DraftsPublished():
            dropped = {identity: draft for identity, draft in desk.drafts.items() if draft.deleted}
            return Desk(dropped, desk.viewed)
        case FileMarked(path, content):
            viewed = desk.viewed.insert(path, content) if content else desk.viewed.discard(path)
            return Desk(desk.drafts, viewed)


DESK = StreamKind("desk", DeskEvent, Desk({}, HashTrieMap()), evolve)


def pull_stream_of(stream: str) -> str:
    """A draft is sealed to its pull request, so that publishing it needs no key."""
    kind, _, identity = stream.partition("/")
    return PULL.stream(identity.rpartition("/")[0]) if kind == DESK.name else stream


def desk_id(pull: Summary, person: str) -> str:
    return f"{pull.stream_id}/{person}"
