"""Starting and listing threads, and what is said in them."""

from datetime import UTC, datetime, timedelta

from msgspec.structs import asdict

from commands.handlers import answers, decides
from commands.session import Session
from commands.threads.ending import end_thread, retention
from commands.threads.finding import find_any_thread, find_thread, visible_threads
from commands.threads.lending import lend_tools
from commands.transaction import Transaction
from domain.agents.model import (
    AGENT_DATA,
    require_unretired,
)
from domain.agents.operations import FoundAgent
from domain.errors import Conflict
from domain.operations import Page
from domain.sealed import ERASED_TEXT
from domain.threads import operations
from domain.threads.model import (
    MAX_OPEN_THREADS,
    MESSAGES,
    OPEN_THREADS,
    THREAD,
    THREAD_REF,
    MessagePosted,
    Said,
    ThreadListed,
    ThreadStarted,
    ThreadState,
)
from domain.threads.operations import (
    Conversation,
    ListThreads,
    ReadHistory,
    Say,
    StartedThread,
    StartThread,
    Thread,
    ThreadKey,
    ThreadMessage,
)
from domain.tools.results import TEXT_PART
from store import log


async def _show(session: Session, thread: ThreadState) -> Thread:
    snapshot, is_open = session.snapshot, thread.is_open(datetime.now(UTC))
    last = await snapshot.load(MESSAGES, thread.id) if is_open else None
    top = thread.layers[-1] if is_open and thread.layers else None
    return Thread(
        id=thread.id,
        ref=session.ref(THREAD_REF, thread.id),
        web_url=session.web_url(f"/threads/{thread.id}"),
        name=await snapshot.open(thread.name, THREAD.stream(thread.id)) if is_open else ERASED_TEXT,
        status="open" if is_open else "ended",
        agent=session.access.directory.agents[thread.agent].name,
        agent_id=thread.agent,
        network=thread.has_network,
        messages=last.number if last else 0,
        workspace_files=top.files if top else 0,
        workspace_bytes=top.size if top else 0,
        started_at=thread.started_at,
        ends_at=thread.ended_at or thread.expires_at,
    )


async def _show_named(session: Session, identity: str) -> Thread:
    thread = await find_any_thread(session.snapshot, session.access, ThreadKey(identity))
    return await _show(session, thread)


async def _show_started(session: Session, outcome: tuple[str, tuple[str, ...]]) -> StartedThread:
    identity, lent = outcome
    return StartedThread(**asdict(await _show_named(session, identity)), tools_lent=lent)


@decides(operations.START_THREAD, present=_show_started)
async def start(
    tx: Transaction, found: FoundAgent, request: StartThread
) -> tuple[str, tuple[str, ...]]:
    agent, identity = found.agent, tx.new_id()
    require_unretired(agent)
    if agent.runtime != "external":
        raise Conflict(
            f"{agent.name} is a hosted agent; a thread needs one that an MCP client runs"
        )
    subject = tx.ref(THREAD_REF, identity)
    listed = await tx.append(OPEN_THREADS, agent.person, subject, ThreadListed(identity, True))
    if len(listed) > MAX_OPEN_THREADS:
        raise Conflict(f"You have {MAX_OPEN_THREADS} open threads; end one first")
    lent = await lend_tools(tx, agent)

    await tx.use_key_beneath(AGENT_DATA)
    name = tx.seal(request.name.strip(), THREAD, identity)
    expires_at = tx.now + timedelta(days=request.retention_days)
    started = ThreadStarted(identity, agent.id, name, request.network, expires_at)
    tx.start(THREAD, identity, subject, started)
    retention.start(tx, identity, subject, expires_at)
    return identity, lent


@decides(operations.END_THREAD, present=_show_named)
async def end(tx: Transaction, key: ThreadKey, _: object) -> str:
    await end_thread(tx, (await find_any_thread(tx, tx.access, key)).id)
    return key.id


@answers(operations.SHOW_THREAD)
async def show(session: Session, key: ThreadKey, _: object) -> Thread:
    return await _show_named(session, key.id)


@answers(operations.LIST_THREADS)
async def list_threads(session: Session, _: object, request: ListThreads) -> Page[Thread]:
    threads = await visible_threads(session.snapshot, session.access)
    if request.cursor:
        threads = [thread for thread in threads if thread.position < int(request.cursor)]
    shown = threads[: request.limit]
    cursor = str(shown[-1].position) if len(threads) > len(shown) else None
    return Page([await _show(session, thread) for thread in shown], cursor)


async def _show_message(session: Session, thread: ThreadState, said: Said) -> ThreadMessage:
    return ThreadMessage(
        id=f"{thread.id}:{said.number}",
        ref=session.ref(THREAD_REF, thread.id),
        number=said.number,
        author=session.access.directory.name_of(said.author),
        body=await session.snapshot.open(said.body, MESSAGES.stream(thread.id)),
        created_at=said.at,
    )


async def _show_posted(session: Session, outcome: tuple[str, Said]) -> ThreadMessage:
    identity, said = outcome
    thread = await find_thread(session.snapshot, session.access, ThreadKey(identity))
    return await _show_message(session, thread, said)


@decides(operations.SAY, present=_show_posted)
async def say(tx: Transaction, key: ThreadKey, request: Say) -> tuple[str, Said]:
    thread = await find_thread(tx, tx.access, key)
    await tx.use_key_again(thread.key)
    posted = MessagePosted(tx.seal(request.body, MESSAGES, thread.id))
    said = await tx.append(MESSAGES, thread.id, tx.ref(THREAD_REF, thread.id), posted)
    assert said is not None
    return thread.id, said


@answers(operations.READ_HISTORY)
async def read_history(session: Session, key: ThreadKey, request: ReadHistory) -> Conversation:
    snapshot = session.snapshot
    thread = await find_thread(snapshot, session.access, key)
    last = await snapshot.load(MESSAGES, thread.id)
    until = last.number if last else 0
    if request.cursor:
        until = min(until, int(request.cursor) - 1)
    stream, after = MESSAGES.stream(thread.id), max(until - request.limit, 0)
    database = session.stores.database
    records = await log.read_stream(database, session.org, stream, after, limit=until - after)

    messages: list[ThreadMessage] = []
    characters = 0
    for record in reversed(records):
        said = MESSAGES.apply(None, record)
        assert said is not None
        message = await _show_message(session, thread, said)
        characters += len(message.body)
        # An agent gets a shorter page of whole messages, where its result would have them cut.
        if session.access.authority and messages and characters > TEXT_PART:
            break
        messages.append(message)
    earliest = messages[-1].number if messages else 1
    return Conversation(
        ref=session.ref(THREAD_REF, thread.id),
        name=await snapshot.open(thread.name, THREAD.stream(thread.id)),
        items=messages[::-1],
        next_cursor=str(earliest) if earliest > 1 else None,
    )
