"""Cancelling and erasing tasks."""

from functools import partial

from commands.agents.lifecycle import end_run
from commands.blobs import release
from commands.handlers import decides
from commands.hosted.lifecycle import erase as erase_run
from commands.privacy.erasing import on_erasure
from commands.tasks.journal import record, task_of_run
from commands.tasks.reading import find_task, load_hosted, present_task
from commands.transaction import Transaction
from commands.wedges.corrections import forget_corrections
from domain.agents.model import AGENT_DATA
from domain.agents.runs import RUN_REF, UNFINISHED
from domain.errors import Conflict
from domain.events import numbered
from domain.people.model import Person
from domain.projects.model import Project
from domain.roles import Rank
from domain.tasks.model import TASK, CancellationAsked, TaskErased
from domain.tasks.operations import CANCEL_TASK, ERASE_TASK, NameTask
from domain.wedges.model import CORRECTIONS, WEDGES, CorrectionKept


@decides(CANCEL_TASK, present=present_task)
async def cancel(tx: Transaction, project: Project, request: NameTask) -> str:
    task = await find_task(tx, tx.access, project, request.number)
    if task.ended and not task.is_cancelled:
        raise Conflict(f"Task {request.number} has ended already: it is {task.status}")
    if not task.ended:
        await record(tx, task.id, CancellationAsked())
        who = tx.access.directory.name_of(tx.access.actor)
        await end_run(tx, task.created.run, "stopped", f"{who} cancelled it")
    return task.id


@decides(ERASE_TASK, present=present_task)
async def erase(tx: Transaction, project: Project, request: NameTask) -> str:
    task = await find_task(tx, tx.access, project, request.number)
    if task.person != tx.access.person.id:
        tx.access.require_rank(Rank.MAINTAINER, project, "erase someone else's task")
    hosted = await load_hosted(tx, task)
    if not hosted.is_erased:
        await erase_run(tx, hosted)
        await record(tx, task.id, TaskErased())
        await release(tx, tx.ref(RUN_REF, hosted.id), [each.blob for each in task.artifacts])
        await forget_corrections(
            tx, project.id, task.created.wedge, lambda kept: kept.task == request.number
        )
    return task.id


@on_erasure(AGENT_DATA)
async def _interrupt_own_tasks(tx: Transaction, person: Person) -> None:
    """They run as other people's agents, but under this person's key."""
    for project in tx.access.directory.projects:
        for wedge in (await tx.load(WEDGES, project.id)).values():
            runs = [
                run for agent in wedge.agents for run in (await tx.load(UNFINISHED, agent)).runs
            ]
            for run in sorted(runs):
                if (task := await task_of_run(tx, run)) and task.person == person.id:
                    await end_run(tx, run, "stopped", "its text was erased")
            kept = await tx.load(CORRECTIONS, wedge.id)
            tasks = [await tx.load(TASK, numbered(project.id, each.task)) for each in kept]
            own = {task.created.number for task in tasks if task and task.person == person.id}
            await forget_corrections(tx, project.id, wedge.name, partial(_is_from, own))


def _is_from(tasks: set[int], kept: CorrectionKept) -> bool:
    return kept.task in tasks
