"""A project's installed wedges, each version of them, and what approvers have corrected."""

from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct

from domain.events import Event, Record, StreamKind, numbered
from domain.wedges.definition import Definition

WEDGE_REF = "wedge/wedge"
MAX_WEDGES = 100
MAX_CORRECTIONS = 20


class WedgeInstalled(Event, frozen=True, tag="wedge.wedge.installed"):
    project: str
    name: str
    version: int
    repo: str
    path: str
    commit: str
    # Its tasks run as this hosted agent of the installer's.
    agent: str
    # The agents of earlier versions, which still had tasks.
    earlier_agents: tuple[str, ...]


class WedgeUninstalled(Event, frozen=True, tag="wedge.wedge.uninstalled"):
    name: str


class WedgeState(Struct, frozen=True):
    installed: WedgeInstalled
    by: str
    at: datetime

    @property
    def name(self) -> str:
        return self.installed.name

    @property
    def id(self) -> str:
        """It outlasts an uninstall, so that none starts an envelope's day afresh."""
        return wedge_id(self.installed.project, self.name)

    @property
    def version_id(self) -> str:
        return numbered(self.id, self.installed.version)

    @property
    def agents(self) -> tuple[str, ...]:
        return (self.installed.agent, *self.installed.earlier_agents)


def wedge_id(project: str, name: str) -> str:
    return f"{project}/{name}"


Wedges = Mapping[str, WedgeState]


def _evolve(wedges: Wedges, event: WedgeInstalled | WedgeUninstalled, record: Record) -> Wedges:
    if isinstance(event, WedgeInstalled):
        return {**wedges, event.name: WedgeState(event, record.actor, record.at)}
    return {name: wedge for name, wedge in wedges.items() if name != event.name}


# One stream for each project.
WEDGES = StreamKind[Wedges]("wedges", WedgeInstalled | WedgeUninstalled, {}, _evolve)


class VersionPinned(Event, frozen=True, tag="wedge.version.pinned"):
    definition: Definition


# Numbered within their wedge. A task needs no git, and outlasts the repository.
VERSION = StreamKind[Definition | None](
    "wedge-version", VersionPinned, None, lambda _, event, __: event.definition
)


class CorrectionKept(Event, frozen=True, tag="wedge.correction.kept"):
    """The gate holds the text, under the keys of those who wrote it."""

    gate: str
    task: int


class CorrectionRemoved(Event, frozen=True, tag="wedge.correction.removed"):
    gate: str


Corrections = tuple[CorrectionKept, ...]


def _correct(
    kept: Corrections, event: CorrectionKept | CorrectionRemoved, _: Record
) -> Corrections:
    if isinstance(event, CorrectionKept):
        return (event, *kept)[:MAX_CORRECTIONS]
    return tuple(each for each in kept if each.gate != event.gate)


# One stream for each wedge, newest first.
CORRECTIONS = StreamKind[Corrections](
    "corrections", CorrectionKept | CorrectionRemoved, (), _correct
)
