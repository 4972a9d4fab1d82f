"""Refs to runs, and the live topics `ci`, `ci:REPO` and `ci:REPO:N`."""

from collections.abc import Sequence

from commands.ci.announcing import target_id
from commands.ci.records import find_run, load_run, run_name, run_path
from commands.live.topics import Shown, Topic, declare, own_projects
from commands.references.registry import Described, Descriptions, RefKind, register
from commands.session import Session
from domain.access import Directory
from domain.ci.logs import LOG
from domain.ci.operations import READ_RUNS, RUN_NAME, NameRun, the_run
from domain.ci.runs import RUN, split_lease
from domain.events import Record, numbered
from domain.references.model import Target
from projections.sight import Sight, within

STATUS_ICONS = {
    "waiting": "todo",
    "queued": "awaited",
    "running": "in_progress",
    "succeeded": "passed",
    "failed": "failed",
    "cancelled": "cancelled",
    "skipped": "skipped",
}


def _locate(directory: Directory, name: str) -> tuple[str, str] | None:
    parts = RUN_NAME.fullmatch(name)
    repo = directory.repo_named(parts[1]) if parts else None
    return (target_id(repo.id, int(parts[2])), "") if parts and repo else None


async def _describe(session: Session, targets: Sequence[Target]) -> Descriptions:
    described = {}
    for target in targets:
        repo_id, _, number = target.id.partition("/run-")
        repo = session.access.directory.repos.find(repo_id)
        if repo is None or not session.access.sees(repo):
            continue
        if run := await session.snapshot.load(RUN, numbered(repo_id, int(number))):
            summary = run.summary
            described[target] = Described(
                name=run_name(repo, summary.number),
                path=run_path(repo, summary.number),
                label=f"{repo.name} run {summary.number}",
                title=f"{summary.workflow}: {summary.title}",
                icon=STATUS_ICONS[summary.status],
                state=summary.status,
            )
    return described


async def _sight(session: Session) -> Sight:
    access = session.access
    return within([repo.id for repo in access.members_repos])


register(
    RefKind(name="ci/run", capability=READ_RUNS, locate=_locate, describe=_describe, sight=_sight)
)


def _run_id(record: Record) -> str:
    return split_lease(record.stream_id)[0] if LOG.holds(record) else record.stream_id


def _keys_of(directory: Directory, record: Record) -> tuple[str, ...]:
    """A list hears of its runs' own events, and only a run's followers of its jobs and logs."""
    repo = directory.repos.find(record.stream_id.partition("/")[0])
    if repo and record.name.startswith(("ci.run.", "ci.result")):
        return _run_id(record), repo.id, repo.project_id
    return (_run_id(record),)


async def _follow(session: Session, name: str) -> list[str]:
    if not name:
        return own_projects(session.access)
    if not RUN_NAME.fullmatch(name):
        return [session.access.find_members_repo(name).id]
    return [(await find_run(session.snapshot, the_run(session.access, NameRun(name)))).id]


async def _show(session: Session, record: Record) -> Shown | None:
    run = (await load_run(session.snapshot, _run_id(record))).summary
    repo = session.access.directory.repos.find(run.repo_id)
    if repo is None or not session.access.sees(repo):
        return None
    data = {"repo": repo.name, "number": run.number, "status": run.status}
    if LOG.holds(record):
        data["job"] = split_lease(record.stream_id)[1]
    return Shown(session.ref("ci/run", run_name(repo, run.number)), data)


declare(
    Topic(
        name="ci",
        capability=READ_RUNS,
        streams=(RUN, LOG),
        keys_of=_keys_of,
        follow=_follow,
        show=_show,
    )
)
