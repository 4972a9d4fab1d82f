"""Lets a process open threads' workspaces."""

from typing import TYPE_CHECKING

from commands.core import Core
from runners.sandbox import scratch
from runners.workspaces.host import Workspaces

if TYPE_CHECKING:
    from runners.sandbox.sandboxes import Sandboxes

DIRECTORY = "workspaces"


def host_workspaces(core: Core) -> Workspaces:
    """It first removes the plain files that a killed process left."""
    data = core.stores.settings.data_dir
    scratch.sweep(data / DIRECTORY)

    async def find_sandboxes() -> "Sandboxes":
        from deploy.sandboxing import working_sandboxes

        return await working_sandboxes(data, DIRECTORY)

    core.workspaces = workspaces = Workspaces(core, find_sandboxes)
    return workspaces
