"""What a runner has for its jobs."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from runners.ci.settings import RunnerSettings
from runners.sandbox.sandboxes import Sandboxes


@dataclass
class Machine:
    settings: RunnerSettings
    find_sandboxes: Callable[[], Awaitable[Sandboxes]]
    # The directory that jobs see as `TOOLCHAINS`.
    toolchains: Callable[[], Path]
    # Given a conda-forge package and a version, it returns the name of a directory there.
    install_toolchain: Callable[[str, str], Awaitable[str]]
    _found: Sandboxes | None = None

    async def sandboxes(self) -> Sandboxes:
        self._found = self._found or await self.find_sandboxes()
        return self._found
