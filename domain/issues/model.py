"""An issue's own fields, which are all that a list needs, and who may see it."""

from datetime import date, datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from domain.access import Access
from domain.events import Record, numbered
from domain.issues.events import (
    AttachmentAdded,
    AttachmentRemoved,
    ClockEvent,
    CommentCreated,
    CommentDeleted,
    CommentEdited,
    IssueCreated,
    IssueEvent,
    IssueUpdated,
    OpenOrClosed,
    Priority,
)
from domain.issues.vocabulary import CLOSING, Category
from domain.roles import Rank
from domain.sealed import Sealed
from domain.sla.clock import Clock

# A person's id or, for an imported author who has no account, their name.
Author = str | Sealed


class IssueState(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    project_id: str
    number: int
    title: Sealed
    body: Sealed
    author: Author
    created_at: datetime
    updated_at: datetime
    type: str
    status: str
    category: Category = "todo"
    priority: Priority = "none"
    confidential: bool = False
    labels: tuple[str, ...] = ()
    assignees: tuple[str, ...] = ()
    milestone: str | None = None
    due: date | None = None
    closed_at: datetime | None = None
    comment_count: int = 0
    # Counts changes of the title and body, so that an editor can tell that it has fallen behind.
    revision: int = 1
    clocks: tuple[Clock, ...] = ()
    # Where its author is an agent.
    delegator: str | None = None

    @property
    def reporter(self) -> Author:
        return self.delegator or self.author

    @property
    def stream_id(self) -> str:
        return numbered(self.project_id, self.number)

    @property
    def state(self) -> OpenOrClosed:
        return state_in(self.category)

    @property
    def insiders(self) -> set[str]:
        """Who sees it while it is confidential, beside the project's maintainers."""
        return {person for person in (self.reporter, *self.assignees) if isinstance(person, str)}


def state_in(category: Category) -> OpenOrClosed:
    return "closed" if category in CLOSING else "open"


def sees_every_issue(access: Access, project_id: str) -> bool:
    return access.rank(project_id) >= Rank.MAINTAINER


def may_see(access: Access, issue: IssueState) -> bool:
    """For someone other than the caller, pass `access.as_person(person)`."""
    if not (access.person.active and access.sees(issue)):
        return False
    if not issue.confidential:
        return True
    return sees_every_issue(access, issue.project_id) or access.person.id in issue.insiders


def who_and_when(event: IssueEvent, record: Record) -> tuple[Author, datetime]:
    return (event.imported.by, event.imported.at) if event.imported else (record.actor, record.at)


def evolve_issue(issue: IssueState | None, event: IssueEvent, record: Record) -> IssueState:
    author, at = who_and_when(event, record)
    if isinstance(event, IssueCreated):
        return _created(event, author, at, record.delegator)
    assert issue is not None
    # An import may bring its history in any order.
    latest = max(issue.updated_at, at)
    match event:
        case IssueUpdated():
            return replace(issue, updated_at=latest, **_changed_fields(issue, event, at))
        case CommentCreated():
            return replace(issue, updated_at=latest, comment_count=issue.comment_count + 1)
        case CommentDeleted():
            return replace(issue, updated_at=latest, comment_count=issue.comment_count - 1)
        case CommentEdited() | AttachmentAdded() | AttachmentRemoved():
            return replace(issue, updated_at=latest)
        case ClockEvent():
            clocks = {clock.metric: clock for clock in (*issue.clocks, event.clock)}
            return replace(issue, clocks=tuple(clocks.values()))
    return issue


def _created(
    event: IssueCreated, author: Author, at: datetime, delegator: str | None
) -> IssueState:
    return IssueState(
        id=event.id,
        project_id=event.project,
        number=event.number,
        title=event.title,
        body=event.body,
        author=author,
        created_at=at,
        updated_at=max(at, (event.imported and event.imported.updated_at) or at),
        type=event.type,
        status=event.status,
        category=event.category,
        priority=event.priority,
        confidential=event.confidential,
        labels=event.labels,
        assignees=event.assignees,
        milestone=event.milestone,
        due=event.due,
        closed_at=at if event.category in CLOSING else None,
        delegator=delegator,
    )


def _changed_fields(issue: IssueState, event: IssueUpdated, at: datetime) -> dict[str, Any]:
    match event.change_kind:
        case "title" | "body":
            return {event.change_kind: event.text, "revision": issue.revision + 1}
        case "state":
            closed_at = (issue.closed_at or at) if event.category in CLOSING else None
            return {"status": event.status, "category": event.category, "closed_at": closed_at}
        case "ownership":
            return {"assignees": _amended(issue.assignees, event)}
        case "labels":
            return {"labels": _amended(issue.labels, event)}
        case "confidentiality":
            return {"confidential": event.confidential}
        case "type" | "priority" | "milestone" | "due":
            return {event.change_kind: getattr(event, event.change_kind)}


def _amended(members: tuple[str, ...], event: IssueUpdated) -> tuple[str, ...]:
    return (*(member for member in members if member not in event.removed), *event.added)
