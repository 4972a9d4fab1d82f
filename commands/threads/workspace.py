"""Commands, files and checkouts in a thread's workspace."""

import asyncio
import posixpath
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import aclosing
from typing import Any, NamedTuple, TypeVar

import msgspec

from commands.blobs import release
from commands.code.reading import git_identity
from commands.handlers import answers, as_it_is, decides, decides_after
from commands.session import Session
from commands.threads.finding import find_thread, require_open
from commands.threads.hosting import Workspace
from commands.transaction import Transaction
from domain.errors import Conflict, Forbidden, Invalid, NotFound, Outdated, Unavailable
from domain.git.model import GIT
from domain.git.names import BRANCHES
from domain.inputs import Input
from domain.operations import Command, Operation, Output, Request, authorize
from domain.repos.model import Repo
from domain.repos.operations import READ_REPOS
from domain.sealed import Sealed
from domain.threads import workspace_operations as operations
from domain.threads.model import (
    THREAD,
    THREAD_REF,
    RepoBroughtIn,
    ThreadState,
    WorkspaceSaved,
    parts_of,
)
from domain.threads.operations import ThreadKey
from domain.threads.workspace_operations import (
    MAX_COMMAND_SECONDS,
    BroughtIn,
    Checkout,
    ListFiles,
    Ran,
    ReadFile,
    RunCommand,
    SaveWorkspace,
    WorkspaceFile,
    WorkspaceListing,
    WorkspaceText,
    WriteFile,
)

Result = TypeVar("Result")

ROOT = "/workspace"
RECHECK_SECONDS = 0.5
# Bash where the system has it. Its arguments follow.
SHELL = ("/bin/sh", "-c", 'exec "$(command -v bash || echo /bin/sh)" "$@"', "sh")

_FETCHED, _NO_GIT, _IN_THE_WAY = 90, 91, 92
# A bundle arrives on standard input, so the sandbox needs no credential and no network.
_BRING_IN = f"""
bundle=$(mktemp) && trap 'rm -f "$bundle"' EXIT && cat > "$bundle" || exit 1
command -v git || exit {_NO_GIT}
if [ -d "$1/.git" ]; then
    git -C "$1" fetch -q --force --prune --tags "$bundle" \\
        'refs/heads/*:refs/remotes/origin/*' && exit {_FETCHED}
elif [ -e "$1" ] && ! find "$1" -maxdepth 0 -type d -empty | grep -q .; then
    exit {_IN_THE_WAY}
else
    git clone -q --branch "$2" "$bundle" "$1"
fi
"""


async def _admit(
    session: Session, operation: Operation[Any, ThreadKey, Any], request: Input
) -> ThreadState:
    access = session.access
    thread = await find_thread(session.snapshot, access, authorize(access, operation, request))
    only = access.authority.run.caveats.repo if access.authority else None
    if only and thread.repos - {only}:
        raise Forbidden("This run is kept to one repository, and the workspace holds another")
    return thread


async def while_allowed(
    session: Session,
    operation: Operation[Any, ThreadKey, Any],
    request: Input,
    work: Callable[[ThreadState], Coroutine[Any, Any, Result]],
) -> Result:
    """Work in a workspace can take long, so it is cancelled when the right to it ends."""
    task = asyncio.create_task(work(await _admit(session, operation, request)))
    try:
        while not (await asyncio.wait([task], timeout=RECHECK_SECONDS))[0]:
            await _admit(await session.core.refresh(session), operation, request)
        return task.result()
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def _visit(
    session: Session,
    operation: Operation[Any, ThreadKey, Any],
    request: Input,
    work: Callable[[Workspace], Awaitable[Result]],
) -> Result:
    host, changes = session.core.workspaces, isinstance(operation, Command)
    if host is None:
        raise Unavailable("This process opens no workspaces")

    async def inside(thread: ThreadState) -> Result:
        was_open = host.is_open(thread)
        async with host.visit(session.org, thread) as workspace:
            if changes and not was_open:
                # Preparing anew looks for a receipt: the last holder may have made this very call.
                raise Outdated("The workspace keeps being closed; try again")
            result = await work(workspace)
            if changes:
                await workspace.save()
            return result

    return await while_allowed(session, operation, request, inside)


def _within(path: str) -> str:
    whole = posixpath.normpath(posixpath.join(ROOT, path))
    if not f"{whole}/".startswith(f"{ROOT}/"):
        raise Invalid(f"path must lie within {ROOT}")
    return whole


def git_environment(session: Session) -> dict[str, str]:
    """So that `git commit` works in a home that does not last."""
    name, _, address = git_identity(session, session.access.actor).rstrip(">").rpartition(" <")
    return {
        f"GIT_{role}_{part}": value
        for role in ("AUTHOR", "COMMITTER")
        for part, value in (("NAME", name), ("EMAIL", address))
    }


class Done(NamedTuple):
    output: object
    # The id of a repository that it brought in.
    repo: str | None = None


Change = Callable[[Session, ThreadKey, Request], Awaitable[Done]]


