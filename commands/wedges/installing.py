"""Installing pins a commit's folder, and gives it a hosted agent of the installer's."""

import asyncio
import posixpath
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from commands.agents.governing import create as create_agent
from commands.agents.governing import set_status
from commands.code.reading import reader_of
from commands.handlers import answers, decides, decides_after
from commands.schedules import remove_schedules
from commands.session import Session
from commands.transaction import Transaction
from commands.wedges.corrections import forget_corrections
from commands.wedges.finding import find_wedge, load_definition, wedge_ref
from domain.access import Projects
from domain.agents.granting import require_scopes_for_runs
from domain.agents.model import AgentState
from domain.agents.operations import CreateAgent
from domain.agents.runs import UNFINISHED
from domain.code.names import path_text
from domain.connections.model import CONNECTIONS
from domain.errors import Conflict, Invalid, NotFound, Outdated
from domain.events import numbered
from domain.gates.operations import DECIDE_GATES
from domain.git.model import GIT
from domain.operations import Page
from domain.projects.model import Project
from domain.repos.model import Repo
from domain.repos.operations import READ_REPOS
from domain.roles import Capability
from domain.tools.catalogue import TOOLS
from domain.wedges import operations
from domain.wedges.definition import Definition, grants_of
from domain.wedges.manifest import MANIFEST, MAX_FILES_BYTES, Manifest
from domain.wedges.model import (
    MAX_WEDGES,
    VERSION,
    WEDGES,
    VersionPinned,
    WedgeInstalled,
    WedgeState,
    WedgeUninstalled,
    wedge_id,
)
from domain.wedges.operations import InstallWedge, NameWedge, Offer, Wedge
from store.git.history import resolve
from store.git.reader import Reader, as_argument

_REGULAR_FILES = ("100644", "100755")


class _Folder(NamedTuple):
    repo: str
    path: str
    commit: str
    definition: Definition


async def _read_files(
    reader: Reader, commit: str, folder: str, paths: Iterable[str]
) -> dict[str, bytes]:
    wanted = {posixpath.join(folder, path): path for path in paths}
    listing = await reader.git("ls-tree", "-z", commit, "--", *map(as_argument, wanted))
    files = {}
    for line in listing.split(b"\0")[:-1]:
        facts, _, name = line.partition(b"\t")
        mode, _, blob = facts.decode().split()
        if mode in _REGULAR_FILES and (path := wanted.get(path_text(name))):
            files[path] = await reader.git_up_to(MAX_FILES_BYTES, "cat-file", "blob", blob)
    return files


async def _read_folder(session: Session, repo: Repo, request: InstallWedge) -> _Folder:
    session.access.require(READ_REPOS, repo)
    folder = posixpath.normpath(request.path.strip().strip("/").removesuffix(MANIFEST))
    if folder.split("/")[0] == "..":
        raise Invalid("path must be a folder of the repository")
    folder, reader = "" if folder == "." else folder, await reader_of(session, repo)
    branch = await resolve(reader, "")
    if not branch.commit.startswith(request.commit):
        raise Conflict(f"The default branch has moved to {branch.commit[:12]}; look at it again")
    file = posixpath.join(folder, MANIFEST)
    content = (await _read_files(reader, branch.commit, folder, [MANIFEST])).get(MANIFEST)
    if content is None:
        raise NotFound(f"The default branch of {repo.name} has no {file}")
    manifest = await asyncio.to_thread(Manifest, file, content)
    files = await _read_files(reader, branch.commit, folder, manifest.paths())
    return _Folder(repo.id, folder, branch.commit, await asyncio.to_thread(manifest.define, files))


async def _offer(session: Session, project: str, folder: _Folder) -> Offer:
    definition, directory = folder.definition, session.access.directory
    known = await session.snapshot.load(CONNECTIONS, project)
    repo = directory.repos.find(folder.repo)
    return Offer(
        name=definition.name,
        description=definition.description,
        project=directory.projects[project].prefix,
        repo=repo.name if repo and session.access.sees(repo) else "",
        path=folder.path,
        commit=folder.commit,
        task_types=definition.tasks,
        stages=definition.stages,
        grants=grants_of(definition),
        missing_connections=[name for name in definition.connections if not known.find(name)],
    )


