"""The topics `issues`, `issues:PREFIX` and `issues:KEY`."""

from commands.issues.threads import read_thread
from commands.live.topics import Shown, Topic, declare, own_projects
from commands.session import Session
from domain.access import Directory
from domain.events import Record
from domain.issues.events import RelationAdded, RelationRemoved
from domain.issues.locating import READ_ISSUES, key_of, locate_issue
from domain.issues.model import may_see
from domain.issues.thread import ISSUE, RelationState, Thread


def _keys_of(_: Directory, record: Record) -> tuple[str, str]:
    issue = record.stream_id
    return issue, issue.partition("/")[0]


async def _follow(session: Session, name: str) -> list[str]:
    access = session.access
    if not name:
        return own_projects(access)
    if name.isalnum():
        return [access.find_project(name).id]
    return [(await read_thread(session, locate_issue(access, name))).issue.stream_id]


async def _visible(session: Session, identity: str) -> Thread | None:
    thread = await session.snapshot.load(ISSUE, identity)
    return thread if thread and may_see(session.access, thread.issue) else None


async def _show(session: Session, record: Record) -> Shown | None:
    thread = await _visible(session, record.stream_id)
    if thread is None:
        return None
    event = ISSUE.decode(record)
    if isinstance(event, RelationAdded | RelationRemoved):
        # Whoever cannot see the other issue must notice nothing.
        relations = (each.about for each in thread.moments if isinstance(each.about, RelationState))
        if not await _visible(session, next(one.other for one in relations if one.id == event.id)):
            return None
    key = key_of(session.access, thread.issue)
    return Shown(session.ref("issue/issue", key), {"key": key, "state": thread.issue.state})


declare(
    Topic(
        name="issues",
        capability=READ_ISSUES,
        streams=(ISSUE,),
        keys_of=_keys_of,
        follow=_follow,
        show=_show,
    )
)
