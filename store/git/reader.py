"""Reads a repository through git, within limits, and remembers what object ids determine."""

import asyncio
import os
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from functools import cache, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from domain.code.names import path_bytes
from domain.errors import TooLarge
from domain.git.model import GitState
from store.git.program import Git
from store.memo import Memo
from store.stores import Stores

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

MAX_OUTPUT_BYTES = 32 << 20
MAX_SECONDS = 30

# Trees and blobs that were made only to be compared. No push or fetch ever sees them.
DERIVED = "derived"

_ENVIRONMENT = {"GIT_LITERAL_PATHSPECS": "1", "GIT_ALTERNATE_OBJECT_DIRECTORIES": DERIVED}
_memo = Memo(64 << 20)


@cache
def _browsing_git(executable: str) -> Git:
    """It has slots of its own, so that slow clones and pages cannot starve each other."""
    return Git(executable)


@dataclass(frozen=True, slots=True)
class Reader:
    """One repository, for a caller who has been allowed to read it."""

    stores: Stores
    org: str
    repo_id: str
    state: GitState

    async def directory(self) -> Path:
        path = await self.stores.repositories.with_objects(self.org, self.repo_id, self.state)
        (path / DERIVED).mkdir(exist_ok=True)
        return path

    async def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return await self._all_output(await self.directory(), arguments, stdin)

    async def walk(self, *arguments: str) -> bytes:
        """As `git`, for what may go through a whole history."""
        path = await self.directory()
        with self.stores.repositories.graphs.walking(path, self.state):
            return await self._all_output(path, arguments, b"")

    async def git_up_to(self, limit: int, *arguments: str, stdin: bytes = b"") -> bytes:
        """Stops git once it has written more than `limit` bytes."""
        return await self._output_up_to(limit, await self.directory(), arguments, stdin)

    async def _all_output(self, path: Path, arguments: Sequence[str], stdin: bytes) -> bytes:
        output = await self._output_up_to(MAX_OUTPUT_BYTES, path, arguments, stdin)
        if len(output) > MAX_OUTPUT_BYTES:
            raise TooLarge("This is too large to show here; look at it in a clone")
        return output

    async def _output_up_to(
        self, limit: int, path: Path, arguments: Sequence[str], stdin: bytes
    ) -> bytes:
        git = _browsing_git(self.stores.settings.git)
        chunks = git.stream(path, *arguments, stdin=stdin, environment=_ENVIRONMENT)
        output = bytearray()
        try:
            async with asyncio.timeout(MAX_SECONDS), aclosing(chunks):
                async for chunk in chunks:
                    output += chunk
                    if len(output) > limit:
                        break
        except TimeoutError:
            raise TooLarge(f"This takes over {MAX_SECONDS} seconds; do it in a clone") from None
        return bytes(output)

    async def download(self, *arguments: str) -> Callable[[], AsyncGenerator[bytes]]:
        """For output of any size, at the pace of a client."""
        path = await self.directory()
        return lambda: self.stores.git.stream(path, *arguments)


def remembered(
    read: Callable[Concatenate[Reader, Arguments], Coroutine[Any, Any, Value]],
) -> Callable[Concatenate[Reader, Arguments], Awaitable[Value]]:
    """For a function of its arguments alone.

    The key holds the repository, so that knowing an id is no way into another one.
    """

    @wraps(read)
    def recall(
        reader: Reader, /, *arguments: Arguments.args, **keywords: Arguments.kwargs
    ) -> Awaitable[Value]:
        key = (reader.org, reader.repo_id, read, arguments, *keywords.items())
        return _memo.get(key, lambda: read(reader, *arguments, **keywords))

    return recall


def as_argument(path: str) -> str:
    return os.fsdecode(path_bytes(path))
