"""Every way in which a thread ends. Each shreds its key."""

from commands.blobs import release
from commands.gates.lifecycle import withdraw_gates_on
from commands.handlers import as_it_is, decides
from commands.privacy.erasing import shred
from commands.restores import after_restore
from commands.session import Session
from commands.threads.finding import unended_threads_of
from commands.threads.lending import take_tools_back
from commands.timers import Firing, timer
from commands.transaction import Transaction
from domain.agents.model import AGENT_DATA, AgentState
from domain.threads.model import (
    OPEN_THREADS,
    THREAD,
    THREAD_REF,
    ThreadEnded,
    ThreadListed,
    parts_of,
)
from domain.threads.operations import END_ERASED_THREAD, NameThread, ThreadKey


async def end_thread(tx: Transaction, identity: str) -> None:
    """Whichever process has its workspace open sees this, and removes the plain files."""
    thread, subject = await tx.load(THREAD, identity), tx.ref(THREAD_REF, identity)
    if thread is None or thread.ended_at:
        return
    await tx.append(THREAD, identity, subject, ThreadEnded())
    await tx.append(OPEN_THREADS, thread.person, subject, ThreadListed(identity, False))
    await retention.cancel(tx, identity)
    await withdraw_gates_on(tx, THREAD.stream(identity), "its thread has ended")
    await take_tools_back(tx, thread.agent)
    await release(tx, subject, parts_of(thread.layers))
    await shred(tx, thread.person, AGENT_DATA, thread.key)


async def end_threads_with(tx: Transaction, agent: AgentState) -> None:
    for thread in await unended_threads_of(tx, agent.person):
        if thread.agent == agent.id:
            await end_thread(tx, thread.id)


@timer("thread-retention")
async def retention(tx: Transaction, firing: Firing) -> None:
    await end_thread(tx, firing.identity)


@decides(END_ERASED_THREAD, present=as_it_is)
async def end_erased(tx: Transaction, key: ThreadKey, _: object) -> None:
    await end_thread(tx, key.id)


@after_restore
async def end_those_shredded_since(session: Session) -> None:
    for person in session.access.directory.people:
        for thread in await unended_threads_of(session.snapshot, person.id):
            if await session.snapshot.key(thread.key) is None:
                await session.core.execute(session, END_ERASED_THREAD, NameThread(thread.id))
