"""Imports and mirrors are asked for here. `runners.remotes` carries them out and reports back."""

import msgspec

from commands import repos
from commands.handlers import answers, as_it_is, decides
from commands.restores import after_restore
from commands.session import Session
from commands.transaction import Transaction
from domain.errors import Conflict, NotFound
from domain.git.model import GIT
from domain.inputs import parse_input
from domain.operations import Page
from domain.projects.model import Project
from domain.remotes import model
from domain.remotes.address import Address, parse_address
from domain.remotes.model import REMOTES, ImportState, MirrorState, Remote, Remotes, RemotesEvent
from domain.remotes.operations import (
    ADD_MIRROR,
    FINISH_IMPORT,
    IMPORT_REPO,
    LIST_MIRRORS,
    RECORD_ATTEMPT,
    REMOVE_MIRROR,
    SYNC_MIRRORS,
    VIEW_IMPORT,
    AddMirror,
    FinishImport,
    Import,
    ImportRepo,
    Mirror,
    NameMirror,
    RecordAttempt,
)
from domain.repos.model import Repo
from domain.repos.operations import CreateRepo, ViewRepo


class RepoImport(msgspec.Struct):
    repo: Repo
    state: ImportState


class RepoMirrors(msgspec.Struct):
    repo: Repo
    mirrors: list[MirrorState]


async def show_import(session: Session, outcome: RepoImport) -> Import:
    repo, state = outcome.repo, outcome.state
    return Import(
        id=state.id,
        ref=session.ref("git/import", state.id),
        web_url=session.web_url(f"/repos/{repo.name}/-/import"),
        repo=repo.name,
        repo_id=repo.id,
        url=state.remote.url,
        status=state.status,
        message=state.message,
        started_at=state.started_at,
    )


async def show_mirrors(session: Session, outcome: RepoMirrors) -> Page[Mirror]:
    repo = outcome.repo
    git_version = (await session.snapshot.load(GIT, repo.id)).version
    return Page(
        [
            Mirror(
                id=mirror.id,
                ref=session.ref("git/mirror", mirror.id),
                web_url=session.web_url(f"/repos/{repo.name}/-/mirrors"),
                repo=repo.name,
                url=mirror.remote.url,
                has_credentials=mirror.remote.credentials is not None,
                added_by=session.access.directory.name_of(mirror.added_by),
                status=mirror.status(git_version),
                error=mirror.last.error if mirror.last else None,
                attempted_at=mirror.attempted_at,
                synced_at=mirror.synced_at,
                retry_at=mirror.retry_at,
            )
            for mirror in outcome.mirrors
        ]
    )


async def show_mirror(session: Session, outcome: RepoMirrors) -> Mirror:
    return (await show_mirrors(session, outcome)).items[0]


async def _append(tx: Transaction, repo: Repo, *events: RemotesEvent) -> Remotes:
    return await tx.append(REMOTES, repo.id, tx.ref("git/repo", repo.name), *events)


def _sealed(tx: Transaction, repo: Repo, address: Address) -> Remote:
    credentials = tx.seal(address.credentials, REMOTES, repo.id) if address.credentials else None
    return Remote(address.url, credentials)


@decides(IMPORT_REPO, present=show_import)
async def start_import(tx: Transaction, project: Project, request: ImportRepo) -> RepoImport:
    address = parse_address(request.url, request.username, request.password)
    wanted = parse_input(CreateRepo, {"project": project.id, "name": request.name or address.name})
    repo = await _left_by_failure(tx, project, wanted.name)
    repo = repo or await repos.create(tx, project, wanted)
    state = await _append(tx, repo, model.ImportStarted(tx.new_id(), _sealed(tx, repo, address)))
    assert state.imported is not None
    return RepoImport(repo, state.imported)


