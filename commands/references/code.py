"""Refs to repositories, commits, branches and tags, which anyone may see in a public one."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from urllib.parse import quote

from commands.code.reading import reader_of
from commands.references.registry import Described, Descriptions, RefKind, register
from commands.session import Session
from domain.access import Directory
from domain.code.names import OBJECT_ID, locator_of, short_name
from domain.errors import NotFound
from domain.git.model import GIT
from domain.git.names import BRANCHES, TAGS, ref_bytes
from domain.references.model import Target
from domain.repos.model import Repo
from domain.repos.operations import READ_REPOS
from projections.sight import Sight, within
from store.git.history import read_commits, resolve

DescribeOne = Callable[[Session, Repo, str], Awaitable[Described]]


async def _sight(session: Session) -> Sight:
    return within([repo.id for repo in session.access.repos_with_open_code])


def _register(kind: str, tidy: Callable[[str], str | None], describe_one: DescribeOne) -> None:
    """Names are `REPO:REST`. `tidy` gives the one spelling of a rest, or None for a wrong one."""

    def locate(directory: Directory, name: str) -> tuple[str, str] | None:
        repo_name, _, typed = name.partition(":")
        repo, rest = directory.repo_named(repo_name), tidy(typed)
        return (f"{repo.id}/{rest}".rstrip("/"), "") if repo and rest is not None else None

    async def describe(session: Session, targets: Sequence[Target]) -> Descriptions:
        described = {}
        for target in targets:
            repo_id, _, rest = target.id.partition("/")
            with suppress(NotFound):
                repo = session.access.find_repo(repo_id)
                described[target] = await describe_one(session, repo, rest)
        return described

    register(
        RefKind(name=kind, capability=READ_REPOS, locate=locate, describe=describe, sight=_sight)
    )


async def _describe_repo(_: Session, repo: Repo, __: str) -> Described:
    return Described(repo.name, f"/repos/{repo.name}", repo.name, repo.name, "repo")


async def _describe_commit(session: Session, repo: Repo, name: str) -> Described:
    reader = await reader_of(session, repo)
    identity = (await resolve(reader, name)).commit
    commit = (await read_commits(reader, (identity,)))[identity]
    path, label = f"/repos/{repo.name}/-/commit/{identity}", f"{repo.name}@{identity[:8]}"
    return Described(f"{repo.name}:{identity}", path, label, commit.subject, "commit")


async def _describe_ref(session: Session, repo: Repo, ref: str) -> Described:
    state = await session.snapshot.load(GIT, repo.id)
    if ref not in state.refs:
        raise NotFound(ref)
    path = f"/repos/{repo.name}/-/files/{quote(ref_bytes(locator_of(state, ref)), safe='')}"
    name, icon = short_name(ref), "tag" if ref.startswith(TAGS) else "branch"
    return Described(f"{repo.name}:{ref}", path, f"{repo.name}:{name}", name, icon)


def _full_ref(name: str) -> str | None:
    return name if name.startswith((BRANCHES, TAGS)) else BRANCHES + name if name else None


_register("git/repo", lambda rest: None if rest else "", _describe_repo)
_register(
    "git/commit", lambda rest: rest.lower() if OBJECT_ID.fullmatch(rest) else None, _describe_commit
)
_register("git/ref", _full_ref, _describe_ref)
