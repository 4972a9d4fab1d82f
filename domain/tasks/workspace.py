"""A task's files between its commands, and how its last command ended."""

from msgspec import Struct

from domain.events import Event, Record, StreamKind
from domain.sealed import Sealed
from domain.threads.model import Layer, with_layer


class CommandRan(Event, frozen=True, tag="task.command.ran"):
    """Its files and its outcome commit together, so a resumed call never runs on its own work."""

    # The length of the transcript.
    step: int
    # As JSON.
    outcome: Sealed
    layer: Layer | None


class Workspace(Struct, frozen=True):
    layers: tuple[Layer, ...] = ()
    last: CommandRan | None = None


def _evolve(workspace: Workspace, event: CommandRan, _: Record) -> Workspace:
    if event.layer is None:
        return Workspace(workspace.layers, event)
    return Workspace(with_layer(workspace.layers, event.layer), event)


# Its id is the run's.
WORKSPACE = StreamKind("task-workspace", CommandRan, Workspace(), _evolve)