def _changes(
    command: Command[Request, ThreadKey, Output],
) -> Callable[[Change[Request]], Change[Request]]:
    """The work is done and saved in `prepare`. The receipt keeps its output, sealed."""

    async def record(tx: Transaction, key: ThreadKey, done: Done) -> tuple[str, Sealed]:
        thread = await find_thread(tx, tx.access, key)
        await tx.use_key_again(thread.key)
        if done.repo and done.repo not in thread.repos:
            await tx.append(THREAD, key.id, tx.ref(THREAD_REF, key.id), RepoBroughtIn(done.repo))
        return key.id, tx.seal(msgspec.json.encode(done.output).decode(), THREAD, key.id)

    async def present(session: Session, outcome: tuple[str, Sealed]) -> Output:
        identity, sealed = outcome
        await find_thread(session.snapshot, session.access, ThreadKey(identity))
        opened = await session.snapshot.open(sealed, THREAD.stream(identity))
        return msgspec.json.decode(opened, type=command.output)

    def register(change: Change[Request]) -> Change[Request]:
        decides_after(command, change, present, turn=lambda key: key.id)(record)
        return change

    return register


@_changes(operations.RUN_COMMAND)
async def run(session: Session, key: ThreadKey, request: RunCommand) -> Done:
    command, environment = [*SHELL, "-c", request.command], git_environment(session)
    outcome = await _visit(
        session,
        operations.RUN_COMMAND,
        request,
        lambda workspace: workspace.run(command, request.seconds, environment),
    )
    return Done(Ran(session.ref(THREAD_REF, key.id), *outcome))


@_changes(operations.WRITE_WORKSPACE_FILE)
async def write_file(session: Session, key: ThreadKey, request: WriteFile) -> Done:
    path, content = _within(request.path), request.text.encode()
    await _visit(
        session,
        operations.WRITE_WORKSPACE_FILE,
        request,
        lambda workspace: workspace.write_file(path, content),
    )
    return Done(WorkspaceFile(session.ref(THREAD_REF, key.id), path, len(content)))


@answers(operations.READ_WORKSPACE_FILE)
async def read_file(session: Session, key: ThreadKey, request: ReadFile) -> WorkspaceText:
    path = _within(request.path)
    content = await _visit(
        session,
        operations.READ_WORKSPACE_FILE,
        request,
        lambda workspace: workspace.read_file(path),
    )
    try:
        return WorkspaceText(session.ref(THREAD_REF, key.id), path, len(content), content.decode())
    except UnicodeDecodeError:
        raise Invalid("That file is not text in UTF-8; look at it with a command") from None


@answers(operations.LIST_WORKSPACE_FILES)
async def list_files(session: Session, key: ThreadKey, request: ListFiles) -> WorkspaceListing:
    path = _within(request.path)
    entries = await _visit(
        session,
        operations.LIST_WORKSPACE_FILES,
        request,
        lambda workspace: workspace.list_files(path, request.cursor or "", request.limit + 1),
    )
    shown = entries[: request.limit]
    cursor = shown[-1].name if len(entries) > len(shown) else None
    return WorkspaceListing(session.ref(THREAD_REF, key.id), shown, cursor)


def readable_repo(session: Session, request: Checkout) -> Repo:
    """A checkout gives a run no code that its other tools would not."""
    access = session.access
    if access.authority:
        access.authority.require_tool("git.read_file")
    repo = access.find_repo(request.repo)
    if repo.visibility != "public":
        access.require(READ_REPOS, repo)
    return repo


@_changes(operations.CHECKOUT)
async def checkout(session: Session, key: ThreadKey, request: Checkout) -> Done:
    repo, stores = readable_repo(session, request), session.stores
    state = await session.snapshot.load(GIT, repo.id)
    ref = BRANCHES + request.branch if request.branch else state.default_ref
    if ref is None or ref not in state.refs:
        raise NotFound(f"{repo.name} {'has no such branch' if request.branch else 'is empty'}")
    path = _within(request.path or repo.name.rpartition("/")[2])
    command = ["/bin/sh", "-c", _BRING_IN, "sh", path, ref.removeprefix(BRANCHES)]

    async def bring_in(workspace: Workspace) -> int:
        cached = await stores.repositories.with_refs(session.org, repo.id, state)
        bundle = stores.git.stream(cached, "bundle", "create", "-q", "-", "--branches", "--tags")
        async with aclosing(bundle):
            return (await workspace.run(command, MAX_COMMAND_SECONDS, given=bundle)).status

    status = await _visit(session, operations.CHECKOUT, request, bring_in)
    if status not in (0, _FETCHED):
        reasons = {
            _NO_GIT: "The sandbox's system has no git; its operator must install it",
            _IN_THE_WAY: "Something else is at that path; give another",
        }
        raise Conflict(reasons.get(status, "Git failed in the workspace; try another path"))
    return Done(BroughtIn(session.ref(THREAD_REF, key.id), path, is_new=status == 0), repo.id)


@decides(operations.SAVE_WORKSPACE, present=as_it_is)
async def save(tx: Transaction, key: ThreadKey, request: SaveWorkspace) -> None:
    thread, subject = require_open(await tx.load(THREAD, key.id)), tx.ref(THREAD_REF, key.id)
    if thread.top_layer != request.after:
        raise Conflict("The workspace has been changed on another Edge")
    await tx.append(THREAD, key.id, subject, WorkspaceSaved(request.layer))
    if request.layer.is_whole:
        await release(tx, subject, parts_of(thread.layers))
