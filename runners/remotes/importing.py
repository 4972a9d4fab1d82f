"""Fetches another server's branches and tags, and brings them in as one atomic push."""

import asyncio
import shutil
import tempfile
from contextlib import aclosing, suppress
from pathlib import Path

from commands.core import Core
from commands.git.receive import receive_push
from commands.session import Session
from domain.git.lfs import LFS, Pointer
from domain.git.model import GIT, RefUpdate
from domain.git.names import BRANCHES, NO_OBJECT, is_valid_ref, ref_text
from domain.git.operations import ADD_LARGE_FILE, AddLargeFile, Push
from domain.git.push import ALLOW_SECRETS
from domain.remotes.model import ImportState
from domain.remotes.operations import FINISH_IMPORT, FinishImport
from domain.repos.operations import EDIT_REPO, EditRepo
from runners.egress import Guard
from runners.remotes.lfs import LfsNotOffered, open_lfs
from runners.remotes.peer import SHARED, Peer, TransferFailed, open_peer, outcome_of, some_of
from store.git.pointers import find_pointers


def scratch_root(core: Core) -> Path:
    return core.stores.repositories.root / "imports"


async def run_import(core: Core, guard: Guard, org: str, repo_id: str, job: ImportState) -> None:
    session = await core.operate(org)
    scratch_root(core).mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=scratch_root(core)))
    try:
        worked, words = await outcome_of(_copy(core, session, guard, repo_id, job, scratch))
    finally:
        await asyncio.to_thread(shutil.rmtree, scratch, ignore_errors=True)
    finished = FinishImport(repo_id, job.id, "succeeded" if worked else "failed", words)
    await core.execute(session, FINISH_IMPORT, finished)


async def _copy(
    core: Core, session: Session, guard: Guard, repo_id: str, job: ImportState, scratch: Path
) -> str:
    git, peer = core.stores.git, await open_peer(session, guard, repo_id, job.remote)
    await git.run(scratch, "init", "--bare", "--quiet", "--template=")
    listing = await peer.listing(scratch)
    if not listing.refs:
        raise TransferFailed("There are no branches or tags at that address")
    refspecs = [f"+{folder}*:{folder}*" for folder in SHARED]
    await peer.git(scratch, "fetch", "--quiet", "--keep", "--no-tags", peer.url, *refspecs)

    fetched = await git.run(scratch, "for-each-ref", "--format=%(refname) %(objectname)")
    pairs = (line.split(b" ") for line in fetched.splitlines())
    refs = {ref_text(name): target.decode() for name, target in pairs if is_valid_ref(name)}
    if not refs:
        raise TransferFailed("Nothing could be fetched; a shallow repository cannot be imported")
    pointers = await find_pointers(git, scratch, refs.values())
    about_large_files = await _copy_large_files(core, session, peer, repo_id, pointers, scratch)
    await _push(core, await core.refresh(session), repo_id, refs, scratch)
    if listing.default_ref in refs and listing.default_ref.startswith(BRANCHES):
        default = listing.default_ref.removeprefix(BRANCHES)
        await core.execute(session, EDIT_REPO, EditRepo(repo_id, default_branch=default))

    branches = sum(name.startswith(BRANCHES) for name in refs)
    tags = len(refs) - branches
    summary = f"{branches:,} branch{'es' * (branches != 1)} and {tags:,} tag{'s' * (tags != 1)}"
    summary += about_large_files
    if left_out := [name for name in listing.refs if name not in refs]:
        summary += f"; could not take {some_of(left_out)}"
    return summary


async def _copy_large_files(
    core: Core, session: Session, peer: Peer, repo_id: str, pointers: set[Pointer], scratch: Path
) -> str:
    """Returns what the summary says of them. Those from an earlier attempt are not fetched anew."""
    if not pointers:
        return ""
    stored = (await session.snapshot.load(LFS, repo_id)).by_sha256
    lacking = {pointer for pointer in pointers if pointer.oid not in stored}
    path = scratch / "large-file"
    # What the source itself lacks cannot be mended here, so it does not keep a repository out.
    with suppress(LfsNotOffered):
        async with open_lfs(peer) as lfs:
            async for pointer, actions in lfs.offers("download", lacking):
                await lfs.download(pointer, actions, path)
                blob = await core.stores.blobs.put_file(session.org, path)
                await core.execute(session, ADD_LARGE_FILE, AddLargeFile(repo_id, blob))
                lacking.remove(pointer)
    total = f"{len(pointers):,} Git LFS file{'s' * (len(pointers) != 1)}"
    if lacking:
        return f"; the other server did not have {len(lacking):,} of {total}"
    return f", with {total}"


async def _push(
    core: Core, session: Session, repo_id: str, refs: dict[str, str], scratch: Path
) -> None:
    # Some are there already if the runner stopped between this push and its report.
    present = (await session.snapshot.load(GIT, repo_id)).refs
    if clashes := [name for name in refs if present.get(name) not in (None, refs[name])]:
        raise TransferFailed(f"Other commits were pushed here meanwhile, to {some_of(clashes)}")
    updates = [RefUpdate(name, NO_OBJECT, refs[name]) for name in refs if name not in present]
    if not updates:
        return
    # Old history cannot be mended, so a credential in it does not keep a repository out.
    push = Push(repo_id, updates, atomic=True, options=[ALLOW_SECRETS], is_import=True)
    wanted = "".join(f"{update.new}\n" for update in updates).encode()
    packing = ("pack-objects", "--revs", "--stdout", "--delta-base-offset", "--quiet")
    async with aclosing(core.stores.git.stream(scratch, *packing, stdin=wanted)) as pack:
        refused = await receive_push(core, session, push, pack)
    if refused:
        causes = (f"{name}: {why}" for name, why in refused.items() if "atomic" not in why)
        raise TransferFailed(next(causes, "The push was refused"))
