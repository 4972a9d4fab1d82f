"""Refs to tasks and cases, and the live topics `tasks`, `tasks:PROJECT` and `tasks:PROJECT:N`."""

import re
from collections.abc import Sequence

from commands.cases import path_of as case_path
from commands.live.topics import Shown, Topic, declare, own_projects
from commands.references.directory import own_projects as within_own_projects
from commands.references.registry import Described, Descriptions, RefKind, register
from commands.session import Session
from commands.tasks.journal import numbered_name
from commands.tasks.reading import find_task, path_of, sees_task
from domain.access import Directory
from domain.cases.model import CASE, CASE_REF
from domain.events import Record, numbered
from domain.records.operations import READ_RECORDS
from domain.references.model import Target
from domain.roles import Capability, Rank
from domain.tasks.model import TASK, TASK_REF
from domain.tasks.operations import READ_TASKS

_NAME = re.compile(r"([^:]+):([0-9]{1,9})")


def _locate(directory: Directory, name: str) -> tuple[str, str] | None:
    parts = _NAME.fullmatch(name)
    project = directory.projects.find(parts[1]) if parts else None
    return (numbered(project.id, int(parts[2])), "") if parts and project else None


async def _describe_tasks(session: Session, targets: Sequence[Target]) -> Descriptions:
    described, access = {}, session.access
    for target in targets:
        task = await session.snapshot.load(TASK, target.id)
        if task and sees_task(access, task):
            name = numbered_name(access, task.id)
            title = f"{task.created.wedge} {task.created.type}"
            described[target] = Described(
                name, path_of(access, task), f"Task {name}", title, "agent", task.status
            )
    return described


async def _describe_cases(session: Session, targets: Sequence[Target]) -> Descriptions:
    described, access = {}, session.access
    for target in targets:
        case = await session.snapshot.load(CASE, target.id)
        if case and access.sees(access.directory.projects[case.opened.project]):
            name = numbered_name(access, case.id)
            title = await session.snapshot.open(case.opened.title, CASE.stream(case.id))
            described[target] = Described(
                name, case_path(access, case), f"Case {name}", title, "folder", case.stage
            )
    return described


for kind, capability, describe in (
    (TASK_REF, READ_TASKS, _describe_tasks),
    # Each case's own project is checked when it is described.
    (CASE_REF, Capability(READ_RECORDS.name, Rank.MEMBER), _describe_cases),
):
    register(
        RefKind(
            name=kind,
            capability=capability,
            locate=_locate,
            describe=describe,
            sight=within_own_projects,
        )
    )


def _keys_of(_: Directory, record: Record) -> tuple[str, ...]:
    """A list hears only of what changes a task's status."""
    identity = record.stream_id
    is_listed = record.name.startswith(("task.task.", "task.approval."))
    return (identity, identity.partition("/")[0]) if is_listed else (identity,)


async def _follow(session: Session, name: str) -> list[str]:
    access = session.access
    if parts := _NAME.fullmatch(name):
        project = access.find_project(parts[1])
        return [(await find_task(session.snapshot, access, project, int(parts[2]))).id]
    return [access.find_project(name).id] if name else own_projects(access)


async def _show(session: Session, record: Record) -> Shown | None:
    task = await session.snapshot.load(TASK, record.stream_id)
    if task is None or not sees_task(session.access, task):
        return None
    return Shown(record.subject, {"number": task.created.number, "status": task.status})


declare(
    Topic(
        name="tasks",
        capability=READ_TASKS,
        streams=(TASK,),
        keys_of=_keys_of,
        follow=_follow,
        show=_show,
    )
)
