"""Commits of one file. Others' commits to other files are kept; one to this file is a conflict."""

import asyncio
from dataclasses import dataclass

from commands.code.branches import existing_branch, move_branch, unused_branch
from commands.code.reading import git_identity, reader_of
from commands.git.receive import stage_push
from commands.handlers import as_it_is, decides_after, one_per_repo
from commands.session import Session
from commands.transaction import Transaction
from domain.code.edit_operations import (
    DELETE_FILE,
    FIRST_BRANCH,
    MAX_TEXT_BYTES,
    SAVE_FILE,
    ChangeFile,
    SaveFile,
)
from domain.code.endings import with_endings_of
from domain.code.names import check_new_path, short_name
from domain.code.views import Entry, RefChange
from domain.errors import Conflict, Invalid, NotFound, Outdated, TooLarge
from domain.git.model import GIT, RefUpdate
from domain.git.names import NO_OBJECT
from domain.git.operations import Push
from domain.repos.model import Repo
from store.git.contents import find_entry, read_blob
from store.git.edits import DraftCommit
from store.git.history import resolve
from store.git.reader import Reader

FILE_MODE = "100644"


@dataclass(frozen=True)
class Target:
    """The branch that a change goes to, and the commit that it is made on."""

    reader: Reader
    ref: str
    parent: str | None
    base: str | None

    async def entry(self, path: str) -> Entry | None:
        return await find_entry(self.reader, self.parent, path) if self.parent else None

    async def unchanged(self, path: str) -> Entry | None:
        """The file, provided that it is as the caller last saw it."""
        seen = await find_entry(self.reader, self.base, path) if self.base else None
        present = await self.entry(path)
        if seen is None and present:
            raise Conflict(f"{path} exists already")
        if seen != present:
            raise Conflict(f"Someone changed {path} on {short_name(self.ref)} in the meantime")
        return present

    async def draft(self) -> DraftCommit:
        root = await self.entry("")
        return DraftCommit(self.reader, self.parent, root.id if root else None)


async def find_target(session: Session, repo: Repo, request: ChangeFile) -> Target:
    reader = await reader_of(session, repo)
    state = reader.state
    base = (await resolve(reader, request.base)).commit if request.base else None
    if state.default_ref is None:
        first = unused_branch(state, request.new_branch or request.branch or FIRST_BRANCH)
        return Target(reader, first, None, None)
    if request.new_branch and base:
        return Target(reader, unused_branch(state, request.new_branch), base, base)
    source = existing_branch(state, request.branch) if request.branch else state.default_ref
    ref = unused_branch(state, request.new_branch) if request.new_branch else source
    return Target(reader, ref, state.refs[source], base)


async def _prepare_saving(session: Session, repo: Repo, request: SaveFile) -> Push:
    path = request.path.lstrip("/")
    check_new_path(path)
    if len(request.text.encode()) > MAX_TEXT_BYTES:
        raise TooLarge("A file saved here may hold 1 MiB; push a larger one with git")
    target = await find_target(session, repo, request)
    old_path = request.from_path or path
    old, text = await target.unchanged(old_path), request.text
    if old is None and request.from_path:
        raise NotFound(f"{old_path} was not found")
    if old_path != path and await target.entry(path):
        raise Conflict(f"{path} exists already")

    draft, summary = await target.draft(), f"Add {path}"
    if old:
        original = await _editable_text(target.reader, old)
        if request.keep_endings:
            text = await asyncio.to_thread(with_endings_of, original, text)
        if old_path != path:
            await draft.remove(old_path)
        elif text == original:
            raise Invalid("There is no change to commit")
        summary = f"Update {path}" if old_path == path else f"Move {old_path} to {path}"
    await draft.write(path, old.mode if old else FILE_MODE, text.encode())
    return await _stage(session, repo, target, draft, request.message.strip() or summary)


async def _editable_text(reader: Reader, entry: Entry) -> str:
    if entry.kind != "file":
        raise Conflict(f"{entry.path} is a {entry.kind}, not a file")
    if (entry.size or 0) <= MAX_TEXT_BYTES:
        data = await read_blob(reader, entry.id)
        text = data.decode(errors="replace")
        if text.encode() == data and "\0" not in text:
            return text
    raise Invalid(f"{entry.path} is not UTF-8 text of up to 1 MiB; change it with git")


async def _prepare_deletion(session: Session, repo: Repo, request: ChangeFile) -> Push:
    if request.base is None:
        raise Invalid("base is required")
    target = await find_target(session, repo, request)
    entry = await target.unchanged(request.path.lstrip("/"))
    if entry is None or entry.size is None:
        raise NotFound(f"There is no file called {request.path}")
    draft = await target.draft()
    await draft.remove(entry.path)
    message = request.message.strip() or f"Delete {entry.path}"
    return await _stage(session, repo, target, draft, message)


async def _stage(
    session: Session, repo: Repo, target: Target, draft: DraftCommit, message: str
) -> Push:
    commit, pack = await draft.finish(git_identity(session, session.access.actor), message)
    old = target.reader.state.refs.get(target.ref) or NO_OBJECT
    return await stage_push(session, repo, [RefUpdate(target.ref, old, commit)], pack)


async def _commit(tx: Transaction, repo: Repo, push: Push) -> RefChange:
    (update,) = push.updates
    # Turns are kept within one process, so another Edge or a push may have come between.
    if ((await tx.load(GIT, repo.id)).refs.get(update.ref) or NO_OBJECT) != update.old:
        raise Outdated(f"{short_name(update.ref)} keeps moving; try again")
    return await move_branch(tx, repo, push)


decides_after(SAVE_FILE, _prepare_saving, as_it_is, turn=one_per_repo)(_commit)
decides_after(DELETE_FILE, _prepare_deletion, as_it_is, turn=one_per_repo)(_commit)
