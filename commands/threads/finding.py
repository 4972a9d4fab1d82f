"""The only ways to a thread. To all but its person and its agent, there is none."""

from datetime import UTC, datetime

from commands.access import Streams
from domain.access import Access
from domain.errors import NotFound
from domain.threads.model import OPEN_THREADS, THREAD, ThreadState
from domain.threads.operations import ThreadKey

ENDED = "This thread has ended, and its conversation and workspace are shredded"


def _takes_part(access: Access, thread: ThreadState) -> bool:
    return access.actor in (thread.person, thread.agent)


async def find_any_thread(streams: Streams, access: Access, key: ThreadKey) -> ThreadState:
    """Also one that has ended."""
    thread = await streams.load(THREAD, key.id)
    if thread is None or not _takes_part(access, thread):
        raise NotFound(f"Thread {key.id} was not found")
    return thread


async def find_thread(streams: Streams, access: Access, key: ThreadKey) -> ThreadState:
    return require_open(await find_any_thread(streams, access, key))


def require_open(thread: ThreadState | None) -> ThreadState:
    if thread is None or not thread.is_open(datetime.now(UTC)):
        raise NotFound(ENDED)
    return thread


async def unended_threads_of(streams: Streams, person: str) -> list[ThreadState]:
    threads = [await streams.load(THREAD, one) for one in await streams.load(OPEN_THREADS, person)]
    return [thread for thread in threads if thread]


async def visible_threads(streams: Streams, access: Access) -> list[ThreadState]:
    threads, now = await unended_threads_of(streams, access.person.id), datetime.now(UTC)
    return [thread for thread in threads if _takes_part(access, thread) and thread.is_open(now)]
