"""The topic `threads:ID`."""

from commands.live.topics import Shown, Topic, declare
from commands.session import Session
from commands.threads.finding import find_any_thread
from domain.access import Directory
from domain.errors import NotFound
from domain.events import Record
from domain.threads.model import MESSAGES, THREAD, THREAD_REF
from domain.threads.operations import READ_THREADS, NameThread, the_thread


def _keys_of(_: Directory, record: Record) -> tuple[str]:
    return (record.stream_id,)


async def _follow(session: Session, name: str) -> tuple[str]:
    if not name:
        raise NotFound("The topic threads needs a thread's id, as in threads:ID")
    key = the_thread(session.access, NameThread(name))
    return ((await find_any_thread(session.snapshot, session.access, key)).id,)


async def _show(session: Session, record: Record) -> Shown | None:
    thread = await session.snapshot.load(THREAD, record.stream_id)
    if thread is None or thread.person != session.access.actor:
        return None
    status = "ended" if thread.ended_at else "open"
    return Shown(session.ref(THREAD_REF, thread.id), {"id": thread.id, "status": status})


declare(
    Topic(
        name="threads",
        capability=READ_THREADS,
        streams=(THREAD, MESSAGES),
        keys_of=_keys_of,
        follow=_follow,
        show=_show,
    )
)
