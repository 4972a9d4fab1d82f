"""Reads a commit's workflows."""

import asyncio
import posixpath

from commands.code.reading import reader_of
from commands.handlers import answers
from commands.session import Session
from domain.ci.checking import check_workflow
from domain.ci.operations import LIST_WORKFLOWS, ListWorkflows
from domain.ci.views import WorkflowView
from domain.code.names import path_text
from domain.operations import Page
from domain.repos.model import Repo
from domain.workflows.document import MAX_FILE_BYTES
from domain.workflows.model import ENDINGS, FOLDERS, MAX_WORKFLOWS, Place, Problem, Workflow
from domain.workflows.parser import parse_workflow
from store.git.history import resolve
from store.git.reader import Reader, remembered


async def read_workflows(reader: Reader, commit: str) -> list[Workflow]:
    files = await _list_files(reader, commit)
    if len(files) > MAX_WORKFLOWS:
        folder = posixpath.dirname(files[0][0])
        problem = Problem(Place(folder, 1), f"A repository may have {MAX_WORKFLOWS} workflows")
        return [Workflow(folder, folder, None, problem=problem)]
    return [await _read_workflow(reader, path, blob) for path, blob in files]


@remembered
async def _list_files(reader: Reader, commit: str) -> list[tuple[str, str]]:
    """The path and the blob of each."""
    listing = await reader.git("ls-tree", "-z", commit, "--", *(f"{each}/" for each in FOLDERS))
    found: dict[str, list[tuple[str, str]]] = {folder: [] for folder in FOLDERS}
    for line in listing.split(b"\0")[:-1]:
        facts, _, name = line.partition(b"\t")
        (_, kind, blob), path = facts.decode().split(), path_text(name)
        if kind == "blob" and path.lower().endswith(ENDINGS):
            found[posixpath.dirname(path)].append((path, blob))
    return next(filter(None, found.values()), [])


@remembered
async def _read_workflow(reader: Reader, path: str, blob: str) -> Workflow:
    content = await reader.git_up_to(MAX_FILE_BYTES, "cat-file", "blob", blob)
    return await asyncio.to_thread(parse_workflow, path, content)


@answers(LIST_WORKFLOWS)
async def list_workflows(session: Session, repo: Repo, asked: ListWorkflows) -> Page[WorkflowView]:
    reader = await reader_of(session, repo)
    if not asked.ref and reader.state.default_ref not in reader.state.refs:
        return Page([])
    workflows = await read_workflows(reader, (await resolve(reader, asked.ref)).commit)
    return Page(await asyncio.to_thread(list, map(check_workflow, workflows)))
