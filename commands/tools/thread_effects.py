"""The effects of the tools that write in a private thread and its workspace."""

from dataclasses import replace

from commands.session import Session
from commands.threads.finding import find_thread
from commands.threads.workspace import readable_repo
from commands.tools.effects import Effect, effect_of
from domain.agents.audiences import of_outlet, of_people
from domain.threads.model import THREAD, ThreadState
from domain.threads.operations import SAY, ThreadKey
from domain.threads.workspace_operations import (
    CHECKOUT,
    RUN_COMMAND,
    WRITE_WORKSPACE_FILE,
    Checkout,
)


def _private(thread: ThreadState, title: str) -> Effect:
    """With a network, whatever it holds may be sent by the next command, or by the next run's."""
    person = of_people([thread.person])
    return Effect(
        title=title,
        place=thread.id,
        audience=of_outlet(thread.id) if thread.has_network else person,
        approvers=(person,),
        path=f"/threads/{thread.id}",
        basis=THREAD.stream(thread.id),
        key=thread.key,
    )


async def _in_workspace(session: Session, key: ThreadKey, deed: str) -> Effect:
    thread = await find_thread(session.snapshot, session.access, key)
    return _private(thread, f"{deed} a private thread's workspace")


@effect_of(SAY)
async def saying(session: Session, key: ThreadKey, _: object) -> Effect:
    thread = await find_thread(session.snapshot, session.access, key)
    return _private(thread, "Write in a private thread")


@effect_of(RUN_COMMAND)
async def running(session: Session, key: ThreadKey, _: object) -> Effect:
    return await _in_workspace(session, key, "Run a command in")


@effect_of(WRITE_WORKSPACE_FILE)
async def writing(session: Session, key: ThreadKey, _: object) -> Effect:
    return await _in_workspace(session, key, "Write a file in")


@effect_of(CHECKOUT)
async def checking_out(session: Session, key: ThreadKey, request: Checkout) -> Effect:
    repo = readable_repo(session, request)
    effect = await _in_workspace(session, key, f"Bring {repo.name} into")
    is_exposed = repo.visibility != "public" and effect.audience == of_outlet(key.id)
    reason = f"{repo.name} is private, and commands in this workspace can reach the internet."
    return replace(effect, place=f"{key.id} {repo.id}", reasons=[reason] if is_exposed else [])
