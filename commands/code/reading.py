"""What the code browser's handlers share."""

from msgspec.structs import replace

from commands.session import Session
from domain.code.operations import ReadPath
from domain.code.views import Commit, Entry, Revision
from domain.errors import NotFound
from domain.git.model import GIT
from domain.repos.model import Repo
from store.git.contents import find_entry
from store.git.history import resolve
from store.git.reader import Reader


async def reader_of(session: Session, repo: Repo) -> Reader:
    return Reader(session.stores, session.org, repo.id, await session.snapshot.load(GIT, repo.id))


async def locate(reader: Reader, request: ReadPath) -> tuple[Revision, Entry]:
    revision, path = await resolve(reader, request.ref), request.path.strip("/")
    entry = await find_entry(reader, revision.commit, path)
    if entry is None:
        raise NotFound(f"{path} was not found in {revision.name}")
    return revision, entry


def show_commit(session: Session, repo: Repo, commit: Commit) -> Commit:
    return replace(
        commit,
        ref=session.ref("git/commit", f"{repo.name}:{commit.id}"),
        web_url=session.web_url(f"/repos/{repo.name}/-/commit/{commit.id}"),
    )


def git_identity(session: Session, actor: str) -> str:
    """Git keeps it for good, so it holds no real address."""
    directory = session.access.directory
    person = directory.person_behind(actor)
    mailbox = directory.name_of(person) + ("" if person == actor else "+agent")
    return f"{directory.name_of(actor)} <{mailbox}@{session.access.organisation.name}.invalid>"
