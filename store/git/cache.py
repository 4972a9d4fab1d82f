"""Disposable bare repositories, made from what the log says and nothing else."""

import asyncio
import os
import shutil
from collections import defaultdict
from pathlib import Path

from domain.blobs import Blob
from domain.git.model import GitState
from domain.git.names import ref_bytes
from store.blobs import Blobs
from store.git.downloads import Downloads
from store.git.graphs import CommitGraphs
from store.git.listings import RefListings
from store.git.program import Git


class RepositoryCache:
    """One process owns the directory. Anything in it may be deleted at any time."""

    def __init__(self, root: Path, git: Git, blobs: Blobs) -> None:
        self.root = root
        self._git = git
        self._blobs = blobs
        self._locks: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._refs_version: dict[Path, int] = {}
        self._newest: dict[Path, GitState] = {}
        self.listings = RefListings()
        self.graphs = CommitGraphs(git)
        self.downloads = Downloads(root / "downloads")

    async def with_objects(self, org: str, repo_id: str, state: GitState) -> Path:
        """A repository that holds every object of the state. Its refs may be older."""
        path = self.root / org / repo_id
        async with self._locks[path]:
            if not ((path / "HEAD").exists() and (path / "refs").exists()):
                self._create(path)
            packs = path / "objects" / "pack"
            packs.mkdir(parents=True, exist_ok=True)
            present = set(os.listdir(packs))
            # An older state may name packs that compaction has since replaced.
            earlier = self._newest.get(path)
            state = earlier if earlier and earlier.version > state.version else state
            for pack in state.packs.values():
                if not {f"pack-{pack.id}.pack", f"pack-{pack.id}.idx"} <= present:
                    await self._fetch(org, pack, path)
            if state is not earlier:
                _remove_replaced(packs, _files_of(earlier) if earlier else present, state)
                self._newest[path] = state
        return path

    async def with_refs(self, org: str, repo_id: str, state: GitState) -> Path:
        """As `with_objects`, with refs at least as new as the state's."""
        path = await self.with_objects(org, repo_id, state)
        async with self._locks[path]:
            is_written = (path / "packed-refs").exists()
            if not is_written or self._refs_version.get(path, -1) < state.version:
                lines = self.listings.lines(repo_id, state, _packed_ref)
                await asyncio.to_thread(_write_refs, path, state, b"".join(lines))
                self._refs_version[path] = state.version
        return path

    def admit(self, path: Path, pack: Blob, indexed: Path) -> None:
        """Moves in a pack that a committed event names, to save fetching it again."""
        target = _pack_path(path, pack)
        if target.parent.is_dir() and not target.exists():
            indexed.rename(target)
            # Git finds a pack by its index, so the index comes last.
            indexed.with_suffix(".idx").rename(target.with_suffix(".idx"))

    async def merge_packs(self, path: Path, merged: list[str], kept: list[str], into: Path) -> Path:
        """One indexed pack with the objects of `merged` that none of `kept` has."""
        names = [f"pack-{pack}.pack" for pack in merged] + [f"^pack-{pack}.pack" for pack in kept]
        written = await self._git.run(
            path,
            *("pack-objects", "--quiet", "--stdin-packs", "--delta-base-offset", "--threads=1"),
            str(into / "merged"),
            stdin="\n".join(names).encode(),
        )
        return into / f"merged-{written.decode().strip()}.pack"

    def copies(self, org: str) -> list[str]:
        return [path.name for path in (self.root / org).glob("*")]

    async def discard(self, org: str, repo_id: str) -> None:
        await asyncio.to_thread(shutil.rmtree, self.root / org / repo_id, ignore_errors=True)

    def _create(self, path: Path) -> None:
        self._refs_version.pop(path, None)
        (path / "refs").mkdir(parents=True, exist_ok=True)
        _replace(path / "HEAD", b"ref: refs/heads/main\n")

    async def _fetch(self, org: str, pack: Blob, path: Path) -> None:
        target = _pack_path(path, pack)
        await self._blobs.copy_to(org, pack, target)
        draft = target.with_name(".draft.idx")
        draft.unlink(missing_ok=True)
        await self._git.run(path, "index-pack", "-o", str(draft), str(target))
        draft.rename(target.with_suffix(".idx"))


def _pack_path(repository: Path, pack: Blob) -> Path:
    return repository / "objects" / "pack" / f"pack-{pack.id}.pack"


def _files_of(state: GitState) -> set[str]:
    return {f"pack-{pack}.{kind}" for pack in state.packs for kind in ("idx", "pack")}


def _remove_replaced(directory: Path, earlier: set[str], state: GitState) -> None:
    # Sorted, an index goes before its pack. A running git finds the objects in the new pack.
    for name in sorted(earlier - _files_of(state)):
        (directory / name).unlink(missing_ok=True)


def _packed_ref(name: bytes, target: bytes) -> bytes:
    return b"%s %s\n" % (target, name)


def _write_refs(path: Path, state: GitState, lines: bytes) -> None:
    _replace(path / "packed-refs", b"# pack-refs with: sorted \n" + lines)
    _replace(path / "HEAD", b"ref: %s\n" % ref_bytes(state.default_ref or "refs/heads/main"))


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".draft-{path.name}")
    draft.write_bytes(content)
    draft.replace(path)
