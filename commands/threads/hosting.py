"""What handlers need of the process's open workspaces. `runners/workspaces/` provides it."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from domain.threads.model import ThreadState
from domain.threads.workspace_operations import WorkspaceEntry


class Outcome(NamedTuple):
    status: int
    output: str
    # The limit at which it was killed.
    stopped: str | None = None


class Workspace(Protocol):
    """Paths are absolute, inside the sandbox. Refusals quote neither a path nor any content."""

    async def run(
        self,
        command: Sequence[str],
        seconds: float,
        environment: Mapping[str, str] | None = None,
        given: AsyncIterator[bytes] | None = None,
    ) -> Outcome: ...

    async def read_file(self, path: str) -> bytes: ...

    async def write_file(self, path: str, content: bytes) -> None: ...

    async def list_files(self, path: str, after: str, limit: int) -> list[WorkspaceEntry]: ...

    async def save(self) -> None:
        """Returns once the files as they are now would outlast a crash."""


class Host(Protocol):
    def is_open(self, thread: ThreadState) -> bool: ...

    def visit(self, org: str, thread: ThreadState) -> AbstractAsyncContextManager[Workspace]:
        """Opens it if need be, and keeps it open for as long as the block."""
