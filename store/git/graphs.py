"""Git's index of the paths that each commit changed. It makes blame and a file's history quick."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import structlog

from domain.errors import Unavailable
from domain.git.model import GitState
from store.background import in_background
from store.git.program import Git, GitFailed

# A first index takes as long as some thirty walks, so only a history that is slow to walk gets one.
SLOW_WALK_SECONDS = 0.2
# Writing takes about three times the packs' size in memory.
MAX_PACKED_BYTES = 1 << 30

_LOCK = "objects/info/commit-graphs/commit-graph-chain.lock"

logger = structlog.get_logger()


class CommitGraphs:
    """Writes one at a time, in the background. Git walks whatever commits an index lacks."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._writing: asyncio.Task[None] | None = None
        self._versions: dict[Path, int] = {}

    @contextmanager
    def walking(self, repository: Path, state: GitState) -> Iterator[None]:
        started = time.monotonic()
        try:
            yield
        finally:
            if time.monotonic() - started > SLOW_WALK_SECONDS:
                self._update(repository, state)

    def _update(self, repository: Path, state: GitState) -> None:
        is_busy = self._writing and not self._writing.done()
        is_too_large = sum(pack.size for pack in state.packs.values()) > MAX_PACKED_BYTES
        if is_busy or is_too_large or self._versions.get(repository) == state.version:
            return
        self._versions[repository] = state.version
        self._writing = in_background(self._write(repository, state))

    async def _write(self, repository: Path, state: GitState) -> None:
        tips = "\n".join(set(state.refs.values())).encode()
        options = ("--split", "--changed-paths", "--stdin-commits")
        try:
            # A git that was killed leaves it behind.
            (repository / _LOCK).unlink(missing_ok=True)
            await self._git.run(repository, "commit-graph", "write", *options, stdin=tips)
        except (GitFailed, Unavailable, OSError) as error:
            logger.warning("a history was not indexed", error=repr(error))
