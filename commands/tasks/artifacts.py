"""Files that a task's run keeps for whoever asked for it."""

from typing import NamedTuple

from commands.access import Streams
from commands.attachments import Stored, store_file
from commands.blobs import release
from commands.handlers import as_it_is, decides_after
from commands.session import Session
from commands.tasks.journal import record, task_of_run
from commands.tasks.reading import load_hosted
from commands.transaction import Transaction
from domain.access import Access
from domain.agents.runs import RUN_REF
from domain.errors import Conflict
from domain.tasks.model import MAX_ARTIFACTS, TASK, ArtifactSaved, TaskState
from domain.tasks.operations import SAVE_ARTIFACT, SaveArtifact


class _Saving(NamedTuple):
    id: str
    stored: Stored


async def own_task(streams: Streams, access: Access) -> TaskState:
    """That of the run that is calling."""
    task = await task_of_run(streams, access.authority.run.id if access.authority else None)
    assert task is not None
    return task


async def _store(session: Session, _: object, request: SaveArtifact) -> _Saving:
    if len((await own_task(session.snapshot, session.access)).artifacts) >= MAX_ARTIFACTS:
        raise Conflict(f"A task may have at most {MAX_ARTIFACTS} artifacts")
    return _Saving(str(request.step), await store_file(session, request.name, request.content))


@decides_after(SAVE_ARTIFACT, _store, as_it_is)
async def save(tx: Transaction, _: object, saving: _Saving) -> None:
    task, stored = await own_task(tx, tx.access), saving.stored
    if any(each.id == saving.id for each in task.artifacts):
        await release(tx, tx.ref(RUN_REF, task.created.run), [stored.blob])
        return
    await tx.use_key_again((await load_hosted(tx, task)).begun.key)
    name, secret = (tx.seal(text, TASK, task.id) for text in (stored.name, stored.secret))
    await record(tx, task.id, ArtifactSaved(saving.id, name, stored.size, stored.blob, secret))
