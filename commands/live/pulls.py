"""The topics `pulls`, `pulls:REPO` and `pulls:REPO:N`. Each includes its repositories' checks."""

from commands.live.topics import Shown, Topic, declare, own_projects
from commands.pulls.records import find_pull, pull_name
from commands.session import Session
from domain.access import Directory
from domain.checks.model import CHECKS
from domain.errors import NotFound
from domain.events import Record
from domain.pulls.model import PULL
from domain.pulls.operations import READ_PULLS


def _keys_of(directory: Directory, record: Record) -> tuple[str, ...]:
    repo = directory.repos.find(record.stream_id.partition("/")[0])
    if repo is None:
        return ()
    own = f"{repo.id}/checks" if CHECKS.holds(record) else record.stream_id
    return own, repo.id, repo.project_id


async def _follow(session: Session, name: str) -> list[str]:
    if not name:
        return own_projects(session.access)
    repo_name, _, number = name.replace("#", ":").partition(":")
    repo = session.access.find_members_repo(repo_name)
    if not number:
        return [repo.id]
    if not (number.isdecimal() and len(number) < 10):
        raise NotFound(f"Pull request {name} was not found")
    pull = await find_pull(session.snapshot, repo, int(number))
    return [pull.summary.stream_id, f"{repo.id}/checks"]


async def _show(session: Session, record: Record) -> Shown | None:
    repo_id, _, rest = record.stream_id.partition("/")
    repo = session.access.directory.repos.find(repo_id)
    if repo is None or not session.access.sees(repo):
        return None
    if CHECKS.holds(record):
        commit = session.ref("git/commit", f"{repo.name}:{rest}")
        return Shown(commit, {"repo": repo.name, "commit": rest})
    pull = (await find_pull(session.snapshot, repo, int(rest))).summary
    data = {"repo": repo.name, "number": pull.number, "state": pull.state}
    return Shown(session.ref("git/pr", pull_name(repo, pull.number)), data)


declare(
    Topic(
        name="pulls",
        capability=READ_PULLS,
        streams=(PULL, CHECKS),
        keys_of=_keys_of,
        follow=_follow,
        show=_show,
    )
)
