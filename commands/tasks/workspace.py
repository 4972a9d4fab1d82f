"""Keeps a task's workspace for as long as its run."""

from collections.abc import Iterable

from commands.agents.lifecycle import on_run_end
from commands.blobs import release
from commands.handlers import as_it_is, decides
from commands.tasks.artifacts import own_task
from commands.tasks.reading import load_hosted
from commands.transaction import Transaction
from domain.agents.runs import RUN_REF, RunState
from domain.tasks.operations import RECORD_COMMAND, RecordCommand
from domain.tasks.workspace import WORKSPACE, CommandRan
from domain.threads.model import Layer, parts_of


async def _release(tx: Transaction, run: str, layers: Iterable[Layer]) -> None:
    await release(tx, tx.ref(RUN_REF, run), parts_of(layers))


@decides(RECORD_COMMAND, present=as_it_is)
async def record_command(tx: Transaction, _: object, request: RecordCommand) -> None:
    hosted = await load_hosted(tx, await own_task(tx, tx.access))
    before, layer = await tx.load(WORKSPACE, hosted.id), request.layer
    if before.last and before.last.step >= request.step:
        # Another worker ran it too, and was first.
        await _release(tx, hosted.id, [layer] if layer and layer not in before.layers else [])
        return
    await tx.use_key_again(hosted.begun.key)
    ran = CommandRan(request.step, tx.seal(request.outcome, WORKSPACE, hosted.id), layer)
    await tx.append(WORKSPACE, hosted.id, tx.ref(RUN_REF, hosted.id), ran)
    if layer and layer.is_whole:
        await _release(tx, hosted.id, before.layers)


@on_run_end
async def _release_all(tx: Transaction, run: RunState) -> None:
    if run.caveats.project:
        await _release(tx, run.id, (await tx.load(WORKSPACE, run.id)).layers)
