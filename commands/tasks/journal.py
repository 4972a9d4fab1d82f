"""Writes what happens to a task's run into the task's stream, in the command that it happens in."""

from functools import partial

from commands.access import Streams
from commands.connections.actions import INQUIRIES, on_action_change
from commands.gates.lifecycle import on_gate_change
from commands.hosted.lifecycle import WorkKind, declare
from commands.transaction import Transaction
from commands.wedges.corrections import keep_correction
from domain.access import Access
from domain.agents.runs import RunState
from domain.connections.actions import ActionState
from domain.gates.model import GateState
from domain.hosted.model import HOSTED, Hosted
from domain.tasks.model import (
    TASK,
    TASK_REF,
    ActionChanged,
    ApprovalChanged,
    StepNoted,
    TaskEnded,
    TaskEnding,
    TaskEvent,
    TaskState,
)

_ENDINGS: dict[str, TaskEnding] = {
    "finished": "succeeded",
    "failed": "failed",
    "rejected": "rejected",
    "expired": "expired",
    "stopped": "interrupted",
}


def numbered_name(access: Access, identity: str) -> str:
    """Of a task or a case: `DX:12`."""
    project, _, number = identity.partition("/")
    return f"{access.directory.projects[project].prefix}:{int(number)}"


async def record(tx: Transaction, identity: str, event: TaskEvent) -> TaskState:
    task = await tx.append(
        TASK, identity, tx.ref(TASK_REF, numbered_name(tx.access, identity)), event
    )
    assert task is not None
    return task


async def task_of_run(streams: Streams, run: str | None) -> TaskState | None:
    hosted = await streams.load(HOSTED, run) if run else None
    identity = hosted.begun.context.get("task") if hosted else None
    return await streams.load(TASK, identity) if identity else None


async def _note_step(tx: Transaction, hosted: Hosted, step: int) -> None:
    # The first is the brief, which holds the wedge's own instructions and other tasks' corrections.
    if step > 1:
        await record(tx, hosted.begun.context["task"], StepNoted(step))


async def _note_end(tx: Transaction, hosted: Hosted, run: RunState) -> None:
    task = await task_of_run(tx, run.id)
    assert task is not None
    status = "cancelled" if task.is_cancelled else _ENDINGS[run.status]
    await record(tx, task.id, TaskEnded(status, run.reason, hosted.spent))


@on_gate_change
async def _note_approval(tx: Transaction, gate: GateState) -> None:
    if gate.status != "done" and (task := await task_of_run(tx, gate.opened.run)):
        await record(tx, task.id, ApprovalChanged(gate.id, gate.status, gate.edits is not None))
        # That a call did not arrive is no judgement of the call.
        if gate.opened.kind != INQUIRIES.name:
            await keep_correction(tx, task, gate)


@on_action_change
async def _note_action(tx: Transaction, action: ActionState) -> None:
    asked = action.requested
    if task := await task_of_run(tx, asked.run):
        await record(
            tx, task.id, ActionChanged(asked.number, asked.name, action.status, asked.envelope)
        )


_kind = partial(WorkKind, on_end=_note_end, on_step=_note_step)
TASKS = declare(_kind(name="task"))
# Its runs have the sandbox's tools too.
SANDBOXED_TASKS = declare(_kind(name="sandboxed-task"))