async def _show(session: Session, wedge: WedgeState) -> Wedge:
    installed = wedge.installed
    definition = await load_definition(session.snapshot, wedge.version_id)
    folder = _Folder(installed.repo, installed.path, installed.commit, definition)
    offer = await _offer(session, installed.project, folder)
    return Wedge(
        **msgspec.structs.asdict(offer),
        id=f"{offer.project}:{wedge.name}",
        ref=wedge_ref(session.access, installed.project, wedge.name),
        web_url=session.web_url(f"/projects/{offer.project}/wedges/{wedge.name}"),
        version=installed.version,
        agent=installed.agent,
        installed_by=session.access.directory.name_of(wedge.by),
        installed_at=wedge.at,
    )


@answers(operations.PREVIEW_WEDGE)
async def preview(session: Session, repo: Repo, request: InstallWedge) -> Offer:
    return await _offer(session, repo.project_id, await _read_folder(session, repo, request))


def _capabilities_of(definition: Definition) -> list[Capability]:
    """An envelope approves ahead of time."""
    used = [capability for name in definition.tools for capability in TOOLS[name].capabilities]
    return [*used, DECIDE_GATES] if definition.envelopes else used


async def _agent_for(
    tx: Transaction, before: WedgeState | None, definition: Definition
) -> AgentState:
    """An agent's tools never change, so a task keeps those of the version that it began with."""
    agent = tx.access.directory.agents[before.installed.agent] if before else None
    if (
        agent
        and agent.status != "retired"
        and (agent.person, agent.tools) == (tx.access.person.id, definition.tools)
    ):
        return agent
    asked = CreateAgent(name=f"{definition.name} wedge", runtime="hosted", tool=definition.tools)
    return await create_agent(tx, tx.access.organisation, asked)


@decides_after(operations.INSTALL_WEDGE, _read_folder, _show)
async def install(tx: Transaction, repo: Repo, folder: _Folder) -> WedgeState:
    git, definition, project = await tx.load(GIT, repo.id), folder.definition, repo.project_id
    if folder.repo != repo.id or git.refs.get(git.default_ref or "") != folder.commit:
        raise Outdated("The default branch keeps moving; try again")
    require_scopes_for_runs(tx.access, _capabilities_of(definition))
    wedges = await tx.load(WEDGES, project)
    before = wedges.get(definition.name)
    if before is None and len(wedges) >= MAX_WEDGES:
        raise Conflict(f"A project may have at most {MAX_WEDGES} wedges")
    if before and (before.installed.repo, before.installed.path) != (repo.id, folder.path):
        raise Conflict(
            f"Another folder is installed as {before.name}; uninstall it, or rename this"
        )

    agent, earlier = await _agent_for(tx, before, definition), []
    for other in (each for each in (before.agents if before else ()) if each != agent.id):
        if (await tx.load(UNFINISHED, other)).runs:
            earlier.append(other)
        else:
            await set_status(tx, tx.access.directory.agents[other], "retired")
    series = wedge_id(project, definition.name)
    subject = wedge_ref(tx.access, project, definition.name)
    version = await tx.next_number(VERSION, series)
    tx.start(VERSION, numbered(series, version), subject, VersionPinned(definition))
    installed = WedgeInstalled(
        project,
        definition.name,
        version,
        repo.id,
        folder.path,
        folder.commit,
        agent.id,
        tuple(earlier),
    )
    return (await tx.append(WEDGES, project, subject, installed))[definition.name]


@decides(operations.UNINSTALL_WEDGE, present=_show)
async def uninstall(tx: Transaction, project: Project, request: NameWedge) -> WedgeState:
    wedge = await find_wedge(tx, tx.access, project, request.wedge)
    for agent in wedge.agents:
        await set_status(tx, tx.access.directory.agents[agent], "retired")
    await remove_schedules(tx, project.id, lambda schedule: schedule.added.wedge == wedge.name)
    await forget_corrections(tx, project.id, wedge.name, lambda _: True)
    subject = wedge_ref(tx.access, project.id, wedge.name)
    await tx.append(WEDGES, project.id, subject, WedgeUninstalled(wedge.name))
    return wedge


@answers(operations.SHOW_WEDGE)
async def show(session: Session, project: Project, request: NameWedge) -> Wedge:
    return await _show(
        session, await find_wedge(session.snapshot, session.access, project, request.wedge)
    )


@answers(operations.LIST_WEDGES)
async def list_wedges(session: Session, projects: Projects, _: object) -> Page[Wedge]:
    shown = [
        await _show(session, wedge)
        for project in projects.ids
        for wedge in (await session.snapshot.load(WEDGES, project)).values()
    ]
    return Page(sorted(shown, key=lambda wedge: wedge.id))
