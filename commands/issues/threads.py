"""The one way to obtain an issue, and to add to it."""

from collections.abc import Collection

from commands.access import Streams
from commands.handlers import OWN_STREAMS
from commands.inbox.issues import announce_changes
from commands.session import Session
from commands.sla.tracking import track_changes
from commands.transaction import Transaction
from domain.access import Access
from domain.errors import Forbidden
from domain.issues.events import IssueEvent
from domain.issues.locating import MANAGE_ISSUES, IssueKey, key_of, no_such_issue, the_issue
from domain.issues.model import Author, IssueState, may_see
from domain.issues.thread import ISSUE, Thread
from projections.issues.queries import read_issues

OWN_STREAMS[the_issue] = lambda key: (ISSUE, key.stream_id)


async def open_thread(streams: Streams, access: Access, key: IssueKey) -> Thread:
    """Answers alike for a missing issue and for one that is confidential to others."""
    thread = await streams.load(ISSUE, key.stream_id)
    if thread is None or not may_see(access, thread.issue):
        raise no_such_issue(key.asked_as)
    return thread


async def read_thread(session: Session, key: IssueKey) -> Thread:
    return await open_thread(session.snapshot, session.access, key)


async def visible_issues(session: Session, stream_ids: Collection[str]) -> dict[str, IssueState]:
    """Many at once, by stream id, without those that the caller may not see."""
    if not stream_ids:
        return {}
    streams = [ISSUE.stream(identity) for identity in stream_ids]
    issues = await session.snapshot.read(read_issues, session.org, streams)
    return {issue.stream_id: issue for issue in issues if may_see(session.access, issue)}


async def record(tx: Transaction, issue: IssueState, *events: IssueEvent) -> Thread:
    subject = tx.ref("issue/issue", key_of(tx.access, issue))
    thread = await tx.append(ISSUE, issue.stream_id, subject, *events)
    assert thread is not None
    await announce_changes(tx, subject, issue, thread, events)
    return await track_changes(tx, issue, thread, events)


def require_own_or_maintainer(access: Access, issue: IssueState, author: Author) -> None:
    if not access.answers_for(author) and not access.may(MANAGE_ISSUES, issue):
        raise Forbidden("Only its author or a maintainer may delete this")
