from collections.abc import Mapping
from functools import partial

from commands.blobs import release
from commands.handlers import answers, decides
from commands.session import Session
from commands.transaction import Transaction
from domain.access import Projects
from domain.errors import Invalid
from domain.git.lfs import LFS
from domain.git.model import GIT, set_default_branch
from domain.git.names import BRANCHES
from domain.operations import Page, page_by_name
from domain.projects.model import Project
from domain.repos import model
from domain.repos.model import (
    REPOS,
    ArchivedSet,
    Repo,
    RepoDeleted,
    RepoDescribed,
    RepoEvent,
    VisibilitySet,
)
from domain.repos.operations import (
    ARCHIVE_REPO,
    CREATE_REPO,
    DELETE_REPO,
    EDIT_REPO,
    LIST_REPOS,
    RENAME_REPO,
    UNARCHIVE_REPO,
    VIEW_REPO,
    CreateRepo,
    DeletedRepository,
    DeleteRepo,
    EditRepo,
    ListRepos,
    RenameRepo,
    Repository,
    ViewRepo,
)
from projections.git import Activity, read_activity


async def _show(session: Session, repo: Repo, activity: Activity) -> Repository:
    path = f"{session.access.organisation.name}/{repo.name}.git"
    ssh_address = session.stores.settings.ssh_address
    description = ""
    if repo.description:
        description = await session.snapshot.open(repo.description, REPOS.stream())
    return Repository(
        id=repo.id,
        ref=session.ref("git/repo", repo.name),
        web_url=session.web_url(f"/repos/{repo.name}"),
        clone_url=f"{session.base_url}/git/{path}",
        ssh_url=ssh_address and f"ssh://git@{ssh_address}/{path}",
        name=repo.name,
        project=session.access.directory.projects[repo.project_id].prefix,
        description=description,
        visibility=repo.visibility,
        archived=repo.archived,
        default_branch=activity.default_ref and activity.default_ref.removeprefix(BRANCHES),
        created_at=repo.created_at,
        pushed_at=activity.pushed_at,
    )


async def show_new(session: Session, repo: Repo) -> Repository:
    return await _show(session, repo, Activity())


async def show(session: Session, repo: Repo) -> Repository:
    state = await session.snapshot.load(GIT, repo.id)
    return await _show(session, repo, Activity(state.default_ref, state.pushed_at))


async def change_repo(tx: Transaction, repo: Repo, *events: RepoEvent) -> Repo:
    return (await tx.append(REPOS, "", tx.ref("git/repo", repo.name), *events))[repo.id]


@decides(CREATE_REPO, present=show_new)
async def create(tx: Transaction, project: Project, request: CreateRepo) -> Repo:
    created = model.create_repo(
        tx.access.directory.repos, tx.new_id(), project.id, request.name, tx.access.person.id
    )
    repos = await tx.append(REPOS, "", tx.ref("git/repo", created.name), created)
    return repos[created.id]


@decides(EDIT_REPO, present=show)
async def edit(tx: Transaction, repo: Repo, request: EditRepo) -> Repo:
    if request.default_branch:
        changes = set_default_branch(await tx.load(GIT, repo.id), request.default_branch)
        await tx.append(GIT, repo.id, tx.ref("git/repo", repo.name), *changes)
    events: list[RepoEvent] = []
    if request.description is not None:
        text = request.description.strip()
        events.append(RepoDescribed(repo.id, tx.seal(text, REPOS, "") if text else None))
    if request.visibility and request.visibility != repo.visibility:
        events.append(VisibilitySet(repo.id, request.visibility))
    return await change_repo(tx, repo, *events)


@decides(RENAME_REPO, present=show)
async def rename(tx: Transaction, repo: Repo, request: RenameRepo) -> Repo:
    events = model.rename_repo(tx.access.directory.repos, repo, request.name)
    return await change_repo(tx, repo, *events)


@decides(ARCHIVE_REPO, present=show)
async def archive(tx: Transaction, repo: Repo, _: ViewRepo) -> Repo:
    return repo if repo.archived else await change_repo(tx, repo, ArchivedSet(repo.id, True))


@decides(UNARCHIVE_REPO, present=show)
async def unarchive(tx: Transaction, repo: Repo, _: ViewRepo) -> Repo:
    return await change_repo(tx, repo, ArchivedSet(repo.id, False)) if repo.archived else repo


async def _discard_copy(session: Session, deleted: DeletedRepository) -> DeletedRepository:
    await session.stores.repositories.discard(session.org, deleted.id)
    return deleted


@decides(DELETE_REPO, present=_discard_copy)
async def delete(tx: Transaction, repo: Repo, request: DeleteRepo) -> DeletedRepository:
    if request.confirm.lower() != repo.name.lower():
        raise Invalid(f"confirm must be the repository's name, {repo.name}")
    subject = tx.ref("git/repo", repo.name)
    packs, large_files = (await tx.load(GIT, repo.id)).packs, await tx.load(LFS, repo.id)
    await release(tx, subject, [*packs.values(), *large_files.by_sha256.values()])
    await tx.append(REPOS, "", subject, RepoDeleted(repo.id))
    return DeletedRepository(repo.id, repo.name)


@answers(VIEW_REPO)
async def view(session: Session, repo: Repo, _: ViewRepo) -> Repository:
    return await show(session, repo)


def _lower_name(repo: Repo) -> str:
    return repo.name.lower()


def _recency(activity: Mapping[str, Activity], repo: Repo) -> str:
    """Sorts the latest first."""
    moment = activity.get(repo.id, Activity()).pushed_at or repo.created_at
    return f"{2**32 - moment.timestamp():017.6f} {repo.id}"


@answers(LIST_REPOS)
async def list_repos(session: Session, projects: Projects, request: ListRepos) -> Page[Repository]:
    visible = [
        repo
        for repo in session.access.directory.repos
        if repo.project_id in projects.ids or (repo.visibility == "public" and not request.project)
    ]
    if request.sort == "recent":
        activity = await session.snapshot.read(read_activity, [repo.id for repo in visible])
        recency = partial(_recency, activity)
        repos, cursor = page_by_name(visible, recency, request.cursor, request.limit)
    else:
        repos, cursor = page_by_name(visible, _lower_name, request.cursor, request.limit)
        activity = await session.snapshot.read(read_activity, [repo.id for repo in repos])
    shown = [await _show(session, repo, activity.get(repo.id, Activity())) for repo in repos]
    return Page(shown, cursor)
