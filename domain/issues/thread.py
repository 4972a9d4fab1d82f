"""An issue with all that hangs on it. Each has a stream of its own, numbered in its project.

The collections share structure, so an event costs the same however long the thread is. Text that
was edited away or deleted is in none of them.
"""

from datetime import datetime

import msgspec
from msgspec.structs import replace
from rpds import HashTrieMap, List

from domain.blobs import Blob
from domain.events import Record, StreamKind
from domain.issues import events
from domain.issues.events import ClockEvent, IssueEvent, IssueUpdated, RelationKind
from domain.issues.model import Author, IssueState, evolve_issue, who_and_when
from domain.sealed import Sealed


class CommentState(msgspec.Struct, frozen=True):
    id: str
    author: Author
    created_at: datetime
    body: Sealed
    edited_at: datetime | None = None


class RelationState(msgspec.Struct, frozen=True):
    id: str
    kind: RelationKind
    other: str
    created_at: datetime


class AttachmentState(msgspec.Struct, frozen=True):
    id: str
    author: Author
    created_at: datetime
    name: Sealed
    size: int
    blob: Blob
    secret: Sealed


class Moment(msgspec.Struct, frozen=True):
    """An entry of the timeline."""

    kind: str
    author: Author
    at: datetime
    # A change, a relation, a clock's event, or the id of a comment or attachment.
    about: IssueUpdated | RelationState | ClockEvent | str | None = None


class Thread(msgspec.Struct, frozen=True):
    issue: IssueState
    # Newest first.
    moments: "List[Moment]"
    comments: "HashTrieMap[str, CommentState]" = HashTrieMap()
    relations: "HashTrieMap[str, RelationState]" = HashTrieMap()
    attachments: "HashTrieMap[str, AttachmentState]" = HashTrieMap()
    # False for whoever chose to stop, so that taking part does not start it again.
    watching: "HashTrieMap[str, bool]" = HashTrieMap()

    @property
    def watchers(self) -> set[str]:
        """Some may have lost sight of the issue since: ask `may_see` before telling them of it."""
        unless_stopped = {person for person in self.issue.insiders if person not in self.watching}
        return unless_stopped | {person for person, is_on in self.watching.items() if is_on}

    def history(self) -> list[Moment]:
        """Oldest first."""
        as_recorded = list(self.moments)[::-1]
        return sorted(as_recorded, key=lambda moment: moment.at)


def evolve(thread: Thread | None, event: IssueEvent, record: Record) -> Thread:
    issue = evolve_issue(thread.issue if thread else None, event, record)
    author, at = who_and_when(event, record)
    if thread is None:
        return Thread(issue, List([Moment("created", author, at)]))

    def noting(kind: str, about: IssueUpdated | RelationState | str, **changes: object) -> Thread:
        moments = thread.moments.push_front(Moment(kind, author, at, about))
        return replace(thread, issue=issue, moments=moments, **changes)

    comments, relations, attachments = thread.comments, thread.relations, thread.attachments
    match event:
        case events.IssueUpdated():
            return noting(event.change_kind, replace(event, text=None))
        case events.CommentCreated():
            comments = comments.insert(event.id, CommentState(event.id, author, at, event.body))
            watching = thread.watching
            if isinstance(author, str) and author not in watching and not record.delegator:
                watching = watching.insert(author, True)
            return noting("comment", event.id, comments=comments, watching=watching)
        case events.CommentEdited():
            edited = replace(comments[event.id], body=event.body, edited_at=at)
            return replace(thread, issue=issue, comments=comments.insert(event.id, edited))
        case events.CommentDeleted():
            return noting("comment_deleted", event.id, comments=comments.remove(event.id))
        case events.WatchSet():
            return replace(thread, watching=thread.watching.insert(event.person, event.watching))
        case events.RelationAdded():
            added = RelationState(event.id, event.kind, event.other, at)
            return noting("relation_added", added, relations=relations.insert(event.id, added))
        case events.RelationRemoved():
            gone = relations[event.id]
            return noting("relation_removed", gone, relations=relations.remove(event.id))
        case events.AttachmentAdded():
            file = AttachmentState(
                event.id, author, at, event.name, event.size, event.blob, event.secret
            )
            attachments = attachments.insert(event.id, file)
            return noting("attachment_added", event.id, attachments=attachments)
        case events.AttachmentRemoved():
            return noting("attachment_removed", event.id, attachments=attachments.remove(event.id))
        case ClockEvent() if _is_news(event):
            moments = thread.moments.push_front(Moment("sla", author, event.at, event))
            return replace(thread, issue=issue, moments=moments)
        case ClockEvent():
            return replace(thread, issue=issue)
    raise AssertionError("an issue is created once")


def _is_news(event: ClockEvent) -> bool:
    """A clock without a target is hidden, but losing its target is told."""
    change = event.change if isinstance(event, events.ClockChanged) else None
    return change != "adjusted" if event.clock.target else change == "retargeted"


ISSUE = StreamKind[Thread | None]("issue", IssueEvent, None, evolve)
