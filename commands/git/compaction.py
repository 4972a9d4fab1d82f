"""Merges a repository's small packs, in the background of the process that took a push."""

import asyncio

import structlog

from commands.blobs import release
from commands.core import Core
from commands.handlers import as_it_is, decides
from commands.transaction import Transaction
from domain.git.compaction import packs_to_merge
from domain.git.model import GIT, GitState, PacksCompacted
from domain.git.operations import COMPACT, Compact
from domain.repos.model import Repo
from store.background import in_background
from store.git.quarantine import quarantine

logger = structlog.get_logger()

_running: dict[str, asyncio.Task[None]] = {}


def compact_soon(core: Core, org: str, repo_id: str, state: GitState) -> None:
    if repo_id not in _running and packs_to_merge(list(state.packs.values())):
        work = _compact(core, org, repo_id)
        _running[repo_id] = in_background(work)


async def _compact(core: Core, org: str, repo_id: str) -> None:
    stores, cache = core.stores, core.stores.repositories
    try:
        session = await core.operate(org)
        state = await session.snapshot.load(GIT, repo_id)
        replaced = [pack.id for pack in packs_to_merge(list(state.packs.values()))]
        if not replaced:
            return
        kept = [pack for pack in state.packs if pack not in replaced]
        path = await cache.with_objects(org, repo_id, state)
        with quarantine(stores.git, path, cache.root / "quarantine") as waiting:
            merged = await cache.merge_packs(path, replaced, kept, waiting.directory)
            blob = await stores.blobs.put_file(org, merged)
            if await core.execute(session, COMPACT, Compact(repo_id, replaced, kept, blob)):
                cache.admit(path, blob, merged)
    except Exception:
        # Nothing has changed, and the next push tries again.
        logger.exception("compaction failed", repo=repo_id)
    finally:
        del _running[repo_id]


@decides(COMPACT, present=as_it_is)
async def compact(tx: Transaction, repo: Repo, request: Compact) -> bool:
    """False if another process compacted first."""
    packs, subject = (await tx.load(GIT, repo.id)).packs, tx.ref("git/repo", repo.name)
    if not all(pack in packs for pack in [*request.replaced, *request.kept]):
        await release(tx, subject, [request.pack])
        return False
    await tx.append(GIT, repo.id, subject, PacksCompacted(request.replaced, request.pack))
    await release(tx, subject, [packs[pack] for pack in request.replaced])
    return True