async def _left_by_failure(tx: Transaction, project: Project, name: str) -> Repo | None:
    """The empty repository that a failed import left under that name, for another try to fill."""
    repo = tx.access.directory.repos.find(name)
    if repo is None or repo.project_id != project.id:
        return None
    earlier = (await tx.load(REMOTES, repo.id)).imported
    if earlier and earlier.status == "running":
        raise Conflict(f"{repo.name} is being imported already")
    is_empty = not (await tx.load(GIT, repo.id)).refs
    return repo if earlier and earlier.status == "failed" and is_empty else None


@decides(FINISH_IMPORT, present=as_it_is)
async def finish_import(tx: Transaction, repo: Repo, request: FinishImport) -> None:
    state = (await tx.load(REMOTES, repo.id)).imported
    if state and (state.id, state.status) == (request.id, "running"):
        await _append(tx, repo, model.ImportFinished(request.status, request.message))


@answers(VIEW_IMPORT)
async def view_import(session: Session, repo: Repo, _: ViewRepo) -> Import:
    state = (await session.snapshot.load(REMOTES, repo.id)).imported
    if state is None:
        raise NotFound(f"{repo.name} was not imported")
    return await show_import(session, RepoImport(repo, state))


@decides(ADD_MIRROR, present=show_mirror)
async def add_mirror(tx: Transaction, repo: Repo, request: AddMirror) -> RepoMirrors:
    remote = _sealed(tx, repo, parse_address(request.url, request.username, request.password))
    added = model.add_mirror(await tx.load(REMOTES, repo.id), tx.new_id(), remote)
    return RepoMirrors(repo, [(await _append(tx, repo, added)).mirrors[added.id]])


@decides(REMOVE_MIRROR, present=show_mirror)
async def remove_mirror(tx: Transaction, repo: Repo, request: NameMirror) -> RepoMirrors:
    locator = tx.access.organisation.unref("git/mirror", request.mirror)
    mirror = (await tx.load(REMOTES, repo.id)).find_mirror(locator)
    await _append(tx, repo, model.MirrorRemoved(mirror.id))
    return RepoMirrors(repo, [mirror])


@decides(SYNC_MIRRORS, present=show_mirrors)
async def sync_mirrors(tx: Transaction, repo: Repo, _: ViewRepo) -> RepoMirrors:
    mirrors = (await tx.load(REMOTES, repo.id)).mirrors
    if not mirrors:
        raise NotFound(f"{repo.name} has no mirrors")
    state = await _append(tx, repo, *map(model.MirrorRequested, mirrors))
    return RepoMirrors(repo, list(state.mirrors.values()))


@decides(RECORD_ATTEMPT, present=as_it_is)
async def record_attempt(tx: Transaction, repo: Repo, request: RecordAttempt) -> None:
    if request.mirror in (await tx.load(REMOTES, repo.id)).mirrors:
        await _append(tx, repo, model.MirrorAttempted(request.mirror, request.attempt))


@after_restore
async def interrupt_transfers(session: Session) -> None:
    """A mirror may be ahead, or removed by now. A push would take its newer refs away."""
    why = "A restore from a backup paused this mirror, which may be ahead. Sync it to go on"
    for repo in session.access.directory.repos:
        remotes = await session.snapshot.load(REMOTES, repo.id)
        for mirror in remotes.mirrors.values():
            pause = model.Attempt(0, mirror.requests, why, pauses=True)
            await session.core.execute(
                session, RECORD_ATTEMPT, RecordAttempt(repo.id, mirror.id, pause)
            )
        if (job := remotes.imported) and job.status == "running":
            end = FinishImport(repo.id, job.id, "failed", "A restore from a backup interrupted it")
            await session.core.execute(session, FINISH_IMPORT, end)


@answers(LIST_MIRRORS)
async def list_mirrors(session: Session, repo: Repo, _: ViewRepo) -> Page[Mirror]:
    state = await session.snapshot.load(REMOTES, repo.id)
    return await show_mirrors(session, RepoMirrors(repo, list(state.mirrors.values())))
